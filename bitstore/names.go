package bitstore

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

// stretches splits sorted offsets into groups that are each cheap to read as one range.
func stretches(offsets []int, maxGap, maxSpan int) [][]int {
	var groups [][]int
	for start, i := 0, 1; i <= len(offsets); i++ {
		if i == len(offsets) || offsets[i]-offsets[i-1] > maxGap || offsets[i]-offsets[start] >= maxSpan {
			groups, start = append(groups, offsets[start:i]), i
		}
	}
	return groups
}

// names returns the IDs at sorted offsets.
func (sh *shard) names(ctx context.Context, offsets []int) ([]string, error) {
	ids := make([]string, 0, len(offsets))
	err := sh.eachName(ctx, offsets, func(_ int, id string) { ids = append(ids, id) })
	return ids, err
}

func (sh *shard) eachName(ctx context.Context, offsets []int, visit func(offset int, id string)) error {
	for groups := range slices.Chunk(stretches(offsets, 32, 2048), 16) {
		ranges := make([]*redis.StringSliceCmd, len(groups))
		err := sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
			for i, group := range groups {
				ranges[i] = p.LRange(ctx, sh.keys.names(), int64(group[0]), int64(group[len(group)-1]))
			}
		})
		if err != nil {
			return err
		}
		for i, group := range groups {
			for _, offset := range group {
				// An erased user leaves an empty name behind.
				if names := ranges[i].Val(); offset-group[0] < len(names) && names[offset-group[0]] != "" {
					visit(offset, names[offset-group[0]])
				}
			}
		}
	}
	return nil
}

// eachNames visits the IDs of users, some thousands at a time.
func (sh *shard) eachNames(ctx context.Context, users bitset.Set, visit func([]string) error) error {
	for offsets := range slices.Chunk(slices.Collect(users.All()), 8192) {
		ids, err := sh.names(ctx, offsets)
		if err == nil {
			err = visit(ids)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
