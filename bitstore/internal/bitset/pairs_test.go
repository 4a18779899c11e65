package bitset

import (
	"slices"
	"testing"
)

func TestRoaringAcceptsTheContainers(t *testing.T) {
	c := containers.Get().(*container)
	for _, step := range []int{1, 7, 33, 5000, 1 << 20} {
		var s Set
		members := 0
		for offset := step - 1; offset < payloadWords*64; offset += step {
			s.Add(offset)
			members++
		}
		c.load(s, false)
		if err := c.bitmap.Validate(); err != nil || c.andCount(c) != members {
			t.Errorf("with %d members: counted %d, %v", members, c.andCount(c), err)
		}
		if arrays := c.bitmap.Stats().ArrayContainers; arrays > 0 && members > 0 {
			t.Errorf("%d members are kept as a slow array", members)
		}
	}
}

// The multiples of two numbers meet at the multiples of their product.
func TestDenseSetsAreCountedInPlace(t *testing.T) {
	const size = 5 * containerWords * 64 / 2
	var twos, threes, early Set
	for offset := range size {
		if offset%2 == 0 {
			twos.Add(offset)
		}
		if offset%3 == 0 {
			threes.Add(offset)
		}
	}
	early = make(Set, len(twos))
	copy(early, twos[:20]) // dense only where the sample is taken
	sets, got := []Set{twos, threes, early}, make([]int, 3)
	AndCounts(sets, []Pair{{0, 1, 0}, {0, 0, 1}, {2, 1, 2}}, got)
	if want := []int{(size + 5) / 6, size / 2, (20*64 + 5) / 6}; !slices.Equal(got, want) || !allDense(sets, 0) {
		t.Errorf("got %v, want %v", got, want)
	}
}
