package bitset

// Tally holds, by offset, in how many sets each user was.
type Tally []uint16

// Add counts one more set.
func (t *Tally) Add(s Set) {
	if missing := len(s)*64 - len(*t); missing > 0 {
		*t = append(*t, make(Tally, missing)...)
	}
	for offset := range s.All() {
		(*t)[offset]++
	}
}
