package bitstore

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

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
	groups, days := stretches(slices.Compact(offsets), 4096, 32768), make(map[int][]Day, len(offsets))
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
		bits, done := make([]bitset.Set, len(tallies)), make([]Day, 0, len(tallies))
		for g, group := range groups {
			for t := range tallies {
				bits[t] = bitset.FromBytes(bytesOf(replies[t*len(groups)+g]))
			}
			for _, offset := range group {
				done = done[:0]
				for t, stretch := range bits {
					if stretch.Has(offset - group[0]/8*8) {
						done = append(done, tallies[t].day)
					}
				}
				days[offset] = append(days[offset], done...)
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
