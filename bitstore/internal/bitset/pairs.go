package bitset

import (
	"math"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"
)

const (
	containerWords = 1024
	// Roaring's vector code takes a whole container in the time that [AndCount] takes for this many words.
	breakEvenWords = 300
)

// container is a roaring bitmap of one container that stays dense. Roaring picks the kind by what a container
// holds when it is made, and below 6.25% picks arrays, which are far slower. So this one is made full, and its
// words are replaced afterwards. That leaves the stored count wrong, which AndCardinality does not read.
type container struct {
	words  Set
	bitmap *roaring.Bitmap
}

var containers = sync.Pool{New: func() any {
	words := slices.Repeat(Set{math.MaxUint64}, containerWords)
	return &container{words, roaring.FromDense(words, false)}
}}

// Pair names two sets by their positions, and the position for the size of their intersection.
type Pair struct{ A, B, Into int }

// AndCounts adds the size of each pair's intersection to counts. It goes through all the sets one container
// at a time, so that what it works on stays in the CPU's cache.
func AndCounts(sets []Set, pairs []Pair, counts []int) {
	dense, longest := make([]*container, len(sets)), 0
	for _, s := range sets {
		longest = max(longest, len(s))
	}
	for from := 0; from < longest; from += containerWords {
		part := func(i int) Set { return sets[i][min(from, len(sets[i])):min(from+containerWords, len(sets[i]))] }
		for i := range sets {
			if len(part(i)) >= breakEvenWords {
				dense[i] = containers.Get().(*container)
				clear(dense[i].words[copy(dense[i].words, part(i)):])
			}
		}
		last, count := Pair{A: -1}, 0
		for _, p := range pairs {
			switch a, b := dense[p.A], dense[p.B]; {
			case p.A == last.A && p.B == last.B: // as a cohort's size and its period 0 often are
			case a != nil && b != nil:
				count = int(a.bitmap.AndCardinality(b.bitmap))
			default:
				count = AndCount(part(p.A), part(p.B))
			}
			counts[p.Into] += count
			last = p
		}
		for i, c := range dense {
			if dense[i] = nil; c != nil {
				containers.Put(c)
			}
		}
	}
}
