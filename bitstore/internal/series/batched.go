package series

import (
	"context"
	"slices"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// batch has what one report has read of all shards at once. In a small store, round trips cost more than the days do.
type batch struct {
	space  *keyspace.Space
	series sync.Map // a function that returns the indexes, by Name
}

type batchKey struct{}

// Batched returns a context in which the first read of a series fetches its indexes, and its small open days, from all shards.
// Later reads may not see what is written after that.
func Batched(ctx context.Context, space *keyspace.Space) context.Context {
	return context.WithValue(ctx, batchKey{}, &batch{space: space})
}

// firstIndex returns an index to try first, which may be shared.
func (n Name) firstIndex(ctx context.Context, sh *keyspace.Shard) (*index, error) {
	b, isBatched := ctx.Value(batchKey{}).(*batch)
	if !isBatched {
		return n.loadIndex(ctx, sh)
	}
	read, _ := b.series.LoadOrStore(n, sync.OnceValues(func() ([]*index, error) { return n.readAhead(ctx, b.space) }))
	indexes, err := read.(func() ([]*index, error))()
	if err != nil {
		return nil, err
	}
	return indexes[sh.Number], nil
}

func (n Name) readAhead(ctx context.Context, space *keyspace.Space) ([]*index, error) {
	indexes := n.indexes(space)
	if err := load(ctx, indexes...); err != nil {
		return nil, err
	}
	for chunk := range slices.Chunk(indexes, indexesPerRoundTrip) {
		var keepers []func()
		err := space.DB.Pipe(ctx, func(p redis.Pipeliner) {
			for _, ix := range chunk {
				keepers = append(keepers, ix.queueSmallOpenDays(ctx, p))
			}
		})
		if err != nil {
			return nil, err
		}
		for _, keep := range keepers {
			keep()
		}
	}
	return indexes, nil
}

// queueSmallOpenDays returns what keeps the bitmaps in the index.
func (ix *index) queueSmallOpenDays(ctx context.Context, p redis.Pipeliner) func() {
	const smallBytes = 4096
	replies := map[civil.Day]*redis.StringCmd{}
	for day, part := range ix.open {
		if len(ix.open) <= 2*openDays && !directory.IsList(part) {
			replies[day] = queueRange(ctx, p, ix.name.bits(ix.sh, day), 0, smallBytes)
		}
	}
	if len(replies) == 0 {
		return func() {}
	}
	confirm := ix.queueConfirmation(ctx, p, ix.openDays(civil.AllDays))
	return func() {
		ix.bitmaps = map[civil.Day][]byte{}
		for day, reply := range replies {
			if reply.Err() == nil && len(reply.Val()) < smallBytes && confirm() == nil {
				ix.bitmaps[day] = conn.Bytes(reply)
			}
		}
	}
}
