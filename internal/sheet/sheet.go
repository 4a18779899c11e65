// Package sheet writes CSV whose cells stay text in a spreadsheet, and reads such cells back exactly.
package sheet

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
)

// A spreadsheet would run the first kind of cell as a formula. The second looks like an ID that one has damaged.
// Apostrophes in front are allowed for, so that adding one more can be undone.
var risky = regexp.MustCompile(`^'*([=+\-@]|\d(\.\d+)?[eE]\+\d+$)`)

// padded reports whether a reader that trims stray spaces would change the text.
func padded(cell string) bool {
	core := strings.Trim(cell, "'")
	return core != strings.TrimSpace(core)
}

func escape(cell string) string {
	switch {
	case padded(cell):
		return "'" + cell + "'"
	case isRisky(cell):
		return "'" + cell
	}
	return cell
}

func isRisky(cell string) bool { return strings.ContainsAny(cell, "=+-@") && risky.MatchString(cell) }

// Unescape undoes what a [Writer] does to a cell.
func Unescape(cell string) string {
	switch {
	case !strings.HasPrefix(cell, "'"):
		return cell
	case padded(cell) && strings.HasSuffix(cell, "'"):
		return cell[1 : len(cell)-1]
	case isRisky(cell):
		return cell[1:]
	}
	return cell
}

// Writer writes rows.
type Writer struct {
	csv *csv.Writer
	row []string
}

// NewWriter returns a Writer that buffers until [Writer.Flush].
func NewWriter(w io.Writer) *Writer { return &Writer{csv: csv.NewWriter(w)} }

// Row writes one row.
func (w *Writer) Row(cells ...string) error {
	w.row = w.row[:0]
	for _, cell := range cells {
		w.row = append(w.row, escape(cell))
	}
	return w.csv.Write(w.row)
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}
