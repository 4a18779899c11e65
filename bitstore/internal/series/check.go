package series

import (
	"context"
	"maps"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

var (
	findUnindexedScript = Lua.Script("find_unindexed")
	reindexScript       = Lua.Script("reindex")
)

// FoundKeys is the series of one shard and their bitmaps and packs, as found by their keys and not by their indexes.
type FoundKeys map[Name][]keyspace.Key

// Owns reports whether a key is of a series.
func Owns(key keyspace.Key) bool { return slices.Contains(Kinds, key.Kind) }

// Add notes a key that [Owns] accepts.
func (s *FoundKeys) Add(key keyspace.Key) {
	if *s == nil {
		*s = FoundKeys{}
	}
	if key.Kind == bitsKey || key.Kind == packKey {
		name, _ := parseDaySuffix(key.Suffix)
		(*s)[name] = append((*s)[name], key)
	} else if _, seen := (*s)[Name(key.Suffix)]; !seen {
		(*s)[Name(key.Suffix)] = nil
	}
}

// CheckIndex compares a series' index with the keys that were found, and with those that it names.
func (n Name) CheckIndex(ctx context.Context, sh *keyspace.Shard, found []keyspace.Key, c keyspace.Checker) error {
	ix, fields := &index{name: n, sh: sh}, map[string]string{}
	if err := load(ctx, ix); err != nil {
		return err
	}
	for _, key := range found {
		if _, day := parseDaySuffix(key.Suffix); key.Kind == packKey {
			fields[key.Name] = packField(day)
		} else {
			fields[key.Name] = openField(day)
		}
	}
	for day := range ix.open {
		fields[n.bits(sh, day)] = openField(day)
	}
	for start := range ix.packs {
		fields[n.pack(sh, start)] = packField(start)
	}
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(fields)), keysPerRemoval) {
		var args []any
		for _, key := range keys {
			args = append(args, fields[key])
		}
		results, err := sh.DB.Run(ctx, findUnindexedScript, append([]string{n.index(sh)}, keys...), args...).Int64Slice()
		if err != nil {
			return err
		}
		var wrong []int
		for i, result := range results {
			if problem := []string{"", "is not in its index", "is in its index, and is missing"}[result]; problem != "" {
				c.Note("the key %q %s", keys[i], problem)
				wrong = append(wrong, i)
			}
		}
		if !c.Repair {
			continue
		}
		for _, i := range wrong {
			if err := sh.DB.Run(ctx, reindexScript, []string{n.index(sh), keys[i]}, args[i], codec.NewToken()).Err(); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckDays compares the counts of packed days, and the first days, with the days themselves. Those before floor may
// have expired. It returns everyone who has any day.
func (n Name) CheckDays(ctx context.Context, sh *keyspace.Shard, floor civil.Day, c keyspace.Checker) (everyone bitset.Set, err error) {
	var found recount
	err = n.withIndex(ctx, sh, func(ix *index) (err error) {
		found, err = ix.recount(ctx, floor)
		if err != nil {
			return err
		}
		if !c.Repair || len(found.miscounted)+len(found.firsts) == 0 {
			return nil
		}
		return rewrite{days: found.miscounted, editFirsts: func(f *firstDays) {
			for offset, day := range found.firsts {
				f.set(offset, day)
			}
		}}.commit(ctx, ix)
	})
	if err != nil {
		return nil, err
	}
	for _, day := range found.miscounted {
		c.Note("the count of %q on %s is wrong", n, day)
	}
	if len(found.firsts) > 0 {
		c.Note("the first day of %q is wrong for %d users", n, len(found.firsts))
	}
	return found.everyone, nil
}

// recount is what reading a whole series shows.
type recount struct {
	everyone   bitset.Set
	miscounted []civil.Day
	firsts     map[int]civil.Day // the right ones of those that are wrong
}

func (ix *index) recount(ctx context.Context, floor civil.Day) (a recount, err error) {
	stored, err := ix.readFirsts(ctx)
	if err != nil {
		return a, err
	}
	h := heads{}
	if err := ix.readHeads(ctx, ix.packsIn(civil.AllDays), h); err != nil {
		return a, err
	}
	packed := packedParts{}
	earliest := new(firstDays)
	_, isEvent := ix.name.Event()
	a.firsts = map[int]civil.Day{}
	var inPacks, confirmed bitset.Set // those who have a packed day so far, and those who have their stored first day
	err = ix.eachDay(ctx, ix.days(civil.AllDays, h), h, packed, func(day civil.Day, users bitset.Set) {
		if packed[day].Count() != h.day(day).users {
			a.miscounted = append(a.miscounted, day)
		}
		earliest.lower(day, bitset.AndNot(users, earliest.everyone))
		for offset := range bitset.AndNot(users, confirmed).All() {
			if first := stored.at(offset); first != 0 && first < floor || first == day {
				confirmed.Add(offset)
			} else if isEvent && packed[day].Has(offset) && !inPacks.Has(offset) && (first == 0 || day < first) {
				a.firsts[offset] = day
			}
		}
		inPacks.Merge(packed[day])
		delete(packed, day)
	})
	for offset := range bitset.AndNot(stored.everyone, confirmed).All() {
		if stored.at(offset) >= floor {
			a.firsts[offset] = earliest.at(offset)
		}
	}
	a.everyone = bitset.Or(earliest.everyone, stored.everyone)
	return a, err
}

// packedParts notes the packed parts of days as they are read.
type packedParts map[civil.Day]bitset.Set

func (packedParts) get(civil.Day) bitset.Set              { return nil }
func (p packedParts) put(day civil.Day, users bitset.Set) { p[day] = users }
