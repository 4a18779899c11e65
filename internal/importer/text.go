package importer

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

const (
	maxLineBytes = 1 << 20
	// headerDepth is how many lines of titles and blanks may stand above the header.
	headerDepth = 100
)

// separators are tried in this order. The last two stand for runs of two or more spaces, and of any.
const separators = ",\t;|，" + string(wideSpaces) + " "

const wideSpaces = '\u2003'

// openText finds the header of a text file, and with it the separator.
func openText(text io.Reader, isHeader headerTest) (*table, error) {
	r := bufio.NewReaderSize(text, maxLineBytes)
	head, err := r.Peek(maxLineBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, unreadable(err)
	}
	switch {
	case bytes.IndexByte(head[:min(len(head), 64)], 0) >= 0:
		return nil, fault.Input("encoding", "file_not_text", "the file is not UTF-8 text; if it is UTF-16, say so with --encoding utf-16le")
	case bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0: // lines end in a bare CR
		return openText(transform.NewReader(r, runes.Map(func(c rune) rune { return either(c == '\r', '\n', c) })), isHeader)
	}
	lines := strings.SplitN(string(head), "\n", headerDepth+1)
	lines = lines[:min(len(lines), headerDepth)]
	if isJSON(strings.TrimSpace(string(head[:min(len(head), 4096)]))) {
		return openJSONLines(r, lines)
	}
	t := &table{}
	separator, skip := ',', 0
	for i, line := range lines {
		if cells, found := splitHeader(line, isHeader); cells != nil {
			t.header, separator, skip = cells, found, i+1
		} else if t.header != nil && strings.ContainsAny(line, "0123456789") {
			break // until here, what looked like the header could still have been a title above it
		}
	}
	if t.header == nil {
		separator = commonest(lines)
	}
	if _, err := r.Discard(min(len(head), len(strings.Join(lines[:skip], "\n"))+min(skip, 1))); err != nil {
		return nil, unreadable(err)
	}
	if separator == ' ' || separator == wideSpaces {
		t.next = alignedRows(r, skip, len(t.header))
	} else {
		t.next = delimitedRows(r, skip, separator)
	}
	return t, nil
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func splitHeader(line string, isHeader headerTest) ([]string, rune) {
	var whole []string
	for _, separator := range separators {
		var cells []string
		switch separator {
		case ' ':
			cells = strings.Fields(line)
		case wideSpaces:
			cells = wideGap.Split(strings.TrimSpace(line), -1)
		default:
			cells, _ = newCSV(strings.NewReader(strings.TrimRight(line, " \r")), separator).Read() // a failure is no header
		}
		if len(cells) == 1 && whole == nil {
			whole = cells
		} else if len(cells) > 1 && isHeader(cells) && (separator != ' ' || !isHeader(whole)) {
			return cells, separator
		}
	}
	return either(isHeader(whole), whole, nil), ','
}

// commonest picks the separator of a file that has no header.
func commonest(lines []string) rune {
	text, best := strings.Join(lines, ""), ','
	for _, separator := range "\t;|" {
		if strings.Count(text, string(separator)) > strings.Count(text, string(best)) {
			best = separator
		}
	}
	return best
}

func newCSV(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t' // which would swallow empty cells
	return reader
}

func delimitedRows(r io.Reader, above int, separator rune) func() (row, error) {
	source := &rowSource{r: r}
	reader := newCSV(source, separator)
	return func() (row, error) {
		cells, err := reader.Read()
		raw := source.take(reader.InputOffset())
		if err == nil {
			line, _ := reader.FieldPos(0)
			return row{line: above + line, cells: cells}, nil
		}
		parse, isParse := errors.AsType[*csv.ParseError](err)
		switch {
		case errors.Is(err, io.EOF):
			return row{}, err
		case !isParse:
			return row{}, unreadable(err)
		case parse.Line > parse.StartLine: // skipping it would skip the rows that it swallowed, too
			return row{}, fault.Input("file", "quote_unclosed", "line %d opens a quote that is not closed properly", above+parse.StartLine)
		case errors.Is(err, csv.ErrBareQuote): // as in ="007"; lenience is safe within one line
			lenient := newCSV(bytes.NewReader(raw), separator)
			lenient.LazyQuotes = true
			cells, err = lenient.Read()
			return row{line: above + parse.Line, cells: cells, bad: err}, nil
		}
		return row{line: above + parse.Line, bad: parse.Err}, nil
	}
}

// rowSource remembers the bytes of the row being read, and keeps a quote that never closes from pulling
// the whole file into memory.
type rowSource struct {
	r       io.Reader
	pending []byte
	taken   int64
}

func (s *rowSource) Read(p []byte) (int, error) {
	if len(s.pending) > maxLineBytes {
		return 0, errors.New("a row is longer than 1 MiB, or opens a quote that is never closed")
	}
	n, err := s.r.Read(p)
	s.pending = append(s.pending, p[:n]...)
	return n, err
}

func (s *rowSource) take(upTo int64) (row []byte) {
	row, s.pending, s.taken = s.pending[:upTo-s.taken], s.pending[upTo-s.taken:], upTo
	return row
}

// lineRows reads a format that has one row a line.
func lineRows(r io.Reader, above int, split func(line string) ([]string, error)) func() (row, error) {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, maxLineBytes)
	return func() (row, error) {
		if !scanner.Scan() {
			if scanner.Err() != nil {
				return row{}, unreadable(scanner.Err())
			}
			return row{}, io.EOF
		}
		above++
		line := strings.TrimSpace(scanner.Text())
		if blank([]string{line}) {
			return row{line: above}, nil
		}
		cells, err := split(line)
		return row{line: above, cells: cells, bad: err}, nil
	}
}

var (
	wideGap   = regexp.MustCompile(`\s{2,}|\t`)
	clockPart = regexp.MustCompile(`(?i)^(\d\d?:\d\d.*|[ap]m|utc|[+-]\d\d:?\d\d)$`)
)

func alignedRows(r io.Reader, above, columns int) func() (row, error) {
	return lineRows(r, above, func(line string) ([]string, error) {
		words := strings.Fields(line)
		if len(words) == columns && !strings.Contains(line, ":") {
			return words, nil
		}
		var cells []string
		for _, word := range words {
			if len(cells) > 0 && clockPart.MatchString(word) {
				cells[len(cells)-1] += " " + word
			} else {
				cells = append(cells, word)
			}
		}
		for _, candidate := range [][]string{wideGap.Split(line, -1), cells, words} {
			if len(candidate) == columns {
				return candidate, nil
			}
		}
		return nil, fmt.Errorf("it has %d values, and the header has %d", len(cells), columns)
	})
}

// blank reports whether a row is empty, or is the rule under a header.
func blank(cells []string) bool {
	for _, cell := range cells {
		if cell = strings.TrimSpace(cell); cell != "" && (len(cell) < 3 || strings.Trim(cell, "-=+|: ") != "") {
			return false
		}
	}
	return true
}
