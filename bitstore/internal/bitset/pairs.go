package bitset

import (
	"math"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"
)

const (
	containerWords = 1024
	// Roaring keeps a container of up to 4,096 members as an array, which is far slower to intersect than a bitmap.
	// So each container has that many members as ballast, which every count then leaves out.
	ballastWords = 64
	payloadWords = containerWords - ballastWords
	// Roaring's vector code takes a whole container in the time that [AndCount] takes for this many words.
	breakEvenWords = 300
)

// container is a part of a set as a roaring bitmap, for that library's vector code.
type container struct {
	words  Set
	bitmap *roaring.Bitmap
}

var containers = sync.Pool{New: func() any {
	return &container{slices.Repeat(Set{math.MaxUint64}, containerWords), roaring.New()}
}}

func (c *container) load(part Set) {
	c.bitmap.Clear() // the words must not change while the bitmap has them
	clear(c.words[copy(c.words, part):payloadWords])
	c.bitmap.FromDense(c.words, false)
}

func (c *container) andCount(other *container) int {
	if c == other {
		return int(c.bitmap.GetCardinality()) - ballastWords*64
	}
	return int(c.bitmap.AndCardinality(other.bitmap)) - ballastWords*64
}

// Pair names two sets by their positions, and the position for the size of their intersection.
type Pair struct{ A, B, Into int }

// AndCounts adds the size of each pair's intersection to counts. It goes through all the sets one container
// at a time, so that what it works on stays in the CPU's cache.
func AndCounts(sets []Set, pairs []Pair, counts []int) {
	loaded, longest := make([]*container, len(sets)), 0
	for _, s := range sets {
		longest = max(longest, len(s))
	}
	for from := 0; from < longest; from += payloadWords {
		part := func(i int) Set { return sets[i][min(from, len(sets[i])):min(from+payloadWords, len(sets[i]))] }
		for i := range sets {
			if len(part(i)) >= breakEvenWords {
				loaded[i] = containers.Get().(*container)
				loaded[i].load(part(i))
			}
		}
		last, count := Pair{A: -1}, 0
		for _, p := range pairs {
			switch a, b := loaded[p.A], loaded[p.B]; {
			case p.A == last.A && p.B == last.B: // as a cohort's size and its period 0 often are
			case a != nil && b != nil:
				count = a.andCount(b)
			default:
				count = AndCount(part(p.A), part(p.B))
			}
			counts[p.Into] += count
			last = p
		}
		for i, c := range loaded {
			if loaded[i] = nil; c != nil {
				containers.Put(c)
			}
		}
	}
}
