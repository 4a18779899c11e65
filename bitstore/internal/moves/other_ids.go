package moves

import (
	"context"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// The IDs that mean a user, by that user's ID: see lua/list_other.lua. An ID is listed before its claim,
// so only its alias says for sure whom it means. A restore rebuilds the aliases from these.
var otherIDsKey = Kinds.Add(keyspace.Kind{
	Name: "other-ids", Type: keyspace.Hash, Backup: keyspace.Copied, Usage: usage,
	Erase: keyspace.EraseByID(func(ctx context.Context, v keyspace.View, key keyspace.Key, user string) error {
		return v.DB.Pipe(ctx, func(p redis.Pipeliner) { p.HDel(ctx, key.Name, user) })
	}),
	Merge: keyspace.CarriedBy(keyspace.CarriesIDs),
})

// OtherID is an ID that means a user.
type OtherID struct {
	ID     string `json:"id"`
	Merged bool   `json:"merged,omitempty" doc:"It was an account of its own. Otherwise it is a visitor's."`
}

const visitorLetter, mergedLetter = "v", "m"

func (o OtherID) letter() string {
	if o.Merged {
		return mergedLetter
	}
	return visitorLetter
}

func parseOtherIDs(text string) (all []OtherID) {
	for line := range strings.Lines(text) {
		all = append(all, OtherID{ID: strings.TrimSuffix(line[1:], "\n"), Merged: line[:1] == mergedLetter})
	}
	return all
}

func listedFor(ctx context.Context, sh *keyspace.Shard, user string) ([]OtherID, error) {
	var reply *redis.StringCmd
	if err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) { reply = p.HGet(ctx, otherIDsKey.In(sh), user) }); err != nil {
		return nil, err
	}
	return parseOtherIDs(reply.Val()), nil
}

// OtherIDs returns the IDs that mean a user. A merged account comes before the IDs that it brought along.
func OtherIDs(ctx context.Context, space *keyspace.Space, user string) ([]OtherID, error) {
	listed, err := listedFor(ctx, space.ShardOf(user), user)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(listed))
	for i, other := range listed {
		ids[i] = other.ID
	}
	meant, err := directory.Resolve(ctx, space, directory.LinksToo, ids...)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(listed, func(other OtherID) bool { return meant[other.ID] != user }), nil
}

// MergedInto returns the accounts that mean any of some users of one shard.
func MergedInto(ctx context.Context, space *keyspace.Space, sh *keyspace.Shard, users []string) (ids []string, err error) {
	if len(users) == 0 {
		return nil, nil
	}
	var lists *redis.SliceCmd
	if err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) { lists = p.HMGet(ctx, otherIDsKey.In(sh), users...) }); err != nil {
		return nil, err
	}
	for _, list := range lists.Val() {
		text, _ := list.(string)
		for _, other := range parseOtherIDs(text) {
			ids = append(ids, other.ID)
		}
	}
	meant, err := directory.Resolve(ctx, space, directory.MergesOnly, ids...)
	return slices.DeleteFunc(ids, func(id string) bool { return !slices.Contains(users, meant[id]) }), err
}

// EachListed visits the other IDs that the users of a shard have listed.
func EachListed(ctx context.Context, sh *keyspace.Shard, visit func([]Move) error) error {
	return sh.DB.EachField(ctx, otherIDsKey.In(sh), func(pairs []string) error {
		var all []Move
		for pair := range slices.Chunk(pairs, 2) {
			for _, other := range parseOtherIDs(pair[1]) {
				all = append(all, Move{ID: other.ID, To: pair[0], IsMerge: other.Merged})
			}
		}
		return visit(all)
	})
}

var (
	listOtherScript   = scripts.Script("list_other")
	unlistOtherScript = scripts.Script("unlist_other")
)

// The refusals of the script.
const (
	userHasMoved = "moved"
	listIsFull   = "full"
)

// listing returns the script that lists another ID of a user. A limit of 0 is none.
func listing(space *keyspace.Space, user string, other OtherID, limit int) conn.Call {
	sh := space.ShardOf(user)
	return conn.Call{
		Script: listOtherScript,
		Keys:   []string{directory.IDs(sh, user), otherIDsKey.In(sh), directory.Erased.In(sh)},
		Args:   []any{user, codec.Digest(user), other.ID, other.letter(), limit},
	}
}

func unlisting(space *keyspace.Space, user, other string) conn.Call {
	return conn.Call{Script: unlistOtherScript, Keys: []string{otherIDsKey.In(space.ShardOf(user))}, Args: []any{user, other}}
}

// IDs carries a move's own ID, and those that meant it.
var IDs = NewCarrier(keyspace.CarriesIDs, Steps[[]OtherID]{Take: takeIDs, Give: giveIDs, Clear: clearIDs})

func takeIDs(ctx context.Context, v keyspace.View, all []Move) (map[int][]OtherID, error) {
	loads := map[int][]OtherID{}
	for _, m := range all {
		loads[m.Offset] = []OtherID{{ID: m.ID, Merged: m.IsMerge}}
		if !m.IsMerge { // a visitor has no other IDs
			continue
		}
		listed, err := listedFor(ctx, v.Shard, m.ID)
		if err != nil {
			return nil, err
		}
		loads[m.Offset] = append(loads[m.Offset], listed...)
	}
	return loads, nil
}

func giveIDs(ctx context.Context, v keyspace.View, arrivals []Arrival[[]OtherID]) error {
	var calls []conn.Call
	for _, a := range arrivals {
		for _, other := range a.Load {
			calls = append(calls, listing(v.Space, a.User, other, 0))
		}
	}
	_, err := v.DB.RunAll(ctx, calls)
	return err
}

func clearIDs(ctx context.Context, v keyspace.View, left []Departure[[]OtherID]) error {
	return v.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for _, d := range left {
			if d.IsMerge {
				p.HDel(ctx, otherIDsKey.In(v.Shard), d.ID)
			}
		}
	})
}
