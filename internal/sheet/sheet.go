// Package sheet writes CSV whose cells stay text in a spreadsheet, and reads such cells back exactly.
package sheet

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/civil"
)

// A spreadsheet would run the first kind of cell as a formula. The second looks like an ID that one has damaged.
// Apostrophes in front are allowed for, so that adding one more can be undone.
var risky = regexp.MustCompile(`^'*([=+\-@]|\d([.,]\d+[eE]\+?|[eE]\+)\d+$)`)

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

func isRisky(cell string) bool { return strings.ContainsAny(cell, "=+-@.,") && risky.MatchString(cell) }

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

const userColumn = "user"

// Writer writes a header and then rows. A column headed "user" holds IDs, which an import reads back exactly.
type Writer struct {
	csv    *csv.Writer
	header []string
	signed []string
	row    []string
}

// NewWriter returns a Writer that buffers until [Writer.Flush]. The columns named in signed hold numbers of ours,
// whose minus is no formula.
func NewWriter(w io.Writer, signed ...string) *Writer {
	return &Writer{csv: csv.NewWriter(w), signed: signed}
}

// Row writes one row.
func (w *Writer) Row(cells ...string) error {
	w.row = w.row[:0]
	for i, cell := range cells {
		switch {
		case i < len(w.header) && w.header[i] == userColumn:
			w.row = append(w.row, escapeID(cell))
		case i < len(w.header) && slices.Contains(w.signed, w.header[i]):
			w.row = append(w.row, cell)
		default:
			w.row = append(w.row, escape(cell))
		}
	}
	if w.header == nil {
		w.header = slices.Clone(cells)
	}
	return w.csv.Write(w.row)
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

// WriteDays writes a table of user and date.
func WriteDays(out io.Writer, rows func(visit func(user string, day civil.Day) error) error) error {
	w := NewWriter(out)
	if err := w.Row(userColumn, "date"); err != nil {
		return err
	}
	var last civil.Day
	var date string
	err := rows(func(user string, day civil.Day) error {
		if day != last {
			last = day
			date = day.String()
		}
		return w.Row(user, date)
	})
	if err != nil {
		_ = w.Flush() // the rows before a failure are still written
		return err
	}
	return w.Flush()
}
