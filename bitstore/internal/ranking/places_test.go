package ranking

import "testing"

func FuzzEntriesOfTheLog(f *testing.F) {
	f.Add("0 0 0 10020460 10000000 10000672 7 Jane Doe")
	f.Fuzz(func(t *testing.T, entry string) {
		m, ok := parseMove(entry)
		if !ok {
			return
		}
		again, ok := parseMove(string(m.encode()))
		if !ok || again.user != m.user || again.offset != m.offset || string(again.encode()) != string(m.encode()) {
			t.Errorf("%q was read as %+v, and came back as %+v", entry, m, again)
		}
	})
}
