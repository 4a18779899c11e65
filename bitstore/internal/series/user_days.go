package series

import (
	"context"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

const rangesPerRoundTrip = 1024

// DaysOf returns, by offset, the sorted days within span that some users have. It reads only their parts of each day.
func (n Name) DaysOf(ctx context.Context, sh *keyspace.Shard, span civil.Run, offsets []int) (map[int][]civil.Day, error) {
	days := make(map[int][]civil.Day, len(offsets))
	if len(offsets) == 0 {
		return days, nil
	}
	stored, err := n.Days(ctx, sh, span)
	if err != nil {
		return nil, err
	}
	groups := directory.Nearby(slices.Compact(slices.Sorted(slices.Values(offsets))), 4096, 32768)
	for chunk := range slices.Chunk(stored, max(1, rangesPerRoundTrip/len(groups))) {
		var replies []*redis.StringCmd
		err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
			for _, day := range chunk {
				key := n.bits(sh, day)
				for _, group := range groups {
					replies = append(replies, p.GetRange(ctx, key, int64(group[0]/8), int64(group[len(group)-1]/8)))
				}
			}
		})
		if err != nil {
			return nil, err
		}
		parts, done := make([]bitset.Set, len(chunk)), make([]civil.Day, 0, len(chunk))
		for g, group := range groups {
			for d := range chunk {
				parts[d] = bitset.FromBytes(conn.Bytes(replies[d*len(groups)+g]))
			}
			for _, offset := range group {
				done = done[:0]
				for d, part := range parts {
					if part.Has(offset - group[0]/8*8) {
						done = append(done, chunk[d])
					}
				}
				days[offset] = append(days[offset], done...)
			}
		}
	}
	return days, nil
}

// Excerpt is the part of a day around one user.
type Excerpt struct {
	Key   string
	Start int    // the offset of the first bit
	Bits  string // as 0s and 1s
}

// Inspect shows where an offset is stored on a day.
func (n Name) Inspect(ctx context.Context, sh *keyspace.Shard, day civil.Day, offset int) (Excerpt, error) {
	const shownBytes = 32
	first := offset / 8 / shownBytes * shownBytes
	excerpt := Excerpt{Key: n.bits(sh, day), Start: first * 8}
	var part *redis.StringCmd
	if err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) { part = p.GetRange(ctx, excerpt.Key, int64(first), int64(first+shownBytes-1)) }); err != nil {
		return Excerpt{}, err
	}
	for _, b := range append(conn.Bytes(part), make([]byte, shownBytes)...)[:shownBytes] {
		excerpt.Bits += fmt.Sprintf("%08b", b)
	}
	return excerpt, nil
}
