package bitset

// batch is how many sets are moved at once: a user's bits of all of them fit in one number.
const batch = 32

// Words returns the length of the longest set.
func Words(sets []Set) (words int) {
	for _, s := range sets {
		words = max(words, len(s))
	}
	return words
}

// Split returns each group's part of sets. It needs a group for each offset of their [Words].
//
// Users get new offsets, so that a group's sets are only as long as the group is large. Counting all groups then
// takes as long as counting the whole. The parts of one group can be combined only with each other.
func Split(sets []Set, groupOf []uint8, groups int) [][]Set {
	words := Words(sets)
	places, starts := placesByGroup(groupOf[:words*64], groups)
	byUser, moved := make([]uint32, starts[groups]*64), make([]Set, len(sets))
	for from := 0; from < len(sets); from += batch {
		to := min(from+batch, len(sets))
		scatter(sets[from:to], places, byUser)
		collect(byUser, moved[from:to])
	}
	parts := make([][]Set, groups)
	for g := range parts {
		parts[g] = make([]Set, len(sets))
		for i, s := range moved {
			parts[g][i] = s[starts[g]:starts[g+1]:starts[g+1]]
		}
	}
	return parts
}

// placesByGroup returns where each bit of a set's words goes, and the word at which each group starts.
func placesByGroup(groupOf []uint8, groups int) (places []uint32, starts []int) {
	var sizes, next [256]uint32
	for _, g := range groupOf {
		sizes[g]++
	}
	starts = make([]int, groups+1)
	for g := range groups {
		next[g], starts[g+1] = uint32(starts[g]*64), starts[g]+int(sizes[g]+63)/64
	}
	places = make([]uint32, len(groupOf))
	for offset, g := range groupOf {
		places[offset^7] = next[g]
		next[g]++
	}
	return places, starts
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
			byUser[to[i]], byUser[to[i+batch]] = uint32(pair), uint32(pair>>batch)
		}
	}
}

// collect turns the users' numbers into sets again.
func collect(byUser []uint32, sets []Set) {
	for i := range sets {
		sets[i] = make(Set, len(byUser)/64)
	}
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
		p, q, r, s := b[i], b[i+8], b[i+16], b[i+24]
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
