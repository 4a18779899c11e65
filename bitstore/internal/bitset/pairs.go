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
	// So each container gets that many extra members, which every count then leaves out.
	extraWords   = 64
	payloadWords = containerWords - extraWords
	// Roaring's vector code takes a whole container in the time that [AndCount] takes for this many words.
	breakEvenWords = 300
)

// container is a part of a set as a roaring bitmap, for that library's vector code.
type container struct {
	words  Set
	bitmap *roaring.Bitmap
	extra  int // members
}

var containers = sync.Pool{New: func() any {
	return &container{words: slices.Repeat(Set{math.MaxUint64}, containerWords), bitmap: roaring.New()}
}}

// load copies a part, unless it is dense enough to be used in place.
func (c *container) load(part Set, inPlace bool) {
	c.bitmap.Clear() // the words must not change while the bitmap has them
	if inPlace {
		c.bitmap.FromDense(part, false)
		c.extra = 0
		return
	}
	c.extra = extraWords * 64
	clear(c.words[copy(c.words, part):payloadWords])
	c.bitmap.FromDense(c.words, false)
}

func (c *container) andCount(other *container) int {
	if c == other {
		return int(c.bitmap.GetCardinality()) - c.extra
	}
	return int(c.bitmap.AndCardinality(other.bitmap)) - c.extra
}

// allDense guesses from a sample whether every set fills a container from a word on, and needs no extra members.
// A wrong guess only costs time.
func allDense(sets []Set, from int) bool {
	const sampleWords, leastMembers = 16, 16 * 64 / 10
	return !slices.ContainsFunc(sets, func(s Set) bool {
		return len(s) >= from+breakEvenWords && (len(s) < from+containerWords || s[from:from+sampleWords].Count() < leastMembers)
	})
}

// QuickLength rounds a number of words down to one that [AndCounts] counts without a slow rest.
func QuickLength(words int) int {
	return max(words/payloadWords*payloadWords, min(words, payloadWords))
}

// Pair names two sets by their positions, and the position for the size of their intersection.
type Pair struct{ A, B, Into int }

// AndCounts adds the size of each pair's intersection to counts. It goes through all the sets one container
// at a time, so that what it works on stays in the CPU's cache.
func AndCounts(sets []Set, pairs []Pair, counts []int) {
	loaded, longest := make([]*container, len(sets)), Words(sets)
	for from, width := 0, 0; from < longest; from += width {
		inPlace := allDense(sets, from)
		width = payloadWords
		if inPlace {
			width = containerWords
		}
		part := func(i int) Set { return sets[i].Part(from, from+width) }
		for i := range sets {
			if len(part(i)) >= breakEvenWords {
				loaded[i] = containers.Get().(*container)
				loaded[i].load(part(i), inPlace)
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
			if c != nil {
				containers.Put(c)
				loaded[i] = nil
			}
		}
	}
}
