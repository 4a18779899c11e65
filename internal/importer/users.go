package importer

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/sheet"
)

// unwrap undoes the ways in which a cell is kept as text for a spreadsheet.
func unwrap(cell string) string {
	if len(cell) > 3 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) {
		return cell[2 : len(cell)-1]
	}
	return sheet.Unescape(cell)
}

// user returns the ID in a row, unless the row or the ID has been damaged.
func (t *table) user(r row, column int) (string, error) {
	id := r.cell(column)
	switch {
	case r.bad != nil:
		return "", r.bad
	case t.header != nil && len(r.cells) > len(t.header) && t.checkUser == nil && !blank(r.cells[len(t.header):]):
		return "", fmt.Errorf("it has %d values, and the header has %d", len(r.cells), len(t.header))
	case id == "":
		return "", errors.New("the user ID is empty")
	case strings.ContainsAny(id, "+.,") && scientific.MatchString(id):
		return "", fmt.Errorf("the ID %s has been rounded by a spreadsheet, and digits were lost; export the column as text", id)
	case t.lossy && strings.Contains(id, string(utf8.RuneError)):
		return "", fmt.Errorf("the ID %.60q has characters that were not decoded; check --encoding", id)
	case t.checkUser != nil:
		return unwrap(id), t.checkUser(r, column)
	}
	return unwrap(id), nil
}

// ReadUsers reads a list of IDs: one a line, or a table with a user column.
func ReadUsers(file File) (users []string, err error) {
	t, err := file.open(Options{}, func(cells []string) bool { return userRole.fitting(cells, "") != nil })
	if err != nil {
		return nil, err
	}
	defer t.release()
	column := 0
	if t.header != nil {
		if column, err = userRole.choose(t.header, "", userRole.fitting(t.header, "")); err != nil {
			return nil, fault.Input("file", "user_column_unclear", "the file needs exactly one user column; its columns are %s", quoted(t.header))
		}
	}
	err = t.each(func(r row) error {
		id, err := t.user(r, column)
		switch {
		case err != nil:
			return fault.Input("file", "in_line", "line %d: %v", r.line, err)
		case t.header == nil && len(r.cells) > 1 && !blank(r.cells[1:]):
			return fault.Input("file", "several_ids_in_line", "line %d has several values; put one ID on each line, or head their column with \"user\"", r.line)
		case len(users) == bitstore.MaxListed:
			return fault.Input("file", "too_many_listed", "the file lists more than the limit of %d users", bitstore.MaxListed)
		}
		users = append(users, id)
		return nil
	})
	return users, err
}
