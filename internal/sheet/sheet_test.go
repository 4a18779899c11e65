package sheet

import (
	"strings"
	"testing"
)

func TestFormulasStayText(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out)
	if w.Row("=1+1", "+86", "-1", "@x", " =1", "a=b", "2026-01-05", "张三") != nil || w.Flush() != nil {
		t.Fatal("writing failed")
	}
	if want := "'=1+1,'+86,'-1,'@x,' =1',a=b,2026-01-05,张三\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func FuzzCellsReadBack(f *testing.F) {
	for _, seed := range []string{
		"=1", "'=1", "''", "'", " ", "=a '", "' a", "a ", "1.5E+19", "'1.5E+19",
		"o'neil", "7.0", "'7.0", "-7.0", "NULL'", "'NULL", "(2 rows)", "::: ",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		if got := Unescape(strings.TrimSpace(escape(cell))); got != cell {
			t.Errorf("%q came back as %q", cell, got)
		}
		if got := UnescapeID(strings.TrimSpace(escapeID(cell))); got != cell {
			t.Errorf("the ID %q came back as %q", cell, got)
		}
	})
}
