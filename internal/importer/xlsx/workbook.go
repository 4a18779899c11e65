// Package xlsx streams the cells of a workbook in bounded memory.
//
// It exists because an import needs each cell's type, to tell the text "1001.0" from the number and a long ID from a
// rounded one. Excelize gives a type only after loading the whole sheet, and has no bound on one cell or row.
package xlsx

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"path"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/punchcard-app/punchcard/internal/words"
)

const (
	maxElementBytes = 2 << 20 // of one row or shared text; a row of 16,384 empty cells takes a quarter of it
	maxIndexBytes   = 4 << 20 // of the archive's list of files, and of the workbook's list of sheets
	maxSharedBytes  = 256 << 20
)

// ErrNoWorkbook says that a zip archive holds something else.
var ErrNoWorkbook = errors.New("the archive holds no workbook")

// Workbook is an open file.
type Workbook struct {
	Sheets    []Sheet // without those that hold only a chart
	Epoch1904 bool

	archive     *zip.Reader
	maxUnpacked int64
	sharedPart  string
}

// Sheet is one of a workbook's tables.
type Sheet struct {
	Name   string
	Hidden bool
	part   string
}

// Open reads the list of sheets. No part may unpack to more than maxUnpacked bytes, unless that is 0.
func Open(content io.ReaderAt, size, maxUnpacked int64) (*Workbook, error) {
	index := &rationedFile{ReaderAt: content, left: maxIndexBytes}
	archive, err := zip.NewReader(index, size)
	if err != nil {
		return nil, err
	}
	index.left = math.MaxInt64
	w := &Workbook{archive: archive, maxUnpacked: maxUnpacked, sharedPart: "xl/sharedStrings.xml"}
	main := "xl/workbook.xml"
	if links, err := w.links(""); err == nil {
		for _, l := range links {
			if path.Base(l.Type) == "officeDocument" {
				main = l.Target
			}
		}
	}
	if w.find(main) == nil || path.Ext(main) != ".xml" {
		return nil, ErrNoWorkbook
	}
	return w, w.readSheets(main)
}

func (w *Workbook) readSheets(main string) error {
	var book struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			Link  string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := w.decode(main, &book); err != nil {
		return err
	}
	if len(book.Sheets) == 0 {
		return ErrNoWorkbook
	}
	links, err := w.links(main)
	parts := map[string]string{}
	for _, l := range links {
		switch path.Base(l.Type) {
		case "worksheet":
			parts[l.ID] = l.Target
		case "sharedStrings":
			w.sharedPart = l.Target
		}
	}
	w.Epoch1904 = book.Properties.Date1904
	for _, s := range book.Sheets {
		if part := parts[s.Link]; part != "" {
			w.Sheets = append(w.Sheets, Sheet{s.Name, s.State == "hidden" || s.State == "veryHidden", part})
		}
	}
	return err
}

type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:",attr"`
	Target string `xml:",attr"`
}

// links returns what a part refers to, with paths from the top of the archive.
func (w *Workbook) links(part string) ([]link, error) {
	var list struct {
		Links []link `xml:"Relationship"`
	}
	folder, name := path.Split(part)
	err := w.decode(folder+"_rels/"+name+".rels", &list)
	for i, l := range list.Links {
		target, isAbsolute := strings.CutPrefix(l.Target, "/")
		if !isAbsolute {
			target = path.Join(folder, target)
		}
		list.Links[i].Target = target
	}
	return list.Links, err
}

// find ignores letter case and the kind of slash, as Excel does.
func (w *Workbook) find(name string) *zip.File {
	for _, file := range w.archive.File {
		if strings.EqualFold(strings.ReplaceAll(file.Name, `\`, "/"), name) {
			return file
		}
	}
	return nil
}

func (w *Workbook) open(name string, limit int64) (io.Reader, error) {
	file := w.find(name)
	if file == nil {
		return nil, words.Errorf("its part %.60q is missing", name)
	}
	if limit > 0 && file.UncompressedSize64 > uint64(limit) { // the zip reader holds a file to the size that it states
		return nil, words.Errorf("it unpacks to more than the limit of %d MiB", limit>>20)
	}
	return file.Open()
}

func (w *Workbook) decode(name string, into any) error {
	part, err := w.open(name, maxIndexBytes)
	if err != nil {
		return err
	}
	return newDecoder(part).Decode(into)
}

func newDecoder(part io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(part)
	decoder.CharsetReader = charset.NewReaderLabel
	return decoder
}

type rationedFile struct {
	io.ReaderAt
	left int64
}

func (f *rationedFile) ReadAt(p []byte, offset int64) (int, error) {
	f.left -= int64(len(p))
	if f.left < 0 {
		return 0, words.Errorf("its list of parts is over the limit of %d MiB", maxIndexBytes>>20)
	}
	return f.ReaderAt.ReadAt(p, offset)
}
