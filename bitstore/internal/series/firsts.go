package series

import (
	"context"
	"encoding/binary"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/calendar"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// firstDays holds each user's first day of a series, by offset.
type firstDays []byte

func (f firstDays) len() int { return len(f) / 2 }

func (f firstDays) at(offset int) civil.Day {
	if offset >= f.len() {
		return 0
	}
	return civil.Day(binary.BigEndian.Uint16(f[offset*2:]))
}

func readFirstDays(ctx context.Context, sh *keyspace.Shard, name Name) (firstDays, error) {
	return sh.DB.Get(ctx, name.firsts(sh))
}

// byDay returns the users who began on each day of span.
func (f firstDays) byDay(span civil.Run) []bitset.Set {
	sets := make([]bitset.Set, span.Days())
	for offset := f.len() - 1; offset >= 0; offset-- { // downwards, so that each set is allocated once
		if day := f.at(offset); span.Holds(day) {
			sets[day-span.Start].Add(offset)
		}
	}
	return sets
}

// EachNewcomers visits, in order, the users whose first day ever is each day within span.
func (r *Reader) EachNewcomers(ctx context.Context, sh *keyspace.Shard, name Name, span civil.Run, visit func(civil.Day, bitset.Set)) error {
	ix, err := readIndex(ctx, sh, name, span)
	if err != nil {
		return err
	}
	key := func(c counter) string { return "new:" + name.bits(sh, c.day) }
	sets := map[civil.Day]bitset.Set{}
	var missing []counter
	for _, c := range ix.counters {
		var cached bool
		if sets[c.day], cached = r.cache.Get(key(c), c.version+ix.firstsVersion); !cached {
			missing = append(missing, c)
		}
	}
	if len(missing) > 0 {
		firsts, err := readFirstDays(ctx, sh, name)
		if err != nil {
			return err
		}
		byDay := firsts.byDay(calendar.Span(missing[0].day, missing[len(missing)-1].day))
		// Intersecting drops anyone who arrived after the day's bitmap was cached, so the two always agree.
		err = r.eachBitmap(ctx, sh, name, missing, func(c counter, users bitset.Set) {
			sets[c.day] = bitset.And(byDay[c.day-missing[0].day], users)
			r.cache.Put(key(c), c.version+ix.firstsVersion, sets[c.day], len(sets[c.day])*8)
		})
		if err != nil {
			return err
		}
	}
	for _, c := range ix.counters {
		visit(c.day, sets[c.day])
	}
	return nil
}

// BeganIn returns the users whose first day ever is within span, even if that day has expired.
func (n Name) BeganIn(ctx context.Context, sh *keyspace.Shard, span civil.Run) (users bitset.Set, err error) {
	firsts, err := readFirstDays(ctx, sh, n)
	for offset := range firsts.len() {
		if day := firsts.at(offset); day != 0 && span.Holds(day) {
			users.Add(offset)
		}
	}
	return users, err
}

// NewcomerExtent returns the earliest and the latest of all users' first days.
func (n Name) NewcomerExtent(ctx context.Context, space *keyspace.Space) (all civil.Run, err error) {
	spans := make([]civil.Run, len(space.Shards))
	err = space.EachShard(ctx, func(ctx context.Context, sh *keyspace.Shard) error {
		firsts, err := readFirstDays(ctx, sh, n)
		var span civil.Run
		for offset := range firsts.len() {
			span = calendar.Extend(span, firsts.at(offset))
		}
		spans[sh.Number] = span
		return err
	})
	for _, span := range spans {
		all = calendar.Extend(calendar.Extend(all, span.Start), span.End)
	}
	return all, err
}
