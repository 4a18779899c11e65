package series

import (
	"slices"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

func FuzzPacks(f *testing.F) {
	f.Add([]byte{0, 0, 0, 1, 1, 2, 0, 1, 5}, uint16(900))
	f.Fuzz(func(t *testing.T, b []byte, gap uint16) {
		var users bitset.Set
		for i, step := range b {
			users.Add(i*int(gap%1000) + int(step))
		}
		back, err := parsePack((&pack{7: packDay(users)}).encode())
		if err != nil {
			t.Fatal(err)
		}
		if got, err := back[7].unpack(); err != nil || !slices.Equal(slices.Collect(got.All()), slices.Collect(users.All())) {
			t.Errorf("%d users came back as %d (%v)", users.Count(), got.Count(), err)
		}
		if damaged, err := parsePack(b); err == nil { // any bytes are read or refused
			for _, day := range damaged {
				if day.blocks > 0 { // a day without blocks is a packed set, which has its own test
					_, _ = day.unpack()
				}
			}
		}
	})
}
