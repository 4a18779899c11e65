package importer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// role is what a column is for, and how it is recognised.
type role struct {
	name string // in messages and flags
	// patterns match folded names. A later one is tried only if no column fits an earlier one.
	patterns []*regexp.Regexp
}

var (
	userRole = role{"user", []*regexp.Regexp{
		regexp.MustCompile(`^((user|customer|member|account|player|client|visitor|person)(id|no|number)?|uid|distinctid|(用户|会员|客户|玩家|用戶)(id|编号|号|标识)?)$`),
		regexp.MustCompile(`^(id|username|login|email|openid|用户名|账号|帐号|编号|工号|学号)$`),
	}}
	timeRole = role{"time", []*regexp.Regexp{
		regexp.MustCompile(`(date|day|time|timestamp|ed(at|on)|(in|sent|seen)at|日期|时间|时间戳|時間|日)(utc|local|ms)?$|^(ts|dt|when|date(of.*)?)$`),
	}}
	eventRole = role{"event", []*regexp.Regexp{
		regexp.MustCompile(`^(event(name|type)?|事件(名|名称|类型)?)$`),
	}}
)

// fold drops what people vary freely in a name: letter case, width, spaces and punctuation.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		return either(unicode.IsLetter(r) || unicode.IsDigit(r), unicode.ToLower(r), -1)
	}, width.Fold.String(name))
}

// fitting returns the columns that could play the role, or that have the name which was asked for.
func (r role) fitting(header []string, asked string) []int {
	matching := func(fits func(string) bool) (columns []int) {
		for i, name := range header {
			if fits(name) {
				columns = append(columns, i)
			}
		}
		return columns
	}
	if asked != "" {
		if exact := matching(func(name string) bool { return strings.TrimSpace(name) == asked }); exact != nil {
			return exact
		}
		return matching(func(name string) bool { return fold(name) == fold(asked) })
	}
	for _, pattern := range r.patterns {
		if columns := matching(func(name string) bool { return pattern.MatchString(fold(name)) }); columns != nil {
			return columns
		}
	}
	return nil
}

// choose returns the one column among candidates, or says why there is not exactly one.
func (r role) choose(header []string, asked string, candidates []int) (int, error) {
	field, flag := r.name+"_column", "--"+r.name+"-column"
	switch {
	case len(candidates) == 1:
		return candidates[0], nil
	case len(candidates) > 1:
		var names []string
		for _, column := range candidates {
			names = append(names, header[column])
		}
		return 0, fault.Input(field, "column_ambiguous", "several columns could hold the %s: %s; choose one with %s", r.name, quoted(names), flag)
	case asked != "":
		return 0, fault.Input(field, "column_not_found", "no column is named %.60q, as %s says; the columns are %s", asked, flag, quoted(header))
	}
	return 0, fault.Input(field, "column_missing", "no %s column was found among %s; name it with %s", r.name, quoted(header), flag)
}

func quoted(names []string) string {
	var list []string
	for _, name := range names[:min(len(names), 20)] {
		list = append(list, fmt.Sprintf("%.60q", strings.TrimSpace(name)))
	}
	return strings.Join(list, ", ")
}

const noColumn = -1

// layout is where a table keeps what is imported.
type layout struct{ user, time, event int }

func (o Options) isHeader(cells []string) bool {
	users, times := userRole.fitting(cells, o.UserColumn), timeRole.fitting(cells, o.TimeColumn)
	return users != nil && times != nil && !slices.Equal(users, times)
}

// locate finds the columns. In a table without a header that fits, it explains what is missing.
func (o Options) locate(t *table, dates *dateReader) (l layout, err error) {
	head, err := t.peek(5)
	if err != nil {
		return l, err
	}
	header := t.header
	if header == nil {
		if len(head) == 0 {
			return l, fault.Input("file", "file_empty", "the file is empty")
		}
		// A title has fewer cells than the header under it.
		header = slices.MaxFunc(head, func(a, b row) int { return len(a.cells) - len(b.cells) }).cells
		if len(header) == 1 {
			header = strings.Fields(header[0])
		}
		if first := head[0].cells; o.UserColumn+o.TimeColumn == "" && len(first) == 2 && dates.plausible(first[1]) && !dates.plausible(first[0]) {
			return layout{0, 1, noColumn}, nil
		}
	}
	times := timeRole.fitting(header, o.TimeColumn)
	if dated := slices.DeleteFunc(slices.Clone(times), func(column int) bool {
		return !slices.ContainsFunc(head, func(r row) bool { return r.cell(column) == "" || dates.plausible(r.cell(column)) })
	}); len(dated) > 0 {
		times = dated // a weekday, or a time of day beside a date, does not compete
	}
	if l.user, err = userRole.choose(header, o.UserColumn, userRole.fitting(header, o.UserColumn)); err != nil {
		return l, err
	}
	if l.time, err = timeRole.choose(header, o.TimeColumn, times); err != nil {
		return l, err
	}
	if t.header == nil {
		return l, fault.Input("file", "header_missing", "no header was found that has both a user column and a time column")
	}
	l.event = noColumn
	if events := eventRole.fitting(header, o.EventColumn); o.EventColumn != "none" && (events != nil || o.EventColumn != "") {
		l.event, err = eventRole.choose(header, o.EventColumn, events)
	}
	return l, err
}

func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return strings.TrimSpace(r.cells[column])
}
