package words_test

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/internal/words"
)

func translations(t *testing.T, path string) (texts map[string]string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &texts)
	}
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

var verb = regexp.MustCompile(`%%|%(?:\[(\d+)\])?[+.\d]*([a-z])`)

// shape returns what a text does with each argument, by its position, and how many links it has.
func shape(text string) (args map[int]string, links int) {
	args, position := map[int]string{}, 0
	for _, found := range verb.FindAllStringSubmatch(text, -1) {
		if found[0] == "%%" {
			continue
		}
		position++
		if found[1] != "" {
			position, _ = strconv.Atoi(found[1])
		}
		args[position] = strings.NewReplacer("q", "s", "v", "s", "w", "s").Replace(found[2])
	}
	return args, strings.Count(verb.ReplaceAllString(text, ""), "[")
}

// Some errors name a field in English. A page shows them beside that field, so a translation leaves the name out.
var namesAField = map[string]int{ // the position of that argument
	"before_1970": 1, "correction_date_missing": 1, "in_field": 1, "in_list": 1,
	"list_too_long": 1, "number_unreadable": 1, "range_too_long": 4, "rule_unreadable": 1,
}

func TestEveryTextIsTranslatedAndEveryTranslationIsUsed(t *testing.T) {
	s := theSource(t)
	for _, l := range words.All[1:] {
		for path, english := range map[string]map[string]string{l.Tag + "/messages.json": s.messages, l.Tag + "/errors.json": s.errors} {
			translations := translations(t, path)
			for _, key := range slices.Sorted(maps.Keys(english)) {
				wantArgs, wantLinks := shape(english[key])
				delete(wantArgs, namesAField[key])
				if args, links := shape(translations[key]); translations[key] == "" {
					t.Errorf("%s lacks %q: %q", path, key, english[key])
				} else if !maps.Equal(args, wantArgs) || links != wantLinks {
					t.Errorf("%s: %q does not have the arguments and links of %q", path, translations[key], english[key])
				}
			}
			for _, key := range slices.Sorted(maps.Keys(translations)) {
				if english[key] == "" {
					t.Errorf("%s has the unused %q", path, key)
				}
			}
		}
	}
}

func TestEveryMessageGetsItsArguments(t *testing.T) {
	calls := theSource(t).calls
	for _, c := range calls {
		if args, links := shape(c.message); len(args) != c.args || links != c.links {
			t.Errorf("%s: %q is given %d arguments and %d links", c.at, c.message, c.args, c.links)
		}
	}
	if len(calls) < 100 {
		t.Errorf("found only %d calls", len(calls))
	}
}
