package series

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/lru"
)

// Reader reads days as sets, through a cache. The sets are shared: do not modify them.
type Reader struct{ cache *lru.Cache[bitset.Set] }

// NewReader returns a reader that keeps up to cacheBytes of sets.
func NewReader(cacheBytes int) *Reader { return &Reader{lru.New[bitset.Set](cacheBytes)} }

// Visitor is [Reader.EachDay] or [Reader.EachNewcomers].
type Visitor func(context.Context, *keyspace.Shard, Name, civil.Run, func(civil.Day, bitset.Set)) error

// bitmapsPerRoundTrip bounds the replies that Redis has to buffer for one pipeline.
const bitmapsPerRoundTrip = 32

func (r *Reader) eachBitmap(ctx context.Context, sh *keyspace.Shard, name Name, counters []counter, visit func(counter, bitset.Set)) error {
	for chunk := range slices.Chunk(counters, bitmapsPerRoundTrip) {
		keys, sets := make([]string, len(chunk)), make([]bitset.Set, len(chunk))
		fetched := make([]*redis.StringCmd, len(chunk))
		err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
			for i, c := range chunk {
				var cached bool
				keys[i] = name.bits(sh, c.day)
				if sets[i], cached = r.cache.Get(keys[i], c.version); !cached {
					fetched[i] = p.Get(ctx, keys[i])
				}
			}
		})
		if err != nil {
			return err
		}
		for i, c := range chunk {
			if fetched[i] != nil {
				// If the bitmap is newer than c says, nobody will ask for c's version again.
				sets[i] = bitset.FromBytes(conn.Bytes(fetched[i]))
				r.cache.Put(keys[i], c.version, sets[i], len(sets[i])*8)
			}
			visit(c, sets[i])
		}
	}
	return nil
}

// EachDay visits, in order, the users of each day within span that has any.
func (r *Reader) EachDay(ctx context.Context, sh *keyspace.Shard, name Name, span civil.Run, visit func(civil.Day, bitset.Set)) error {
	ix, err := readIndex(ctx, sh, name, span)
	if err != nil {
		return err
	}
	return r.eachBitmap(ctx, sh, name, ix.counters, func(c counter, users bitset.Set) { visit(c.day, users) })
}

// Union returns the users of any day within span.
func (r *Reader) Union(ctx context.Context, sh *keyspace.Shard, name Name, span civil.Run) (users bitset.Set, err error) {
	err = r.EachDay(ctx, sh, name, span, func(_ civil.Day, day bitset.Set) { users.Merge(day) })
	return users, err
}
