package rollout

import (
	"context"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/paging"
)

// A flag's revisions, by their numbers.
var historyKey = kinds.Add(keyspace.Kind{
	Name: "flag-history", Meta: true, Type: keyspace.SortedSet, List: keyspace.PerEntry(flagSection), Backup: keyspace.BeforeDays,
	Usage: keyspace.SettingsAndLogs,
	Erase: keyspace.EraseByID(func(ctx context.Context, v keyspace.View, key keyspace.Key, user string) error {
		return paging.Rewrite(ctx, v.DB, key.Name, func(f Flag) Flag {
			f, _ = f.without(user)
			return f
		})
	}),
})

// History returns a flag's revisions, newest first, and how many there are in all.
func (f *Flags) History(ctx context.Context, key string, page paging.Page) (revisions []Flag, total int, err error) {
	if _, err := f.Get(ctx, key); err != nil {
		return nil, 0, err
	}
	return paging.NewestFirst[Flag](ctx, f.space.DB, historyKey.Named(f.space.Meta, key), page)
}

// Rollback saves the settings of an earlier revision as a new one. See [FlagChange] for ifRevision.
func (f *Flags) Rollback(ctx context.Context, key string, to int, ifRevision *int) (Flag, error) {
	var found *redis.StringSliceCmd
	err := f.space.DB.Pipe(ctx, func(p redis.Pipeliner) {
		found = p.ZRangeArgs(ctx, redis.ZRangeArgs{Key: historyKey.Named(f.space.Meta, key), Start: strconv.Itoa(to), Stop: strconv.Itoa(to), ByScore: true})
	})
	if err != nil {
		return Flag{}, err
	}
	if len(found.Val()) == 0 {
		return Flag{}, fault.New(fault.NotFound, "revision_not_found", "flag %.140q has no revision %d", key, to)
	}
	earlier, err := codec.Decode[Flag](found.Val()[0])
	if err != nil {
		return Flag{}, err
	}
	flag, _, err := f.Save(ctx, FlagChange{Key: key, Settings: earlier.FlagSettings, IfRevision: ifRevision})
	return flag, err
}
