package bitstore

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxUserBytes = 256
	maxNameBytes = 128
	maxNoteBytes = 500
)

// checkText accepts up to limit bytes of UTF-8 without control characters.
func checkText(field, what, text string, limit int) error {
	switch {
	case len(text) > limit:
		return invalid(field, "%s is %d bytes long; the limit is %d", what, len(text), limit)
	case !utf8.ValidString(text):
		return invalid(field, "%s %q is not valid UTF-8", what, text)
	case strings.ContainsFunc(text, unicode.IsControl):
		return invalid(field, "%s %q contains a control character", what, text)
	}
	return nil
}

// checkRequired is checkText for text that may not be empty.
func checkRequired(field, what, text string, limit int) error {
	if text == "" {
		return invalid(field, "%s is empty", what)
	}
	return checkText(field, what, text, limit)
}

func checkUser(id string) error { return checkRequired("user", "the user ID", id, maxUserBytes) }

func checkEventName(name string) error {
	return checkRequired("event", "the event name", name, maxNameBytes)
}

func checkRange(field, what string, n, least, most int) error {
	if n < least || n > most {
		return invalid(field, "%s must be from %d to %d, not %d", what, least, most, n)
	}
	return nil
}

// checkHappened accepts the days on which something can have happened.
func checkHappened(field string, day, today Day) error {
	switch {
	case day < 1:
		return invalid(field, "the %s must be 1970-01-01 or later", field)
	case day > today:
		return invalid(field, "%s is in the future; today is %s in the store's time zone", day, today)
	}
	return nil
}
