package importer

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// File is something to import. It may be read twice, to settle the order of day and month.
type File struct {
	Content io.ReaderAt
	Size    int64
	// MaxUnpacked bounds what a compressed file may unpack to; 0 is no bound.
	MaxUnpacked int64
	// Progress, when set, is written the file's bytes as they are read.
	Progress io.Writer
}

// Keep copies content to a temporary file, which is gone once it is closed.
func Keep(content io.Reader) (file *os.File, size int64, err error) {
	if file, err = os.CreateTemp("", "punchcard-"); err != nil {
		return nil, 0, err
	}
	err = os.Remove(file.Name())
	if err == nil {
		size, err = io.Copy(file, content)
	}
	if err != nil {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, size, nil
}

// row is the cells of one line, or why it cannot be read.
type row struct {
	line  int
	cells []string
	bad   error
}

// table is a file of any format. Its rows end with io.EOF.
type table struct {
	header []string // nil if none was found; the rows then start at the top
	next   func() (row, error)
	close  func()
	// checkUser refuses an ID that the format has damaged.
	checkUser func(r row, column int) error
	epoch1904 bool
	lossy     bool // the decoder replaces what it cannot read
}

// peek returns the next rows that are not blank, and leaves them to be read again.
func (t *table) peek(n int) (head []row, err error) {
	next := t.next
	for len(head) < n && err == nil {
		var r row
		if r, err = next(); err == nil && (r.bad != nil || !blank(r.cells)) {
			r.cells = slices.Clone(r.cells)
			head = append(head, r)
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	again := head
	t.next = func() (r row, err error) {
		if len(again) == 0 {
			return next()
		}
		r, again = again[0], again[1:]
		return r, nil
	}
	return head, nil
}

// each visits the rows that are neither blank nor a repeat of the header.
func (t *table) each(visit func(row) error) error {
	for {
		r, err := t.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && (r.bad != nil || (!blank(r.cells) && !slices.Equal(r.cells, t.header))) {
			err = visit(r)
		}
		if err != nil {
			return err
		}
	}
}

func (t *table) release() {
	if t.close != nil {
		t.close()
	}
}

// headerTest says whether cells name the columns that are wanted.
type headerTest func(cells []string) bool

func (f File) open(o Options, isHeader headerTest) (*table, error) {
	var raw io.Reader = io.NewSectionReader(f.Content, 0, f.Size)
	if f.Progress != nil {
		raw = io.TeeReader(raw, f.Progress)
	}
	content := bufio.NewReader(raw)
	if startsWith(content, "\x1f\x8b") {
		unpacked, err := gzip.NewReader(content)
		if err != nil {
			return nil, unreadable(err)
		}
		content = bufio.NewReader(&bounded{unpacked, f.MaxUnpacked, 0})
	}
	switch {
	case startsWith(content, "PK\x03\x04"):
		return openWorkbook(content, o.Sheet, f.MaxUnpacked, isHeader)
	case startsWith(content, "\xd0\xcf\x11\xe0"):
		return nil, fault.Input("file", "file_is_xls", "this is an old .xls or an encrypted workbook; save it as .xlsx or CSV")
	case o.Sheet != "":
		return nil, fault.Input("sheet", "sheet_of_text_file", "--sheet is for xlsx workbooks, and this is a text file")
	}
	decoder := encoding.UTF8Validator
	if o.Encoding != "" {
		named, err := htmlindex.Get(o.Encoding)
		if err != nil {
			return nil, fault.Input("encoding", "encoding_unknown", "--encoding %.40q is not an encoding such as gbk, shift_jis or windows-1252", o.Encoding)
		}
		decoder = named.NewDecoder()
	}
	t, err := openText(transform.NewReader(content, unicode.BOMOverride(decoder)), isHeader)
	if err == nil {
		t.lossy = o.Encoding != ""
	}
	return t, err
}

func startsWith(r *bufio.Reader, magic string) bool {
	start, _ := r.Peek(len(magic))
	return bytes.Equal(start, []byte(magic))
}

// unreadable explains a failure of the bytes under a table.
func unreadable(err error) error {
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return fault.Input("encoding", "file_not_utf8", "the file is not UTF-8; name its encoding with --encoding, such as gbk or windows-1252")
	}
	return fault.Input("file", "file_unreadable", "the file cannot be read: %v", err)
}

// bounded fails once more than limit bytes have been read, unless that is 0.
type bounded struct {
	r           io.Reader
	limit, read int64
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if b.read += int64(n); b.limit > 0 && b.read > b.limit {
		return n, fmt.Errorf("it unpacks to more than the limit of %d MiB", b.limit>>20)
	}
	return n, err
}
