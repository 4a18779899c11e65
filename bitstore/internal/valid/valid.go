// Package valid checks input.
//
// An input is named by its field or, where one field has several, as "field.part". That name begins the
// error's ID, so each input has whole sentences of its own to translate. The English for it is in what.
package valid

import (
	"cmp"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/paging"
)

// The limits that several subjects share.
const (
	MaxUserBytes = 256
	MaxNameBytes = 128
	MaxNoteBytes = 500
	MaxStreak    = 1<<16 - 1
	MaxRangeDays = 7400 // twenty years
)

func refuse(input, problem, what, predicate string, args ...any) error {
	field, _, _ := strings.Cut(input, ".")
	return fault.Input(field, strings.ReplaceAll(input, ".", "_")+"_"+problem, what+" "+predicate, args...)
}

// Text accepts up to limit bytes of UTF-8 without control characters.
func Text(input, what, text string, limit int) error {
	switch {
	case len(text) > limit:
		return refuse(input, "too_long", what, "is %d bytes long; the limit is %d", len(text), limit)
	case !utf8.ValidString(text):
		return refuse(input, "not_utf8", what, "%q is not valid UTF-8", text)
	case strings.ContainsFunc(text, unicode.IsControl):
		return refuse(input, "has_control_character", what, "%q contains a control character", text)
	}
	return nil
}

// Required is [Text] for text that may not be empty.
func Required(input, what, text string, limit int) error {
	if text == "" {
		return refuse(input, "empty", what, "is empty")
	}
	return Text(input, what, text, limit)
}

// User accepts a user's ID.
func User(id string) error { return Required("user", "the user ID", id, MaxUserBytes) }

// Users accepts a list of IDs.
func Users(ids []string) error {
	for _, id := range ids {
		if err := User(id); err != nil {
			return err
		}
	}
	return nil
}

// EventName accepts the name of an event.
func EventName(name string) error { return Required("event", "the event name", name, MaxNameBytes) }

// Range accepts a number from low to high.
func Range(input, what string, n, low, high int) error {
	if n < low || n > high {
		return refuse(input, "out_of_range", what, "must be from %d to %d, not %d", low, high, n)
	}
	return nil
}

// Happened accepts the days on which something can have happened.
func Happened(field string, day, today civil.Day) error {
	switch {
	case day < 1:
		return fault.Input(field, "before_1970", "the %s must be 1970-01-01 or later", field)
	case day > today:
		return fault.Input(field, "day_in_future", "%s is in the future; today is %s in the store's time zone", day, today)
	}
	return nil
}

// Order accepts a range that does not end before it starts.
func Order(from, to civil.Day) error {
	if from > to {
		return fault.Input("from", "range_reversed", "the range starts on %s, after it ends on %s", from, to)
	}
	return nil
}

// Period accepts the periods that exist.
func Period(p civil.Period) error {
	if p != civil.Daily && p != civil.Weekly && p != civil.Monthly {
		return fault.Input("period", "period_unknown", "the period is day, week or month, not %.40q", p)
	}
	return nil
}

// leastKeepDays leaves a whole month, for its board and for the 30-day window.
const leastKeepDays = 35

// KeepDays accepts a history limit.
func KeepDays(days int) error {
	if days == 0 {
		return nil
	}
	return Range("keep_days", "the days to keep, unless 0 for ever,", days, leastKeepDays, MaxRangeDays)
}

// MaxURLBytes is the limit of a webhook's address.
const MaxURLBytes = 2000

// Webhook accepts an address to post to, and returns its host. Its error does not repeat the address, which may hold a secret.
func Webhook(address string) (host string, err error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || len(address) > MaxURLBytes {
		return "", fault.Input("url", "webhook_not_http", "the webhook must be an http:// or https:// URL")
	}
	return u.Host, nil
}

// Page accepts a page, and returns it with its default filled in.
func Page(p paging.Page) (paging.Page, error) {
	p.Limit = cmp.Or(p.Limit, 50)
	if p.Offset < 0 {
		return p, fault.Input("offset", "offset_negative", "the offset cannot be negative")
	}
	return p, Range("limit", "the limit", p.Limit, 1, paging.MaxLimit)
}

// All returns the first refusal of some checks. Each has run by then, so it is only for checks that change nothing.
func All(checks ...error) error { return cmp.Or(checks...) }
