package series

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// readsPerRoundTrip keeps a pipeline of small reads short enough for check-ins to get their turn.
const readsPerRoundTrip = 1024

// Counts returns the number of users of each day within span that has any. It fetches only a day that has both parts.
func (n Name) Counts(ctx context.Context, space *keyspace.Space, span civil.Run) (map[civil.Day]int, error) {
	counts, indexes := map[civil.Day]int{}, n.indexes(space)
	for len(indexes) > 0 {
		if err := load(ctx, indexes...); err != nil {
			return nil, err
		}
		var stale []*index
		for len(indexes) > 0 {
			var adders []func() error
			err := space.DB.Pipe(ctx, func(p redis.Pipeliner) {
				for i := 0; i < len(indexes) && p.Len() < readsPerRoundTrip; i++ {
					adders = append(adders, indexes[i].queueCounts(ctx, p, span, counts))
				}
			})
			if err != nil {
				return nil, err
			}
			for i, add := range adders {
				err := add()
				if errors.Is(err, errStale) {
					stale = append(stale, indexes[i])
					continue
				}
				if err != nil {
					return nil, err
				}
			}
			indexes = indexes[len(adders):]
		}
		indexes = stale
	}
	return counts, nil
}

// indexes returns the series' index of each shard, not yet loaded.
func (n Name) indexes(space *keyspace.Space) []*index {
	indexes := make([]*index, len(space.Shards))
	for i, sh := range space.Shards {
		indexes[i] = &index{name: n, sh: sh}
	}
	return indexes
}

// queueCounts returns what adds a shard's users to counts, or none of them if it fails.
func (ix *index) queueCounts(ctx context.Context, p redis.Pipeliner, span civil.Run, counts map[civil.Day]int) func() error {
	starts, open := ix.packsIn(span), ix.openDays(span)
	if len(starts)+len(open) == 0 {
		return func() error { return nil }
	}
	h, bitCounts := heads{}, map[civil.Day]*redis.IntCmd{}
	for _, day := range open {
		if !directory.IsList(ix.open[day]) {
			bitCounts[day] = p.BitCount(ctx, ix.name.bits(ix.sh, day), nil)
		}
	}
	parseHeads, confirm := ix.queueHeads(ctx, p, starts, h), ix.queueConfirmation(ctx, p, slices.Concat(starts, open))
	return func() error {
		if err := confirm(); err != nil {
			return err
		}
		if err := parseHeads(); err != nil {
			return err
		}
		inBoth := map[civil.Day]int{}
		err := ix.eachDay(ctx, slices.DeleteFunc(open, func(day civil.Day) bool { return h.day(day).users == 0 }), h, nil,
			func(day civil.Day, users bitset.Set) { inBoth[day] = users.Count() })
		if err != nil {
			return err
		}
		for _, day := range ix.days(span, h) {
			users := cmp.Or(inBoth[day], h.day(day).users, max(strings.Count(ix.open[day], ",")-1, 0))
			if count := bitCounts[day]; users == 0 && count != nil {
				users = int(count.Val())
			}
			if users > 0 {
				counts[day] += users
			}
		}
		return nil
	}
}

// Extent returns the first and the last day within span that have data, and the sum of the days' users.
// For [AnyEvent] that sum is 0, as it would have to read all days.
func (n Name) Extent(ctx context.Context, space *keyspace.Space, span civil.Run) (found civil.Run, total int, err error) {
	if parts := n.parts(); parts != nil {
		found, err = extentOfAny(parts, func(part Name) (found civil.Run, err error) {
			found, _, err = part.Extent(ctx, space, span)
			return found, err
		})
		return found, 0, err
	}
	counts, err := n.Counts(ctx, space, span)
	for day, users := range counts {
		found = civil.Extend(found, day)
		total += users
	}
	return found, total, err
}
