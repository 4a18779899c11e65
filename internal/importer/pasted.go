package importer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/sheet"
)

// A value is in quotes, or runs up to a separator. Spaces are none, as an ID may hold one.
var pastedValue = regexp.MustCompile(`\s*"(?:[^"]|"")*"\s*|[^,;\t，、；]+`)

// trimInvisible removes the spaces, and the marks without width, that come along when text is copied.
func trimInvisible(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}

// Brackets around a list from a program, such as ["a", "b"] or (1, 2).
var brackets = regexp.MustCompile(`^\s*[\[(](.*["',].*)[\])]\s*$`)

func valuesIn(line string) (values []string) {
	for _, value := range pastedValue.FindAllString(brackets.ReplaceAllString(line, "$1"), -1) {
		switch value = trimInvisible(value); {
		case len(value) < 2 || value[0] != value[len(value)-1]:
		case value[0] == '"':
			value = strings.ReplaceAll(value[1:len(value)-1], `""`, `"`)
		case value[0] == '\'' && sheet.UnescapeID(value) == value:
			value = value[1 : len(value)-1]
		}
		if value != "" {
			values = append(values, value)
		}
	}
	return values
}

// looksLikeTable reports whether each line has tabs, or the same number of commas as a program writes them.
func looksLikeTable(lines []string) bool {
	tabs, commas := true, true
	for _, line := range lines {
		tabs = tabs && strings.Contains(strings.TrimSpace(line), "\t")
		commas = commas && len(valuesIn(line)) > 1 && len(valuesIn(line)) == len(valuesIn(lines[0])) && !strings.Contains(line, ", ")
	}
	return tabs || commas
}

func linesOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

// Doubtful returns the parts of pasted text that [ReadPasted] would not take as they are, unless they are exact.
func Doubtful(text string) (parts []string) {
	for _, line := range linesOf(text) {
		values := valuesIn(line)
		if !slices.Equal(values, []string{line}) || blank(values) {
			parts = append(parts, line)
		}
		for _, value := range values {
			if id, err := cleanID(value); err != nil || id != value || namesUsers([]string{value}) {
				parts = append(parts, value)
			}
		}
	}
	return parts
}

func cleanID(value string) (string, error) {
	return new(table).user(row{cells: []string{value}}, 0, false)
}

// ReadPasted reads IDs as people paste them: one a line or with commas, under a header or not, or as a table
// with a user column. A line or a value that is exact is an ID as it stands.
func ReadPasted(text string, isExact func(string) bool) (users []string, err error) {
	lines := slices.DeleteFunc(linesOf(text), func(line string) bool { return blank([]string{line}) && !isExact(line) })
	if len(lines) > 1 && !isExact(lines[0]) {
		if header, _ := splitHeader(trimInvisible(lines[0]), namesUsers); len(header) > 1 && len(valuesIn(lines[0])) > 1 {
			return ReadUsers(File{Content: strings.NewReader(text), Size: int64(len(text))})
		}
		if looksLikeTable(lines) {
			return nil, tableWithoutHeader()
		}
	}
	for _, line := range lines {
		users = append(users, either(isExact(line), []string{line}, valuesIn(line))...)
	}
	if len(users) > 1 && namesUsers(users[:1]) && !isExact(users[0]) {
		users = users[1:]
	}
	for i, value := range users {
		if isExact(value) {
			continue
		}
		users[i], err = cleanID(value)
		if err != nil {
			return nil, fault.Input("users", "in_pasted", "%v", err)
		}
	}
	return users, nil
}
