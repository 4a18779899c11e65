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

// CountUp counts one more time for those who are in both a and b. The sets of atLeast have those who were
// counted at least once, twice and so on, and are as long as a.
func CountUp(atLeast []Set, a, b Set) {
	for word := range min(len(a), len(b)) {
		for n, more := 0, a[word]&b[word]; more != 0 && n < len(atLeast); n++ {
			before := atLeast[n][word]
			atLeast[n][word] = before | more
			more &= before
		}
	}
}
