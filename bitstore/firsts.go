package bitstore

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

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

// daysWithNewcomers returns the first and the last day on which anyone did an event for the first time.
func (r *Reports) daysWithNewcomers(ctx context.Context, event string) (Run, error) {
	spans := make([]Run, len(r.s.shards))
	err := r.s.eachShard(ctx, func(ctx context.Context, sh *shard) error {
		firsts, err := sh.firstDays(ctx, eventSeries(event))
		for offset := range firsts.len() {
			spans[sh.number].cover(firsts.at(offset))
		}
		return err
	})
	var all Run
	for _, span := range spans {
		all.cover(span.Start)
		all.cover(span.End)
	}
	return all, err
}
