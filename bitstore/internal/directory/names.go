package directory

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// NamesAt returns the IDs at sorted offsets.
func NamesAt(ctx context.Context, sh *keyspace.Shard, offsets []int) ([]string, error) {
	ids := make([]string, 0, len(offsets))
	err := EachName(ctx, sh, offsets, func(_ int, id string) { ids = append(ids, id) })
	return ids, err
}

// EachName visits the ID at each of some sorted offsets.
func EachName(ctx context.Context, sh *keyspace.Shard, offsets []int, visit func(offset int, id string)) error {
	for groups := range slices.Chunk(Nearby(offsets, 32, 2048), 16) {
		ranges := make([]*redis.StringSliceCmd, len(groups))
		err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
			for i, group := range groups {
				ranges[i] = p.LRange(ctx, Names.In(sh), int64(group[0]), int64(group[len(group)-1]))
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

// EachBatch visits the IDs of users, some thousands at a time.
func EachBatch(ctx context.Context, sh *keyspace.Shard, users bitset.Set, visit func([]string) error) error {
	for offsets := range slices.Chunk(slices.Collect(users.All()), 8192) {
		ids, err := NamesAt(ctx, sh, offsets)
		if err != nil {
			return err
		}
		if err := visit(ids); err != nil {
			return err
		}
	}
	return nil
}
