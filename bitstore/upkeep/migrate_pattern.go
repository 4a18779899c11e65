package upkeep

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// keyPattern matches one family of hand-made bitmap keys, such as sign:{user}:{yyyyMM}.
type keyPattern struct {
	// Glob selects, for SCAN, at least the keys that match.
	Glob string
	// Monthly means a key a user a month, whose offsets are days. Otherwise it is a key a day, whose offsets are users.
	Monthly bool
	re      *regexp.Regexp
}

// matchedKey is what a key's name says.
type matchedKey struct {
	User, Event      string
	Year, Month, Day int
}

var (
	placeholder = regexp.MustCompile(`\{(user|event|[yMd][yMd:./_-]*)\}`)
	dateParts   = strings.NewReplacer("yyyy", `(?P<year>\d{4})`, "MM", `(?P<month>\d\d)`, "M", `(?P<month>\d\d?)`,
		"dd", `(?P<day>\d\d)`, "d", `(?P<day>\d\d?)`, ".", `\.`)
	globSpecial = regexp.MustCompile(`[*?\[\]\\]`)
)

// globLiteral returns the glob that matches only text.
func globLiteral(text string) string { return globSpecial.ReplaceAllString(text, `\$0`) }

// parseKeyPattern reads a pattern. A placeholder also matches inside the braces of a hash tag.
func parseKeyPattern(text string) (*keyPattern, error) {
	var glob, expression strings.Builder
	for _, literal := range placeholder.Split(text, -1) {
		glob.WriteString(globLiteral(literal))
		expression.WriteString(regexp.QuoteMeta(literal))
		text = text[len(literal):]
		if found := placeholder.FindString(text); found != "" {
			name := strings.Trim(found, "{}")
			part := dateParts.Replace(name)
			if name == "user" || name == "event" {
				part = "(?P<" + name + ">.+?)"
			}
			glob.WriteString("*")
			expression.WriteString(`(?:\{` + part + `\}|` + part + `)`)
			text = text[len(found):]
		}
	}
	re, err := regexp.Compile("(?s)^" + expression.String() + "$")
	if err != nil {
		return nil, fmt.Errorf("it cannot be read: %w", err)
	}
	has := func(name string) bool { return re.SubexpIndex(name) >= 0 }
	if !has("year") || !has("month") || has("user") == has("day") {
		return nil, errors.New("it needs {user} and a month, as in sign:{user}:{yyyyMM}, or a day and no user, as in dau:{yyyyMMdd}")
	}
	return &keyPattern{Glob: glob.String(), Monthly: has("user"), re: re}, nil
}

// Match reads a key's name.
func (p *keyPattern) Match(name string) (key matchedKey, ok bool) {
	values := p.re.FindStringSubmatch(name)
	for i, value := range values {
		if value == "" {
			continue
		}
		number, _ := strconv.Atoi(value)
		switch p.re.SubexpNames()[i] {
		case "user":
			key.User = value
		case "event":
			key.Event = value
		case "year":
			key.Year = number
		case "month":
			key.Month = number
		case "day":
			key.Day = number
		}
	}
	return key, values != nil
}
