package words_test

import (
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/punchcard-app/punchcard/internal/httperr"
)

func TestTheManualListsEveryCode(t *testing.T) {
	manual, err := os.ReadFile("../../docs/errors.md")
	if err != nil {
		t.Fatal(err)
	}
	codes := slices.Collect(maps.Keys(theSource(t).errors))
	for status := http.StatusBadRequest; status <= http.StatusInternalServerError; status++ {
		codes = append(codes, httperr.CodeOf(status))
	}
	var listed []string
	for _, found := range regexp.MustCompile("`([a-z][a-z0-9]*_\\w+|internal)`").FindAllSubmatch(manual, -1) {
		if listed = append(listed, string(found[1])); !slices.Contains(codes, string(found[1])) {
			t.Errorf("the manual lists %s, which does not exist", found[1])
		}
	}
	needsNoEntry := regexp.MustCompile(`_(empty|too_long|not_utf8|has_control_character|out_of_range)$|^(makeups_off|day_in_users_future)$`)
	for _, code := range codes {
		if !slices.Contains(listed, code) && !needsNoEntry.MatchString(code) {
			t.Errorf("docs/errors.md lacks %s", code)
		}
	}
}
