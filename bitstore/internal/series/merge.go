package series

import (
	"context"
	"maps"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

var (
	mergeDaysScript   = Lua.Script("merge_days")
	mergeFirstsScript = Lua.Script("merge_firsts")
)

// A script that merges bitmaps takes under a millisecond at either bound.
const (
	bytesPerScript = 128 << 10
	daysPerScript  = 64
)

// Merge adds whole days to a series, makes their users known, and returns how many bits were new.
// It leaves out erased users. A day before floor has expired: it moves first days, and is not stored.
func (n Name) Merge(ctx context.Context, sh *keyspace.Shard, users map[civil.Day]bitset.Set, floor civil.Day) (added int, err error) {
	pairs, err := n.lateFirsts(ctx, sh, users)
	if err == nil {
		err = n.lowerFirsts(ctx, sh, pairs)
	}
	days := slices.DeleteFunc(slices.Sorted(maps.Keys(users)), func(day civil.Day) bool { return day < floor || users[day].Count() == 0 })
	for len(days) > 0 && err == nil {
		keys, args := []string{directory.Scratch.In(sh), directory.Retired.In(sh), n.index(sh)}, []any{codec.NewToken()}
		for size := 0; len(days) > 0 && size < bytesPerScript && len(keys) < daysPerScript; days = days[1:] {
			bitmap := users[days[0]].Bytes()
			keys, args = append(keys, n.bits(sh, days[0])), append(args, int(days[0]), bitmap)
			size += len(bitmap)
		}
		var bits int
		bits, err = sh.DB.Run(ctx, mergeDaysScript, keys, args...).Int()
		added += bits
	}
	return added, err
}

// lateFirsts returns offset and day for everyone who is in users earlier than their stored first day.
func (n Name) lateFirsts(ctx context.Context, sh *keyspace.Shard, users map[civil.Day]bitset.Set) (pairs []any, err error) {
	stored, err := readFirstDays(ctx, sh, n)
	var seen bitset.Set
	for _, day := range slices.Sorted(maps.Keys(users)) {
		for offset := range bitset.AndNot(users[day], seen).All() {
			if first := stored.at(offset); first == 0 || day < first {
				pairs = append(pairs, offset, int(day))
			}
		}
		seen.Merge(users[day])
	}
	return pairs, err
}

func (n Name) lowerFirsts(ctx context.Context, sh *keyspace.Shard, pairs []any) error {
	keys := []string{directory.Names.In(sh), directory.Known.In(sh), directory.Retired.In(sh), n.index(sh), n.firsts(sh)}
	for chunk := range slices.Chunk(pairs, 2*directory.UsersPerScript) {
		if err := sh.DB.Run(ctx, mergeFirstsScript, keys, append([]any{codec.NewToken()}, chunk...)...).Err(); err != nil {
			return err
		}
	}
	return nil
}
