package bitset

import "testing"

func TestRoaringAcceptsTheContainers(t *testing.T) {
	c := containers.Get().(*container)
	for _, step := range []int{1, 7, 33, 5000, 1 << 20} {
		var s Set
		members := 0
		for offset := step - 1; offset < payloadWords*64; offset += step {
			s.Add(offset)
			members++
		}
		c.load(s)
		if err := c.bitmap.Validate(); err != nil || c.andCount(c) != members {
			t.Errorf("with %d members: counted %d, %v", members, c.andCount(c), err)
		}
		if arrays := c.bitmap.Stats().ArrayContainers; arrays > 0 && members > 0 {
			t.Errorf("%d members are kept as a slow array", members)
		}
	}
}
