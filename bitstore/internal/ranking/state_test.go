package ranking

import (
	"reflect"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

func FuzzSummaries(f *testing.F) {
	leaders := &table{[]int32{0, 2, 1}, []Leader{{"ada", 2}, {"张三", 1}}}
	f.Add(string((&state{version: "12345678", from: 20_000, tables: map[Group]*table{{longest, 0}: leaders}}).encode()))
	f.Fuzz(func(t *testing.T, summary string) {
		parseChange(summary)
		if s := parseState(summary); s != nil && !reflect.DeepEqual(parseState(string(s.encode())), s) {
			t.Errorf("%+v changes when it is written and read again", s)
		}
	})
}

// firstDayOf is the log's entry for a user's first check-in, on day 20,000.
func firstDayOf(user string) string {
	before, after := make([]byte, member.StandingSize), make([]byte, member.StandingSize)
	copy(after, []byte{20_000 >> 8, 20_000 & 0xff, 0, 1, 0, 1}) // last, run, longest
	return string(before) + string(after) + "0 " + user
}

func TestOverlappingEntriesMustContinueTheState(t *testing.T) {
	ada, bob, eve := firstDayOf("ada"), firstDayOf("bob"), firstDayOf("eve")
	known := (&state{tables: map[Group]*table{}}).afterOverlapping([]string{ada}, 10)
	next := known.afterOverlapping([]string{ada, bob}, 10)
	if got := next.tables[Group{longest, 0}].leaders; next.entries != 2 || !reflect.DeepEqual(got, []Leader{{"ada", 1}, {"bob", 1}}) {
		t.Errorf("after %d entries the leaders are %v", next.entries, got)
	}
	for _, afterAFailover := range [][]string{nil, {eve}, {eve, bob}} {
		if got := known.afterOverlapping(afterAFailover, 10); got != nil {
			t.Errorf("%q gave %+v", afterAFailover, got)
		}
	}
}
