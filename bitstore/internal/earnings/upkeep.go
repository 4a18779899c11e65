package earnings

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

const seededField = "seeded"

var seedScript = Lua.Script("seed")

// Maintain fills the sorted sets that blocks and erasures have thinned, and gives a shard of an earlier format its earnings.
func Maintain(ctx context.Context, v keyspace.View) error {
	cuts, err := v.DB.Fields(ctx, cutsKey.In(v.Shard))
	if err != nil {
		return err
	}
	if cuts[seededField] == "" {
		return seed(ctx, v)
	}
	for _, p := range Kept(civil.DayOf(v.Now)) {
		all, err := p.list(ctx, []*keyspace.Shard{v.Shard}, 0, 0)
		if err != nil {
			return err
		}
		if all[0].cut == 0 || len(all[0].leaders) > ranking.UsualRoom(len(v.Space.Shards))/2 {
			continue
		}
		if err := p.refill(ctx, v); err != nil {
			return err
		}
	}
	return nil
}

// seed takes the earnings of all time from the records. When those were earned is not known.
func seed(ctx context.Context, v keyspace.View) error {
	known, err := directory.KnownUsers(ctx, v.Shard)
	if err != nil || known.Count() == 0 { // an empty store stays empty
		return err
	}
	keys := []string{rowsKey.In(v.Shard)}
	var paid bitset.Set
	for _, program := range member.Programs(v.Config) {
		keys = append(keys, member.Records.In(v.Shard, program.Key))
		users, err := member.PaidIn(ctx, v.Shard, program.Key)
		if err != nil {
			return err
		}
		paid.Merge(users)
	}
	changes, err := member.ChangesWith(ctx, v.Shard, streak.DefaultProgram, streak.Adjusted)
	if err != nil {
		return err
	}
	for offset := range changes { // staff may have taken all that a user had earned
		paid.Add(offset)
	}
	for offsets := range slices.Chunk(slices.Collect(paid.All()), max(directory.UsersPerScript/len(keys), 1)) {
		args := []any{allAt}
		for _, offset := range offsets {
			args = append(args, offset, changes[offset].AdjustedInRecord())
		}
		if err := v.DB.Run(ctx, seedScript, keys, args...).Err(); err != nil {
			return err
		}
	}
	if err := AllTime.refill(ctx, v); err != nil {
		return err
	}
	return v.DB.Pipe(ctx, func(p redis.Pipeliner) { p.HSet(ctx, cutsKey.In(v.Shard), seededField, 1) })
}

// refill offers a board enough users for it to be cut again.
func (p Period) refill(ctx context.Context, v keyspace.View) error {
	if err := v.DB.Pipe(ctx, func(pipe redis.Pipeliner) { pipe.HDel(ctx, cutsKey.In(v.Shard), p.name) }); err != nil {
		return err
	}
	top, err := p.topFromRows(ctx, v.Shard, 2*ranking.UsualRoom(len(v.Space.Shards)))
	if err != nil {
		return err
	}
	users := make([]string, len(top))
	for i, leader := range top {
		users[i] = leader.User
	}
	return Place(ctx, v, users)
}

// Check finds boards that lack someone who is above their cut. Points only rise, so the rows are read first.
func Check(ctx context.Context, v keyspace.View, found keyspace.Checker) error {
	for _, p := range Kept(civil.DayOf(v.Now)) {
		top, err := p.topFromRows(ctx, v.Shard, 2*ranking.UsualRoom(len(v.Space.Shards)))
		if err != nil {
			return err
		}
		all, err := p.list(ctx, []*keyspace.Shard{v.Shard}, 0, 0)
		if err != nil {
			return err
		}
		if !all[0].lacksAnyOf(top) {
			continue
		}
		found.Note("the board of points %q lacks some of its leaders", p.name)
		if !found.Repair {
			continue
		}
		if err := p.refill(ctx, v); err != nil {
			return err
		}
	}
	return nil
}

func (l listing) lacksAnyOf(top []ranking.Leader) bool {
	listed := map[string]int{}
	for _, leader := range l.leaders {
		listed[leader.User] = leader.Value
	}
	return slices.ContainsFunc(top, func(leader ranking.Leader) bool { return leader.Value > max(l.cut, listed[leader.User]) })
}
