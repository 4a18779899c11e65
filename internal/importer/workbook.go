package importer

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// spreadsheetDigits is how many digits of a number a spreadsheet keeps.
const spreadsheetDigits = 15

func openWorkbook(r io.Reader, sheet string, maxUnpacked int64, isHeader headerTest) (*table, error) {
	book, err := excelize.OpenReader(r, excelize.Options{UnzipSizeLimit: maxUnpacked})
	if err != nil {
		return nil, fault.Input("file", "workbook_unreadable", "the file cannot be read as an xlsx workbook: %v", err)
	}
	t, err := openSheet(book, sheet, isHeader)
	if err != nil {
		_ = book.Close()
	}
	return t, err
}

func openSheet(book *excelize.File, sheet string, isHeader headerTest) (*table, error) {
	sheets := book.GetSheetList()
	if len(sheets) == 0 {
		return nil, fault.Input("file", "file_is_zip", "the file is a zip archive, but not a workbook with a sheet; unpack it first")
	}
	sheet = cmp.Or(sheet, sheets[0])
	rows, err := book.Rows(sheet)
	if err != nil {
		return nil, fault.Input("sheet", "sheet_not_found", "the workbook has no sheet %.40q; choose one of %s with --sheet", sheet, quoted(sheets))
	}
	properties, _ := book.GetWorkbookProps() // it has none if this fails
	line := 0
	t := &table{
		epoch1904: properties.Date1904 != nil && *properties.Date1904,
		close:     func() { _, _ = rows.Close(), book.Close() },
		next: func() (row, error) {
			if !rows.Next() {
				if rows.Error() != nil {
					return row{}, unreadable(rows.Error())
				}
				return row{}, io.EOF
			}
			line++
			cells, err := rows.Columns(excelize.Options{RawCellValue: true})
			return row{line: line, cells: cells, bad: err}, nil
		},
		checkUser: func(r row, column int) error { return checkStoredAsText(book, sheet, r, column) },
	}
	head, err := t.peek(headerDepth)
	if at := slices.IndexFunc(head, func(r row) bool { return isHeader(r.cells) }); at >= 0 {
		t.header = head[at].cells
		for range at + 1 {
			_, _ = t.next() // peeked already
		}
	}
	return t, err
}

func checkStoredAsText(book *excelize.File, sheet string, r row, column int) error {
	id := r.cells[column]
	if len(id) <= spreadsheetDigits || strings.Trim(id, "0123456789") != "" {
		return nil
	}
	name, _ := excelize.CoordinatesToCellName(column+1, r.line) // the cell was just read
	kind, err := book.GetCellType(sheet, name)
	if err == nil && (kind == excelize.CellTypeUnset || kind == excelize.CellTypeNumber) {
		return fmt.Errorf("the ID %s is stored as a number, so digits were lost after the 15th; export the column as text", id)
	}
	return err
}
