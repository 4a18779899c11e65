package importer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/internal/importer"
	"github.com/punchcard-app/punchcard/internal/sheet"
)

// lines turns " / " into the ends of lines.
func lines(text string) string { return strings.ReplaceAll(text, " / ", "\n") + "\n" }

func TestExportsOfOtherPrograms(t *testing.T) {
	const (
		taobao   = "11,501,9,pv,1767600000 / 12,502,9,pv,1767600000 / 13,503,9,buy,1767686400"
		mixpanel = `{"event":"Open","properties":{"time":1767600000,"distinct_id":"u1","$user_id":"x","$insert_id":"y",` +
			`"mp_processing_time_ms":1767700000000}}`
		three = "11 2026-01-05, 12 2026-01-05, 13 2026-01-06"
	)
	store := newStore(t, "UTC")
	for _, c := range []struct {
		content string
		options options
		want    string
	}{
		{taobao, options{UserColumn: "1", TimeColumn: "5"}, three},
		{taobao, options{UserColumn: "1", TimeColumn: "5", NoHeader: true}, three},
		{"who,item,kind,what,at / " + taobao, options{UserColumn: "1", TimeColumn: "5"}, three},
		{"user,item,kind,what,at / " + taobao, options{TimeColumn: "5"}, three},
		{taobao, options{UserColumn: "1", TimeColumn: "5", EventColumn: "4"}, "11 2026-01-05 pv, 12 2026-01-05 pv, 13 2026-01-06 buy"},
		{"2026-01-05 10:00 7 / 2026-01-06 10:00 8", options{UserColumn: "2", TimeColumn: "1"}, "7 2026-01-05, 8 2026-01-06"},
		{"12345,2026-01-05 / 1767600000000000000,2026-01-06", options{}, "12345 2026-01-05, 1767600000000000000 2026-01-06"},
		{"Exported on,2026-01-07 / user,date / a,2026-01-05", options{}, "a 2026-01-05"},
		{"Id,StudentId,Date / 1,3,2026-01-05", options{UserColumn: "StudentId"}, "3 2026-01-05"},
		{"11,2026-01-05,ok / 12,2026-01-06,came late", options{UserColumn: "1", TimeColumn: "2"}, "11 2026-01-05, 12 2026-01-06"},
		{"Attendance for January / who,on / 7,2026-01-05", options{UserColumn: "1", TimeColumn: "2"}, "7 2026-01-05"},
		{"0,1 / 7,2026-01-05", options{UserColumn: "0", TimeColumn: "1"}, "7 2026-01-05"},
		{"11\t2026-01-05\ta,b,c,d", options{UserColumn: "1", TimeColumn: "2"}, "11 2026-01-05"},
		{"Printed,2026-01-07 / January check-ins,2026-01-07 /  / user,date / a,2026-01-05", options{}, "a 2026-01-05"},
		{"┌──┬──┐ / │ user │ day │ / ├──┼──┤ / │ a │ 2026-01-05 │ / └──┴──┘", options{}, "a 2026-01-05"},
		{"id;date / --;---- / 7,0;2026. 1. 5. (월) / Completion time: 2026-01-07T10:00:00", options{}, "7 2026-01-05"},
		{`{"user_id":1,"ts":1767600000,"event":{"name":"buy"}}`, options{}, "1 2026-01-05 buy"},
		{`{"data":{"user_id":1,"ts":1767600000,"event":"buy"}}`, options{}, "1 2026-01-05 buy"},
		{"employee_id,date / 3,2026-01-05", options{}, "3 2026-01-05"},
		{"id,is_paid,date / 3,1,2026-01-05", options{}, "3 2026-01-05"},
		{"user,date / 7,2026-01-05 / 7.0,2026-01-06 / 7.5,2026-01-06 / Nan,2026-01-06", options{},
			"7 2026-01-05, 7 2026-01-06, 7.5 2026-01-06, Nan 2026-01-06"},
		{"user,date / 7,2026-01-05 / 7.0,2026-01-06 / NULL,2026-01-06", options{ExactIDs: true},
			"7 2026-01-05, 7.0 2026-01-06, NULL 2026-01-06"},
		{"event_name,event_timestamp,user_pseudo_id / open,1767600000000000000,a / open,1767686400000000,a", options{},
			"a 2026-01-05 open, a 2026-01-06 open"},
		{mixpanel, options{}, "x 2026-01-05 Open"},
		{mixpanel, options{UserColumn: "properties.$insert_id"}, "y 2026-01-05 Open"},
		{`{"userId":"a","timestamp":"2026-01-05","properties":{"user_id":"b","date":"2026-01-06","event":"c"}}`, options{}, "a 2026-01-05"},
		{`{"actor":{"user_id":7},"meta":{"ts":1767600000}}`, options{}, "7 2026-01-05"},
		{`{"ids":["a","b"],"day":"2026-01-05"}`, options{UserColumn: "ids.1"}, "b 2026-01-05"},
		{"# exported / " + mixpanel, options{SkipBadRows: true}, "x 2026-01-05 Open"},
		{" user_id | day / ---------+---- /  a | 2026-01-05 /  b | 2026-01-06 / (2 rows) / ", options{}, "a 2026-01-05, b 2026-01-06"},
		{"user date / a 2026-01-05 /  / (1 row affected)", options{}, "a 2026-01-05"},
		{"+---+---+ / | user | day | / +---+---+ / | a | 2026-01-05 | / +---+---+ / 1 row in set (0.00 sec)", options{}, "a 2026-01-05"},
	} {
		if got := read(t, store, lines(c.content), c.options); got != c.want {
			t.Errorf("%s with %+v:\ngot  %s\nwant %s", c.content, c.options, got, c.want)
		}
	}
}

func TestNothingIsMisreadInSilence(t *testing.T) {
	const taobao = "11,501,9,pv,1767600000 / 12,502,9,pv,1767600000"
	type refusal struct {
		content  string
		options  options
		mentions string
	}
	refusals := []refusal{
		{taobao, options{}, "the file has no header"},
		{taobao, options{UserColumn: "11", TimeColumn: "1767600000"}, "takes a position from 1 to 5"},
		{"a,x,2026-01-05 / b,x,2026-01-06", options{UserColumn: "a", TimeColumn: "2026-01-05"}, "the file has no header"},
		{"7,x,soon / 8,x,2026-01-06", options{UserColumn: "1", TimeColumn: "3"}, `line 1: "soon" is not a date`},
		{"user,date / a,2026-01-05", options{NoHeader: true, UserColumn: "1", TimeColumn: "2"}, `line 1: "date" is not a date`},
		{"a,2026-01-05 / Doe,Jane,2026-01-05", options{UserColumn: "1", TimeColumn: "2"}, "line 2"},
		{"a,2026-01-05", options{UserColumn: "2", TimeColumn: "2"}, "a column each"},
		{"a,2026-01-05 / user,date / b,2026-01-05", options{}, "line 1: it looks like a row of data"},
		{"a 2026-01-05 / user date / b 2026-01-05", options{}, "line 1: it looks like a row of data"},
		{"alice,unknown / bob,2026-01-06", options{UserColumn: "1", TimeColumn: "2"}, "if this line is the header"},
		{"a,2026-01-05 / b,absent / c,2026-01-06", options{UserColumn: "1", TimeColumn: "2"}, "1 of 3 rows are bad"},
		{"report@x.com,2026-01-05 / #1001,2026-01-05 / halliday,2026-01-05 / user,date / b,2026-01-05", options{}, "3 of 4 rows are bad"},
		{"id,user_email,date / 1,a,2026-01-05", options{}, `"id", "user_email"; choose one`},
		{`{"user":{"id":5,"created_at":"2020-01-01"},"meta":{"ts":1767600000}}`, options{}, `"meta.ts", "user.created_at"; choose one`},
		{`{"actor":"amy","repo":{"id":3},"ts":1767600000}`, options{}, "no user column"},
		{"Id,StudentId,Date / 1,3,2026-01-05", options{}, `"Id", "StudentId"; choose one`},
		{"id,employee_id,date / 1,3,2026-01-05", options{}, `"id", "employee_id"; choose one`},
		{"employee_id,login,date / 3,09:00,2026-01-05", options{}, `"employee_id", "login"; choose one`},
		{`{"id":1,"created_at":"2026-01-05","actor":{"login":"amy"}}`, options{}, `"id", "actor.login"; choose one`},
		{"Jane Doe,2026-01-05 /  / user,date / Wei Li,2026-01-05", options{}, "line 1: it looks like a row of data"},
		{"id,anonymous_id,date / 1,3,2026-01-05", options{}, `"id", "anonymous_id"; choose one`},
		{`{"id":1,"created_at":"2026-01-05","actor":{"id":3}}`, options{}, `"id", "actor.id"; choose one`},
		{"user,date / 9007199254740993.0,2026-01-05", options{}, "digits were lost"},
		{"user,date,event / a,2026-01-05,NULL", options{}, `the event "NULL" stands for a missing value`},
		{"user,date / a,2026-01-05 or so", options{}, "text after the date"},
		{"user,date / a\x00,2026-01-05 / b,2026-01-05", options{}, "line 2: it has a NUL byte"},
		{"u\x00s\x00e\x00r\x00", options{}, "--encoding utf-16le"},
		{`# user, date / {"user":"a","date":"2026-01-05"}`, options{}, "line 1: it is a comment"},
		{"PAR1\x15\x04\x15\xe0\x01", options{}, "cannot be read as Parquet"},
		{"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", options{}, "an old .xls"},
		{"\x09\x08\x10\x00\x00\x06", options{}, "an old .xls"},
		{"<html><table><tr><td>user", options{}, "HTML or XML"},
	}
	for _, word := range []string{"NULL", `\N`, "nan", "None", "NA", "(not set)", "#N/A"} {
		refusals = append(refusals, refusal{"user,date / " + word + ",2026-01-05", options{}, "stands for a missing value"})
	}
	store := newStore(t, "UTC")
	for _, c := range refusals {
		if got := read(t, store, lines(c.content), c.options); !strings.HasPrefix(got, "refused: ") || !strings.Contains(got, c.mentions) {
			t.Errorf("%q with %+v: want a refusal that says %s\ngot %s", c.content, c.options, c.mentions, got)
		}
	}
}

func fileOf(content string) importer.File {
	return importer.File{Content: strings.NewReader(content), Size: int64(len(content)), MaxUnpacked: 4 << 30}
}

func TestAUserDayCountsOnceHoweverManyEventsItHas(t *testing.T) {
	file := fileOf(lines("user,date,event / a,2026-01-05,x / a,2026-01-05,y / a,2026-01-05,z"))
	if s := must(importer.Read(t.Context(), newStore(t, "UTC"), file, importer.Options{})).Summary(); s.ActiveDays != 1 || s.UserDays != 3 {
		t.Errorf("got %+v", s)
	}
}

func TestOurOwnExportsReadBackToTheSameUsers(t *testing.T) {
	users := []string{"email", "7.0", "7", "NULL", "'NULL", "user", "(2 rows)", "|||", "-7.0", "#N/A"}
	var list strings.Builder
	w := sheet.NewWriter(&list)
	must(0, w.Row("user"))
	store := newStore(t, "UTC")
	for _, user := range users {
		must(0, w.Row(user))
		var days strings.Builder
		must(0, sheet.WriteDays(&days, func(visit func(string, civil.Day) error) error { return visit(user, store.Today()) }))
		for _, o := range []options{{}, {ExactIDs: true}} {
			if got := read(t, store, days.String(), o); got != user+" 2026-12-25" {
				t.Errorf("%q came back as %s", user, got)
			}
		}
	}
	must(0, w.Flush())
	if got, err := importer.ReadUsers(fileOf(list.String())); !slices.Equal(got, users) {
		t.Errorf("the list came back as %q, %v", got, err)
	}
}

func TestListsOfUsers(t *testing.T) {
	for content, want := range map[string]string{
		"Winners of May / user / 7.0 / Jane Doe / (2 rows)": "[7 Jane Doe]",
		"alice / email / bob":                               "line 1 could be an ID",
		"7 / NULL":                                          "line 2: the ID \"NULL\" stands for a missing value",
		"id,student_id / 1,3":                               "exactly one user column",
		strings.Repeat("a", 2000):                           "too long for an ID",
	} {
		if users, err := importer.ReadUsers(fileOf(lines(content))); !strings.Contains(fmt.Sprint(users, err), want) {
			t.Errorf("%.60s: got %q, %v", content, users, err)
		}
	}
}
