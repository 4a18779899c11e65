package importer

import (
	"regexp"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// maxListedBytes is above the length of any ID, and keeps a list of giant lines out of memory.
const maxListedBytes = 1024

func namesUsers(cells []string) bool { return userRole.fitting(cells, "") != nil }

func tableWithoutHeader() error {
	return fault.Input("file", "table_without_header",
		"each line has several values, so this may be a table; put one ID on each line, or head their column with \"user\"")
}

// ReadUsers reads a list of IDs: one a line or with commas, or a table with a user column.
func ReadUsers(file File) (users []string, err error) {
	t, err := file.open(Common{}, search{isList: true, isHeader: namesUsers})
	if err != nil {
		return nil, err
	}
	defer t.release()
	column, err := listColumn(t)
	if err != nil {
		return nil, err
	}
	rows, widths := 0, map[int]bool{}
	err = t.each(func(r row) error {
		rows++
		columns := []int{column}
		if t.header == nil && r.bad == nil {
			widths[len(r.cells)] = true
			r, columns = t.spread(r)
		}
		for _, column := range columns {
			id, err := t.user(r, column, false)
			switch {
			case err != nil:
				return fault.Input("file", "in_line", "line %d: %v", r.line, err)
			case len(id) > maxListedBytes:
				return fault.Input("file", "line_too_long_for_id",
					"line %d has a value of over %d bytes, which is too long for an ID", r.line, maxListedBytes)
			case len(users) == audience.MaxListed:
				return fault.Input("file", "too_many_listed", "the file lists more than the limit of %d users", audience.MaxListed)
			}
			users = append(users, strings.Clone(id)) // a clone does not keep the whole line alive
		}
		return nil
	})
	if err != nil {
		return users, err
	}
	if rows > 1 && len(users) > rows && len(widths) == 1 && !widths[1] {
		return nil, tableWithoutHeader()
	}
	return users, nil
}

var chineseSeparator = regexp.MustCompile(`[，、；]`)

// spread returns a row without a header as one ID a cell, and the columns that are not empty.
func (t *table) spread(r row) (_ row, columns []int) {
	if t.sheet == "" { // a workbook's cells have to stay beside their kinds
		var cells []string
		for _, cell := range r.cells {
			for _, part := range chineseSeparator.Split(cell, -1) {
				cells = append(cells, trimInvisible(part))
			}
		}
		r.cells = cells
	}
	for column := range r.cells {
		if r.cell(column) != "" {
			columns = append(columns, column)
		}
	}
	return r, columns
}

func listColumn(t *table) (int, error) {
	if t.header == nil {
		return 0, nil
	}
	column, err := userRole.choose(t.header, "", userRole.candidates(t, t.header, ""))
	if err != nil {
		return 0, fault.Input("file", "user_column_unclear", "the file needs exactly one user column; its columns are %s", quoted(t.header))
	}
	for _, r := range t.above {
		if id := r.cell(column); len(r.cells) == len(t.header) && r.cell(len(r.cells)-1) != "" && !strings.ContainsAny(id, " =") {
			return 0, fault.Input("file", "id_above_header",
				"line %d could be an ID, and stands above the header on line %d; remove one of the two", r.line, t.headerLine)
		}
	}
	if t.narrow != nil {
		t.narrow(column)
	}
	return column, nil
}
