package bitstore

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

// bitmapsATrip bounds the replies that Redis has to buffer for one pipeline.
const bitmapsATrip = 32

// eachBitmap visits, in order, the bitmap of each day in tallies. The sets are shared: do not modify them.
func (sh *shard) eachBitmap(ctx context.Context, s series, tallies []tally, visit func(tally, bitset.Set)) error {
	for chunk := range slices.Chunk(tallies, bitmapsATrip) {
		keys, sets := make([]string, len(chunk)), make([]bitset.Set, len(chunk))
		fetched := make([]*redis.StringCmd, len(chunk))
		err := sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
			for i, t := range chunk {
				var cached bool
				keys[i] = sh.keys.bits(s, t.day)
				if sets[i], cached = sh.s.bitmaps.Get(keys[i], t.version); !cached {
					fetched[i] = p.Get(ctx, keys[i])
				}
			}
		})
		if err != nil {
			return err
		}
		for i, t := range chunk {
			if fetched[i] != nil {
				// If it is newer than t says, that version is gone for good, and nobody will ask for it again.
				sets[i] = bitset.FromBytes(bytesOf(fetched[i]))
				sh.s.bitmaps.Put(keys[i], t.version, sets[i], len(sets[i])*8)
			}
			visit(t, sets[i])
		}
	}
	return nil
}

// eachDay visits, in order, the users of each day within span that has any.
func (sh *shard) eachDay(ctx context.Context, s series, span Run, visit func(Day, bitset.Set)) error {
	ix, err := sh.index(ctx, s, span)
	if err != nil {
		return err
	}
	return sh.eachBitmap(ctx, s, ix.tallies, func(t tally, users bitset.Set) { visit(t.day, users) })
}

// union returns the users of any day within span.
func (sh *shard) union(ctx context.Context, s series, span Run) (users bitset.Set, err error) {
	err = sh.eachDay(ctx, s, span, func(_ Day, day bitset.Set) { users.Merge(day) })
	return users, err
}

// firstDays holds each user's first day of a series, by offset.
type firstDays []byte

func (f firstDays) len() int { return len(f) / 2 }

func (f firstDays) at(offset int) Day {
	if offset >= f.len() {
		return 0
	}
	return Day(binary.BigEndian.Uint16(f[offset*2:]))
}

func (sh *shard) firstDays(ctx context.Context, s series) (firstDays, error) {
	return sh.s.get(ctx, sh.keys.firsts(s))
}

// eachNewcomers visits, in order, the users whose first day ever is each day within span.
func (sh *shard) eachNewcomers(ctx context.Context, s series, span Run, visit func(Day, bitset.Set)) error {
	ix, err := sh.index(ctx, s, span)
	if err != nil {
		return err
	}
	key := func(t tally) string { return "new:" + sh.keys.bits(s, t.day) }
	sets := map[Day]bitset.Set{}
	var missing []tally
	for _, t := range ix.tallies {
		var cached bool
		if sets[t.day], cached = sh.s.bitmaps.Get(key(t), t.version+ix.firstsVersion); !cached {
			missing = append(missing, t)
		}
	}
	if len(missing) > 0 {
		firsts, err := sh.firstDays(ctx, s)
		if err != nil {
			return err
		}
		byDay := firsts.byDay(Run{missing[0].day, missing[len(missing)-1].day})
		// Intersecting drops anyone who arrived after the day's bitmap was cached, so the two always agree.
		err = sh.eachBitmap(ctx, s, missing, func(t tally, users bitset.Set) {
			sets[t.day] = bitset.And(byDay[t.day-missing[0].day], users)
			sh.s.bitmaps.Put(key(t), t.version+ix.firstsVersion, sets[t.day], len(sets[t.day])*8)
		})
		if err != nil {
			return err
		}
	}
	for _, day := range slices.Sorted(maps.Keys(sets)) {
		visit(day, sets[day])
	}
	return nil
}

// byDay returns the users who began on each day of span.
func (f firstDays) byDay(span Run) []bitset.Set {
	sets := make([]bitset.Set, span.Days())
	for offset := f.len() - 1; offset >= 0; offset-- { // downwards, so that each set is allocated once
		if day := f.at(offset); span.holds(day) {
			sets[day-span.Start].Add(offset)
		}
	}
	return sets
}

// daysOf returns, by offset, the sorted days within span on which members did a series.
func (sh *shard) daysOf(ctx context.Context, s series, span Run, members []member) (map[int][]Day, error) {
	var offsets []int
	for _, m := range members {
		if m.offset != noOffset {
			offsets = append(offsets, m.offset)
		}
	}
	if len(offsets) == 0 {
		return map[int][]Day{}, nil
	}
	slices.Sort(offsets)
	ix, err := sh.index(ctx, s, span)
	if err != nil {
		return nil, err
	}
	groups := stretches(slices.Compact(offsets), 4096, 32768)
	days := make(map[int][]Day, len(offsets))
	for tallies := range slices.Chunk(ix.tallies, max(1, 1024/len(groups))) {
		var replies []*redis.StringCmd
		err := sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
			for _, t := range tallies {
				key := sh.keys.bits(s, t.day)
				for _, group := range groups {
					replies = append(replies, p.GetRange(ctx, key, int64(group[0]/8), int64(group[len(group)-1]/8)))
				}
			}
		})
		if err != nil {
			return nil, err
		}
		for i, reply := range replies {
			group, stretch := groups[i%len(groups)], bitset.FromBytes(bytesOf(reply))
			for _, offset := range group {
				if stretch.Has(offset - group[0]/8*8) {
					days[offset] = append(days[offset], tallies[i/len(groups)].day)
				}
			}
		}
	}
	return days, nil
}

// histories reads the check-ins of members, whose records were read first: a write in between then shows
// as a changed record, and cannot be overwritten.
func (sh *shard) histories(ctx context.Context, members []member) ([]*history, error) {
	days, err := sh.daysOf(ctx, checkinSeries, allDays, members)
	if err != nil {
		return nil, err
	}
	histories := make([]*history, len(members))
	for i, m := range members {
		histories[i] = &history{member: m, days: days[m.offset]}
	}
	return histories, sh.addPasts(ctx, histories)
}
