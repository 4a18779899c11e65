package moves

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// Claims begins moves.
type Claims struct {
	Space  *keyspace.Space
	Kinds  keyspace.Kinds
	Config *config.Config
	Sender events.Sender
}

var claimScript = scripts.Script("claim")

// claim returns the script's result for each move.
func (c Claims) claim(ctx context.Context, all []Move) (results []string, err error) {
	calls := make([]conn.Call, len(all))
	guards := map[*keyspace.Shard]conn.Call{}
	for i, m := range all {
		sh := c.Space.ShardOf(m.ID)
		if guards[sh].Keys == nil {
			guards[sh], err = c.guards(ctx, sh)
			if err != nil {
				return nil, err
			}
		}
		calls[i] = conn.Call{Script: claimScript, Args: []any{m.ID, m.Alias().String(), codec.Encode(m)}}
		calls[i].AddKeys(directory.IDs(sh, m.ID), waitingKey.In(sh), otherIDsKey.In(sh), directory.Leases.In(sh))
		calls[i].AddKeys(guards[sh].Keys...)
		calls[i].AddArgs(guards[sh].Args...)
	}
	return c.texts(ctx, calls)
}

func (c Claims) texts(ctx context.Context, calls []conn.Call) (results []string, err error) {
	replies, err := c.Space.DB.RunAll(ctx, calls)
	if err != nil {
		return nil, err
	}
	for _, reply := range replies {
		text, _ := reply.Text() // its failure was that of the run
		results = append(results, text)
	}
	return results, nil
}

// guards returns the keys that show an ID to be an account's, so that no link takes it.
// For a public key those include the properties that it may not set, which its link would give to any user.
func (c Claims) guards(ctx context.Context, sh *keyspace.Shard) (guards conn.Call, err error) {
	add := func(sort string, keys ...string) {
		guards.AddArgs(sort)
		guards.AddKeys(keys...)
	}
	add("default_program", member.Records.In(sh, streak.DefaultProgram), member.Changes.In(sh, streak.DefaultProgram))
	add("field", member.Blocked.In(sh), member.Balances.In(sh))
	for _, program := range member.ProgramSection.In(c.Config) {
		if program.Name != streak.DefaultProgram {
			add("program", member.Records.In(sh, program.Name), member.Changes.In(sh, program.Name))
		}
	}
	for _, property := range events.PropertySection.In(c.Config) {
		if c.Sender == events.App && !property.Value.FromApps {
			add("property", property.Value.Keys(sh)...)
		}
	}
	ofAccounts := setCarrier{kinds: c.Kinds.Where(func(k *keyspace.Kind) bool { return k.Merge.OfAccounts })}
	view := keyspace.View{Shard: sh, Space: c.Space, Config: c.Config}
	err = ofAccounts.each(ctx, view, func(_ string, sets directory.Sets, names []string) error {
		for _, name := range names {
			add("set", sets.Keys(sh, name)...)
		}
		return nil
	})
	return guards, err
}

// Reclaim gives the IDs of some moves their aliases again after a restore, which rebuilds only offsets.
// An ID that the backup has with its offset begins its move again, unless it is an account's by now.
func (c Claims) Reclaim(ctx context.Context, all []Move) error {
	bare := make([]Move, len(all))
	for i, m := range all {
		m.Parcel = nil
		bare[i] = m
	}
	_, err := c.claim(ctx, bare)
	return err
}
