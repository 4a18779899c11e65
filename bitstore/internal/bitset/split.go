package bitset

import (
	"math/bits"
	"slices"
)

// batch is how many sets are moved at once: a user's bits of all of them fit in one number.
const batch = 32

// Words returns the length of the longest set.
func Words(sets []Set) (words int) {
	for _, s := range sets {
		words = max(words, len(s))
	}
	return words
}

// Layout gives users new offsets, so that each group's are together. A group's sets are then only as long as the group is
// large, and counting all groups takes as long as counting the whole.
type Layout struct {
	GroupOf []uint8 // by offset, for whole words
	starts  []int   // the word at which each group starts, and the end
}

// NewLayout keeps groupOf.
func NewLayout(groupOf []uint8, groups int) *Layout {
	var sizes [256]int
	for _, g := range groupOf {
		sizes[g]++
	}
	l := &Layout{groupOf, make([]int, groups+1)}
	for g := range groups {
		l.starts[g+1] = l.starts[g] + (sizes[g]+63)/64
	}
	return l
}

// Move returns sets with the layout's offsets. They must have no user that it lacks.
func (l *Layout) Move(sets []Set) []Set {
	if len(sets) == 0 {
		return nil
	}
	var next [256]uint32
	for g, start := range l.starts {
		next[g] = uint32(start * 64)
	}
	places := make([]uint32, len(l.GroupOf)) // where each bit of a set's words goes
	for offset, g := range l.GroupOf {
		places[offset^7] = next[g]
		next[g]++
	}
	return move(sets, places, l.starts[len(l.starts)-1])
}

// Of returns a group's parts of sets that have been moved. They can be combined only with each other.
func (l *Layout) Of(group int, moved []Set) []Set {
	parts := make([]Set, len(moved))
	for i, s := range moved {
		parts[i] = s[l.starts[group]:l.starts[group+1]:l.starts[group+1]]
	}
	return parts
}

// Only returns the parts of sets that some users have, who get the offsets from 0 on.
func Only(sets []Set, offsets []int) []Set {
	parts := make([]Set, len(sets))
	for i, s := range sets {
		for to, from := range offsets {
			if s.Has(from) {
				parts[i].Add(to)
			}
		}
	}
	return parts
}

// move returns sets of so many words, in which each bit is at its place. It takes the largest sets in batches,
// and moves the members of the others one by one.
func move(sets []Set, places []uint32, words int) []Set {
	const membersWorthABatch = 3 // for each offset
	moved := make([]Set, len(sets))
	order := make([]int, len(sets))
	sizes := make([]int, len(sets))
	for i, s := range sets {
		moved[i] = make(Set, words)
		order[i] = i
		sizes[i] = s.Count()
	}
	slices.SortFunc(order, func(a, b int) int { return sizes[b] - sizes[a] })
	var byUser []uint32
	for chunk := range slices.Chunk(order, batch) {
		var from, to []Set
		members := 0
		for _, i := range chunk {
			from = append(from, sets[i])
			to = append(to, moved[i])
			members += sizes[i]
		}
		if members < membersWorthABatch*len(places) {
			moveMembers(from, to, places)
			continue
		}
		byUser = slices.Grow(byUser[:0], words*64)[:words*64]
		scatter(from, places, byUser)
		collect(byUser, to)
	}
	return moved
}

func moveMembers(from, to []Set, places []uint32) {
	for i, s := range from {
		for word, w := range s {
			for into := to[i]; w != 0; w &= w - 1 {
				place := places[word*64+bits.TrailingZeros64(w)]
				into[place/64] |= 1 << (place % 64)
			}
		}
	}
}

// scatter gives each user a number with their bit of each set, at their place.
func scatter(sets []Set, places, byUser []uint32) {
	for word := range len(places) / 64 {
		var block [batch]uint64
		for i, s := range sets {
			if word < len(s) {
				block[i] = s[word]
			}
		}
		transpose(&block)
		to := (*[64]uint32)(places[word*64:])
		for i, pair := range &block {
			byUser[to[i]] = uint32(pair)
			byUser[to[i+batch]] = uint32(pair >> batch)
		}
	}
}

// collect turns the users' numbers into sets again.
func collect(byUser []uint32, sets []Set) {
	for word := range len(byUser) / 64 {
		var block [batch]uint64
		from := (*[64]uint32)(byUser[word*64:])
		for i := range &block {
			block[i] = uint64(from[i]) | uint64(from[i+batch])<<batch
		}
		transpose(&block)
		for i, s := range sets {
			s[word] = block[i]
		}
	}
}

// transpose mirrors two squares of 32 × 32 bits, which are the low and the high halves of the words.
// It exchanges ever smaller corners, as in Hacker's Delight, and keeps several rows in registers.
func transpose(b *[batch]uint64) {
	for i := range 8 {
		p, q := b[i], b[i+8]
		r, s := b[i+16], b[i+24]
		p, r = exchange(p, r, 16, 0x0000ffff0000ffff)
		q, s = exchange(q, s, 16, 0x0000ffff0000ffff)
		b[i], b[i+8] = exchange(p, q, 8, 0x00ff00ff00ff00ff)
		b[i+16], b[i+24] = exchange(r, s, 8, 0x00ff00ff00ff00ff)
	}
	for at := 0; at < batch; at += 8 {
		rows := (*[8]uint64)(b[at:])
		for i := range 4 {
			rows[i], rows[i+4] = exchange(rows[i], rows[i+4], 4, 0x0f0f0f0f0f0f0f0f)
		}
	}
	for at := 0; at < batch; at += 4 {
		rows := (*[4]uint64)(b[at:])
		p, r := exchange(rows[0], rows[2], 2, 0x3333333333333333)
		q, s := exchange(rows[1], rows[3], 2, 0x3333333333333333)
		rows[0], rows[1] = exchange(p, q, 1, 0x5555555555555555)
		rows[2], rows[3] = exchange(r, s, 1, 0x5555555555555555)
	}
}

func exchange(a, b uint64, shift uint, mask uint64) (uint64, uint64) {
	different := (a>>shift ^ b) & mask
	return a ^ different<<shift, b ^ different
}
