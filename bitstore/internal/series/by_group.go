package series

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"strconv"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// maxCachedSets keeps a report on many events from pushing everything else out of the cache.
const maxCachedSets = 128

var seed = maphash.MakeSeed()

// ByGroup calls count with parts of a shard's sets, each of one group. A group's figures are the sum of its parts' figures,
// each times its sign. It needs a group for each offset of the sets' words; name says what the groups are.
//
// Moving sets into a layout takes several times as long as counting them, so both are cached. The users whose group has
// changed since then are counted apart: out of their old group, and into their new one.
func (r *Reader) ByGroup(
	sh *keyspace.Shard, name string, sets []bitset.Set, groupOf []uint8, groups int, count func(group, sign int, sets []bitset.Set),
) {
	key := fmt.Sprint(sh.Number, ":by:", groups, ":", name)
	known, isKnown := r.cache.Get(key, "")
	var left, joined [][]int
	if isKnown {
		left, joined, isKnown = changes(known.layout.GroupOf, groupOf, groups)
	}
	if !isKnown {
		known = cached{layout: bitset.NewLayout(groupOf, groups), layoutID: codec.NewToken()}
		left = nil
		joined = nil
		r.cache.Put(key, "", known, len(groupOf))
	}
	moved := r.moved(known, sets)
	for g := range groups {
		count(g, 1, known.layout.Of(g, moved))
	}
	for sign, byGroup := range map[int][][]int{-1: left, 1: joined} {
		for g, offsets := range byGroup {
			if offsets != nil {
				count(g, sign, bitset.Only(sets, offsets))
			}
		}
	}
}

// changes lists, for each group, the offsets that have left it and those that have joined it, unless they are many.
func changes(before, now []uint8, groups int) (left, joined [][]int, areFew bool) {
	left = make([][]int, groups)
	joined = make([][]int, groups)
	room := len(now)/100 + 64
	for from := 0; from < len(now) && room >= 0; from += 64 {
		if from < len(before) && bytes.Equal(before[from:from+64], now[from:from+64]) {
			continue
		}
		for offset := from; offset < from+64; offset++ {
			if offset < len(before) && before[offset] == now[offset] {
				continue
			}
			if offset < len(before) {
				left[before[offset]] = append(left[before[offset]], offset)
			}
			joined[now[offset]] = append(joined[now[offset]], offset)
			room--
		}
	}
	return left, joined, room >= 0
}

// moved knows a set by its content, as many are made anew for each report.
func (r *Reader) moved(known cached, sets []bitset.Set) []bitset.Set {
	moved, keys := make([]bitset.Set, len(sets)), make([]string, len(sets))
	var missing []bitset.Set
	for i, s := range sets {
		s = s.Part(0, len(known.layout.GroupOf)/64)
		keys[i] = known.layoutID + strconv.FormatUint(hashOf(s), 36)
		if found, isFound := r.cache.Get(keys[i], ""); isFound {
			moved[i] = found.moved
		} else {
			missing = append(missing, s)
		}
	}
	made := known.layout.Move(missing)
	for i := range moved {
		if moved[i] != nil {
			continue
		}
		moved[i] = made[0]
		made = made[1:]
		if len(sets) <= maxCachedSets {
			r.cache.Put(keys[i], "", cached{moved: moved[i]}, 200+8*len(moved[i]))
		}
	}
	return moved
}

func hashOf(s bitset.Set) uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	for s = s.Trimmed(); len(s) >= 128; s = s[128:] {
		maphash.WriteComparable(&h, [128]uint64(s))
	}
	_, _ = h.Write(s.Bytes()) // it never fails
	return h.Sum64()
}
