package activity

import (
	"context"
	"maps"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
)

// bitsPerCall keeps a call of the script to under a millisecond.
const bitsPerCall = 256

// bit is a user's day of an event.
type bit struct {
	user, event string
	day         civil.Day
	outcome     outcome
}

type outcome int8

const (
	notWritten outcome = iota // what the server remembered was out of date
	written
	ofAlias // the ID means another user
)

// setBits gives the bit of an ID that has an alias to the user whom it means.
func (a *Activity) setBits(ctx context.Context, bits []bit) error {
	for len(bits) > 0 {
		if err := a.rounds.add(ctx, bits); err != nil {
			return err
		}
		bits = slices.DeleteFunc(bits, func(b bit) bool { return b.outcome == written })
		var aliases []string
		for _, b := range bits {
			if b.outcome == ofAlias {
				aliases = append(aliases, b.user)
			}
		}
		meant, err := directory.Resolve(ctx, a.space, directory.LinksToo, aliases...)
		if err != nil {
			return err
		}
		for i, b := range bits {
			bits[i] = bit{user: meant.Of(b.user), event: b.event, day: b.day}
		}
	}
	return nil
}

// shardDay is what the bits of one call have in common.
type shardDay struct {
	shard *keyspace.Shard
	day   civil.Day
}

// roundEvent is an event, as the calls of one round need it.
type roundEvent struct {
	series    series.Name
	isPassive bool
	users     []any // in the call that is being built
}

func (a *Activity) writeRound(ctx context.Context, bits []*bit) error {
	named := map[string]*roundEvent{events.Active: {series: events.ActiveSeries}}
	groups := map[shardDay][]*bit{}
	for _, b := range bits {
		if named[b.event] == nil {
			named[b.event] = &roundEvent{series: series.Event(b.event), isPassive: events.IsPassive(a.catalog.Last(), b.event)}
		}
		key := shardDay{shard: a.space.ShardOf(b.user), day: b.day}
		groups[key] = append(groups[key], b)
	}
	var built []*trackCall
	var calls []conn.Call
	latest := map[*keyspace.Shard]*trackCall{}
	for key, group := range groups {
		for some := range slices.Chunk(group, bitsPerCall) {
			next := newTrackCall(key, a.memories[key.shard.Number], latest[key.shard])
			calls = append(calls, next.build(some, named))
			built = append(built, next)
			latest[key.shard] = next
		}
	}
	results, writeErr := a.space.DB.RunTogether(ctx, trackScript, calls)
	// A call that failed may have written, so the names are confirmed either way.
	delete(named, events.Active)
	_, err := events.Names.Confirm(ctx, a.catalog, a.space, slices.Collect(maps.Keys(named))...)
	if writeErr != nil {
		return writeErr
	}
	for i, result := range results {
		built[i].finish(result)
	}
	return err
}
