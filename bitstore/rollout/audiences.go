package rollout

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
)

var (
	// The members of a saved rule that a flag names, as they last were. An evaluation cannot wait for the rule itself.
	freshSets = directory.AddSets(&kinds, keyspace.Kind{Name: "members", List: keyspace.PerEntry(selector.AudienceSection), ListedFirst: true, Usage: keyspace.CountedAs("Audiences")})
	// When that was, in Unix seconds, by the audience's ID.
	refreshedKey = kinds.Add(keyspace.Kind{
		Name: "refreshed", Meta: true, Type: keyspace.Hash, Backup: keyspace.Copied, Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
	})
	replaceSetScript = scripts.Script("replace_set")
)

func membersOf(c *config.Config, id string) directory.Sets {
	if a, _ := selector.AudienceSection.Get(c, id); !a.Snapshot {
		return freshSets
	}
	return selector.Snapshot
}

// Refreshed returns when the members were last worked out, for each saved rule that a flag names, by its ID.
func (f *Flags) Refreshed(ctx context.Context) (map[string]time.Time, error) {
	times := map[string]time.Time{}
	return times, f.space.DB.EachField(ctx, refreshedKey.In(f.space.Meta), func(pairs []string) error {
		for pair := range slices.Chunk(pairs, 2) {
			seconds, _ := strconv.ParseInt(pair[1], 10, 64) // refresh wrote it
			times[pair[0]] = time.Unix(seconds, 0)
		}
		return nil
	})
}

// RefreshAudiences works out the members of every saved rule that a flag names. The store's jobs do so every five minutes.
func (f *Flags) RefreshAudiences(ctx context.Context) error {
	times, err := f.Refreshed(ctx)
	c, unread := f.catalog.Fresh(ctx)
	if err = cmp.Or(err, unread); err != nil {
		return err
	}
	var named []string
	for flag := range liveFlags(c) {
		named = append(named, flag.audiences()...)
	}
	for id, at := range times {
		if !slices.Contains(named, id) && f.clock.Now().Sub(at) > time.Hour { // a flag that names it may be just about to be saved
			err = cmp.Or(err, f.space.DB.Pipe(ctx, func(p redis.Pipeliner) { p.HDel(ctx, refreshedKey.In(f.space.Meta), id) }), freshSets.Drop(ctx, f.space, id))
		}
	}
	return cmp.Or(err, f.refresh(ctx, c, named))
}

// refresh goes on after a rule that cannot be applied.
func (f *Flags) refresh(ctx context.Context, c *config.Config, ids []string) (failure error) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		a, exists := selector.AudienceSection.Get(c, id)
		if !exists || a.Snapshot {
			continue
		}
		began := f.clock.Now().Unix()
		members, err := f.selector.CompileIn(c, a.Users(), selector.QueryLimits)
		if err == nil {
			err = f.space.EachShard(ctx, func(ctx context.Context, sh *keyspace.Shard) error {
				users, err := members(ctx, sh)
				if err != nil {
					return err
				}
				return sh.DB.Run(ctx, replaceSetScript, []string{directory.Scratch.In(sh), directory.Retired.In(sh), freshSets.Keys(sh, id)[1]}, users.Bytes()).Err()
			})
		}
		if err == nil {
			err = f.space.DB.Pipe(ctx, func(p redis.Pipeliner) { p.HSet(ctx, refreshedKey.In(f.space.Meta), id, began) })
		}
		failure = cmp.Or(failure, fault.OnField("rules", err))
	}
	return failure
}
