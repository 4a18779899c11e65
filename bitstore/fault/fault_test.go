package fault_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

func TestAnErrorHasItsIDAndArguments(t *testing.T) {
	for want, err := range map[string]error{
		`invalid "month" month_unreadable [soon 2026-01]`:         errOf(civil.ParseMonth("soon")),
		`invalid "days" days_out_of_range [1 7400 0]`:             valid.Range("days", "the days", 0, 1, 7400),
		`invalid "other" days_out_of_range [1 7400 0]`:            fault.OnField("other", valid.Range("days", "the days", 0, 1, 7400)),
		`invalid "events" events_planned_out_of_range [0 198 -1]`: valid.Range("events.planned", "the events", -1, 0, 198),
		`internal "" internal []`:                                 fault.OnField("other", io.EOF),
	} {
		e := fault.Explain(err)
		if got := fmt.Sprintf("%s %q %s %v", e.Code, e.Field, e.ID, e.Args()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func errOf[T any](_ T, err error) error { return err }

// A translation is chosen by the ID alone, so no ID may stand for two sentences anywhere in the program.
func TestAnIDHasOneSentence(t *testing.T) {
	sentences, files := map[string]string{}, token.NewFileSet()
	note := func(at token.Pos, id, sentence string) {
		if earlier, seen := sentences[id]; seen && earlier != sentence {
			t.Errorf("%s: %s is both %s and %s", files.Position(at), id, earlier, sentence)
		}
		sentences[id] = sentence
	}
	visit := func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CompositeLit:
			if name := qualifiedName(n.Type); name == "fault.Error" {
				t.Errorf("%s: an error without an ID", files.Position(n.Pos()))
			}
		case *ast.CallExpr:
			switch name := qualifiedName(n.Fun); name {
			case "fault.New", "fault.Input":
				note(n.Pos(), types.ExprString(n.Args[1]), types.ExprString(n.Args[2]))
			case "valid.Range", "valid.Text", "valid.Required":
				note(n.Pos(), strings.Replace(name, "Required", "Text", 1)+" of "+types.ExprString(n.Args[0]), types.ExprString(n.Args[1]))
			}
		}
		return true
	}
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, 0)
		if err == nil {
			ast.Inspect(file, visit)
		}
		return err
	})
	if err != nil || len(sentences) < 100 {
		t.Errorf("found only %d IDs: %v", len(sentences), err)
	}
}

func qualifiedName(e ast.Expr) string {
	if selected, ok := e.(*ast.SelectorExpr); ok {
		return types.ExprString(selected)
	}
	return ""
}
