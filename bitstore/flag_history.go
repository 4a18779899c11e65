package bitstore

import (
	"context"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// History returns a flag's revisions, newest first, and how many there are in all.
func (f *Flags) History(ctx context.Context, key string, page Page) (revisions []Flag, total int, err error) {
	if _, err := f.Get(ctx, key); err != nil {
		return nil, 0, err
	}
	return newestFirst[Flag](ctx, f.s, f.s.meta.flagHistory(key), page)
}

// Rollback saves the settings of an earlier revision as a new one. See [FlagChange] for ifRevision.
func (f *Flags) Rollback(ctx context.Context, key string, to int, ifRevision *int) (Flag, error) {
	var found *redis.StringSliceCmd
	err := f.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		found = p.ZRangeArgs(ctx, redis.ZRangeArgs{Key: f.s.meta.flagHistory(key), Start: strconv.Itoa(to), Stop: strconv.Itoa(to), ByScore: true})
	})
	if err != nil {
		return Flag{}, err
	}
	if len(found.Val()) == 0 {
		return Flag{}, fail(NotFound, "flag %.140q has no revision %d", key, to)
	}
	earlier, err := decode[Flag](found.Val()[0])
	if err != nil {
		return Flag{}, err
	}
	saved, _, err := f.Save(ctx, FlagChange{Key: key, Settings: earlier.FlagSettings, IfRevision: ifRevision})
	return saved, err
}
