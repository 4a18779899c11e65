package xlsx

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/punchcard-app/punchcard/internal/words"
)

// Kind is how a cell is stored.
type Kind uint8

// The kinds of cell.
const (
	Text   Kind = iota
	Number      // in plain digits, however its writer spelled it
	Error       // such as #N/A
)

// Row is a row up to its last cell with a value. Its slices are reused for the next row.
type Row struct {
	Number int
	Cells  []string
	Kinds  []Kind
}

// Rows reads one sheet.
type Rows struct {
	tokens *tokens
	shared []string
	row    Row
}

// Rows opens a sheet.
func (w *Workbook) Rows(sheet Sheet) (*Rows, error) {
	shared, err := w.sharedTexts()
	if err != nil {
		return nil, err
	}
	tokens, err := w.tokens(sheet.part)
	return &Rows{tokens: tokens, shared: shared}, err
}

func (w *Workbook) sharedTexts() (texts []string, err error) {
	if w.find(w.sharedPart) == nil {
		return nil, nil
	}
	const overhead = 32 // of a string in a growing slice
	tokens, err := w.tokens(w.sharedPart)
	if err != nil {
		return nil, err
	}
	size := 0
	for {
		_, err := tokens.find("si", "")
		if errors.Is(err, io.EOF) {
			return texts, nil
		}
		if err != nil {
			return nil, err
		}
		text, err := tokens.text("si")
		if err != nil {
			return nil, err
		}
		size += len(text) + overhead
		if size > maxSharedBytes {
			return nil, words.Errorf("its texts are over the limit of %d MiB; save it as CSV", maxSharedBytes>>20)
		}
		texts = append(texts, text)
		tokens.renew()
	}
}

// Next returns the next row, or io.EOF.
func (r *Rows) Next() (Row, error) {
	start, err := r.tokens.find("row", "")
	if err != nil {
		return Row{}, err
	}
	number, _ := strconv.Atoi(attribute(start, "r")) // it is optional
	r.row = Row{Number: max(number, r.row.Number+1), Cells: r.row.Cells[:0], Kinds: r.row.Kinds[:0]}
	if r.row.Number > excelize.TotalRows {
		return Row{}, words.Errorf("it has more than the limit of %d rows", excelize.TotalRows)
	}
	if err := r.readCells(); err != nil {
		return Row{}, words.Errorf("row %d: %w", r.row.Number, err)
	}
	r.tokens.renew()
	return r.row, nil
}

func (r *Rows) readCells() error {
	for column := 1; ; column++ {
		start, err := r.tokens.find("c", "row")
		if start == nil {
			return err
		}
		column, err = r.readCell(start, column)
		if err != nil {
			return err
		}
	}
}

// readCell returns the cell's column, which is the one expected unless the cell names another.
func (r *Rows) readCell(start *xml.StartElement, column int) (_ int, err error) {
	if name := attribute(start, "r"); name != "" {
		column, _, err = excelize.CellNameToCoordinates(name)
		if err != nil {
			return 0, words.Errorf("%.20q is not the name of a cell", name)
		}
	}
	value, err := r.tokens.text("c")
	if err != nil || value == "" {
		return column, err
	}
	kind := Text
	switch attribute(start, "t") {
	case "", "n":
		value = plainNumber(strings.TrimSpace(value))
		kind = Number
	case "e":
		kind = Error
	case "s":
		i, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || i < 0 || i >= len(r.shared) {
			return 0, words.Errorf("a cell refers to a text that the workbook does not have")
		}
		value = r.shared[i]
	}
	if missing := column - len(r.row.Cells); missing > 0 {
		r.row.Cells = append(r.row.Cells, make([]string, missing)...)
		r.row.Kinds = append(r.row.Kinds, make([]Kind, missing)...)
	}
	r.row.Cells[column-1] = value
	r.row.Kinds[column-1] = kind
	return column, nil
}

// plainNumber spells 1001.0 and 1.2345678E7 as a spreadsheet shows them.
func plainNumber(spelled string) string {
	if n, err := strconv.ParseFloat(spelled, 64); err == nil && strings.ContainsAny(spelled, ".eE") {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return spelled
}

func attribute(element *xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// tokens reads XML of any length, with a ration of bytes for each row or text.
type tokens struct {
	part    io.Reader
	left    int
	decoder *xml.Decoder
	depth   int
}

func (w *Workbook) tokens(name string) (*tokens, error) {
	part, err := w.open(name, w.maxUnpacked)
	t := &tokens{part: part, left: maxElementBytes}
	t.decoder = newDecoder(t)
	return t, err
}

func (t *tokens) renew() { t.left = maxElementBytes }

func (t *tokens) Read(p []byte) (int, error) {
	if t.left < 0 {
		return 0, words.Errorf("a row or a cell is over the limit of %d MiB", maxElementBytes>>20)
	}
	n, err := t.part.Read(p)
	t.left -= n
	return n, err
}

// next keeps no stack of open elements, which a file could grow without end.
func (t *tokens) next() (xml.Token, error) {
	token, err := t.decoder.RawToken()
	switch token.(type) {
	case xml.StartElement:
		t.depth++
	case xml.EndElement:
		t.depth--
	}
	if errors.Is(err, io.EOF) && t.depth != 0 {
		err = io.ErrUnexpectedEOF
	}
	return token, err
}

// find returns the next element of a name, or nil at the end of the element within, if that is not empty.
func (t *tokens) find(name, within string) (*xml.StartElement, error) {
	for {
		token, err := t.next()
		if err != nil {
			return nil, err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == name {
			return &start, nil
		}
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == within {
			return nil, nil
		}
		if within == "" { // between rows nothing is kept, and a sheet may end in any number of links or merged cells
			t.renew()
		}
	}
}

// text returns the value in the rest of an element, without a formula or a guide to pronunciation.
func (t *tokens) text(element string) (string, error) {
	var text []byte
	inValue, inGuide := false, false
	for {
		token, err := t.next()
		switch token := token.(type) {
		case nil:
			return "", cmp.Or(err, io.ErrUnexpectedEOF)
		case xml.StartElement:
			inGuide = inGuide || token.Name.Local == "rPh"
			if token.Name.Local == "is" { // some writers give the same text in both forms
				text = text[:0]
			}
			inValue = !inGuide && (token.Name.Local == "v" || token.Name.Local == "t")
		case xml.CharData:
			if inValue {
				text = append(text, token...)
			}
		case xml.EndElement:
			if token.Name.Local == element {
				return unescape(string(text)), nil
			}
			inValue = false
			inGuide = inGuide && token.Name.Local != "rPh"
		}
	}
}

var escaped = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)

// unescape undoes the format's own spelling of characters, such as _x000D_.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escaped.ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[len("_x000D_"):] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16) // the pattern has checked it
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}
