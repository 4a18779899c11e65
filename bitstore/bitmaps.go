package bitstore

import (
	"context"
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
