package ui

import (
	"strings"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/words"
)

func TestAPageCanDescribeEveryOperation(t *testing.T) {
	described := map[string]bitstore.Op{}
	for _, op := range append(bitstore.Ops(), "unheard-of") {
		known := bitstore.Rule{Op: bitstore.OpKnown}
		text := Catalog{}.Describe(WithShell(t.Context(), &Shell{Now: time.Now(), Language: words.English}), bitstore.Rule{Op: op, Name: "x", Last: 7, Of: []bitstore.Rule{known, known}, Return: &bitstore.Return{Period: bitstore.Daily}})
		if inWords := !strings.Contains(text, `"op"`); inWords != (op != "unheard-of") {
			t.Errorf("%s is described as: %s", op, text)
		}
		if other, taken := described[text]; taken {
			t.Errorf("%s and %s are both described as: %s", op, other, text)
		}
		described[text] = op
	}
}
