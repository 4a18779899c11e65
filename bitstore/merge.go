package bitstore

import (
	"context"
	"maps"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

// A script that merges bitmaps takes under a millisecond at either bound.
const (
	bytesAMerge = 128 << 10
	daysAMerge  = 64
)

// merge adds whole days to a series, makes their users known, and returns how many bits were new.
func (sh *shard) merge(ctx context.Context, s series, users map[Day]bitset.Set) (added int, err error) {
	days := slices.Sorted(maps.Keys(users))
	if err := sh.mergeFirsts(ctx, s, days, users); err != nil {
		return 0, err
	}
	// An expired day still moves a first day, but its bits would be counted into the past a second time.
	floor := sh.s.config.Load().floor(s.event(), sh.s.Today())
	days = slices.DeleteFunc(days, func(day Day) bool { return day < floor })
	for len(days) > 0 {
		keys, args := []string{sh.keys.scratch(), sh.keys.tallies(s)}, []any{newToken()}
		for size := 0; len(days) > 0 && size < bytesAMerge && len(keys) < daysAMerge; days = days[1:] {
			if users[days[0]].Count() == 0 {
				continue
			}
			bitmap := users[days[0]].Bytes()
			keys, args = append(keys, sh.keys.bits(s, days[0])), append(args, int(days[0]), bitmap)
			size += len(bitmap)
		}
		n, err := sh.s.db.Run(ctx, mergeDaysScript, keys, args...).Int()
		if added += n; err != nil {
			return added, err
		}
	}
	return added, nil
}

// lateFirsts returns offset and day for everyone whom the sorted days show earlier than the store does.
func (sh *shard) lateFirsts(ctx context.Context, s series, days []Day, users map[Day]bitset.Set) (pairs []any, err error) {
	stored, err := sh.firstDays(ctx, s)
	var seen bitset.Set
	for _, day := range days {
		for offset := range bitset.AndNot(users[day], seen).All() {
			if first := stored.at(offset); first == 0 || day < first {
				pairs = append(pairs, offset, int(day))
			}
		}
		seen.Merge(users[day])
	}
	return pairs, err
}

func (sh *shard) mergeFirsts(ctx context.Context, s series, days []Day, users map[Day]bitset.Set) error {
	pairs, err := sh.lateFirsts(ctx, s, days, users)
	if err != nil {
		return err
	}
	keys := []string{sh.keys.names(), sh.keys.known(), sh.keys.tallies(s), sh.keys.firsts(s)}
	for chunk := range slices.Chunk(pairs, 2*usersAScript) {
		if err := sh.s.db.Run(ctx, mergeFirstsScript, keys, append([]any{newToken()}, chunk...)...).Err(); err != nil {
			return err
		}
	}
	return nil
}
