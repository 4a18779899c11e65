package ui

import (
	"strings"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/internal/words"
)

func TestAPageCanDescribeEveryOperation(t *testing.T) {
	described := map[string]rule.Op{}
	for _, op := range append(bitstore.Ops(), "unheard-of") {
		known := rule.Rule{Op: activity.OpKnown}
		text := Lookup{}.Describe(WithShell(t.Context(), &Shell{Now: time.Now(), Language: words.English}), rule.Rule{
			Op: op, Name: "x", Last: 7, Of: []rule.Rule{known, known}, Return: &rule.Return{Period: civil.Daily},
		})
		if inWords := !strings.Contains(text, `"op"`); inWords != (op != "unheard-of") {
			t.Errorf("%s is described as: %s", op, text)
		}
		if other, taken := described[text]; taken {
			t.Errorf("%s and %s are both described as: %s", op, other, text)
		}
		described[text] = op
	}
}
