package bitset_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

func TestALayoutKeepsEveryUserTogether(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const users, groups = 1000, 5
	sets, groupOf := make([]bitset.Set, 70), make([]uint8, 1024)
	// A user is known by the sets that they are in.
	want := make([][]string, groups)
	for offset := range users {
		groupOf[offset] = uint8(random.IntN(groups - 1))
		var memberships []int
		for i := range sets {
			if offset < users-10*i && random.IntN(3+i*i/20) == 0 {
				sets[i].Add(offset)
				memberships = append(memberships, i)
			}
		}
		if memberships != nil {
			want[groupOf[offset]] = append(want[groupOf[offset]], fmt.Sprint(memberships))
		}
	}
	layout := bitset.NewLayout(groupOf, groups)
	for g := range groups {
		part := layout.Of(g, layout.Move(sets))
		var got []string
		for offset := range bitset.Union(part).All() {
			var memberships []int
			for i, s := range part {
				if s.Has(offset) {
					memberships = append(memberships, i)
				}
			}
			got = append(got, fmt.Sprint(memberships))
		}
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want[g]))) {
			t.Errorf("group %d has other users", g)
		}
	}
}
