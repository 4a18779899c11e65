package ranking

import (
	"reflect"
	"testing"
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
