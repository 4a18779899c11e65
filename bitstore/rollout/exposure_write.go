package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/notices"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
)

var (
	exposedOffsetsScript = scripts.Script("exposed_offsets")
	exposeScript         = scripts.Script("expose")
)

const (
	// newIDsPerDay is how many offsets evaluations may hand out a day. An evaluation key is public, and
	// must not be enough to fill Redis with IDs.
	newIDsPerDay = 200_000
	pastLimit    = -2
	// A script takes about a millisecond at either bound.
	// A member of a list costs as much as listByteCost bytes of a bitmap for each of its own.
	groupsPerScript = 64
	bytesPerScript  = 128 << 10
	listByteCost    = 128
)

// write stores the exposure of some of a day's users, who are all of one shard.
func (x *exposures) write(ctx context.Context, sh *keyspace.Shard, d *exposedDay, positions bitset.Set) error {
	offsets, err := x.offsets(ctx, sh, d, positions)
	if err != nil {
		return err
	}
	var call conn.Call
	groups, size := 0, 0
	send := func() error {
		keys := append([]string{directory.Names.In(sh), directory.Scratch.In(sh), directory.Retired.In(sh)}, call.Keys...)
		args := append([]any{int(d.day), codec.NewToken()}, call.Args...)
		call = conn.Call{}
		groups = 0
		size = 0
		return sh.DB.Run(ctx, exposeScript, keys, args...).Err()
	}
	for g, served := range d.groups {
		var users bitset.Set
		for _, o := range offsets {
			if served.Has(o.position) {
				users.Add(o.offset)
			}
		}
		if users == nil {
			continue
		}
		list, bitmap := directory.SetArgs(users)
		call.Keys = append(call.Keys, g.keys(sh, d.day)...)
		call.Args = append(call.Args, g.assigned, list, bitmap)
		groups++
		size += len(list)*listByteCost + len(bitmap)
		if groups == groupsPerScript || size >= bytesPerScript {
			if err := send(); err != nil {
				return err
			}
		}
	}
	if groups == 0 {
		return nil
	}
	return send()
}

func (g exposureGroup) keys(sh *keyspace.Shard, day civil.Day) []string {
	served := series.Exposure(g.flag, 0, g.on).DayKeys(sh, day)
	if !g.assigned {
		return served
	}
	return slices.Concat(served, g.series(g.flag).DayKeys(sh, day), assignedSets.Keys(sh, assignedSuffix(g.flag, g.phase)))
}

// placed is a user's position among a day's, and their offset.
type placed struct{ position, offset int }

// offsets returns those of some users who have an offset or may get one, from the highest offset down.
func (x *exposures) offsets(ctx context.Context, sh *keyspace.Shard, d *exposedDay, positions bitset.Set) (found []placed, err error) {
	var refused bitset.Set
	for chunk := range slices.Chunk(slices.Collect(positions.All()), directory.UsersPerScript) {
		var ids []string
		var stamps []byte // one argument for all, as the script seldom needs any
		for _, position := range chunk {
			user := d.users[position]
			ids = append(ids, user.id)
			stamps = fmt.Appendf(stamps, "%s%016d", codec.Digest(user.id), user.at-directory.ClockSkew.Milliseconds())
		}
		keys := []string{directory.Names.In(sh), directory.Erased.In(sh), newIDsKey.Named(sh, d.day.String())}
		keys, args := directory.WithUsers(sh, keys, ids)
		args = append([]any{newIDsPerDay / len(x.space.Shards), stamps}, args...)
		offsets, err := sh.DB.Run(ctx, exposedOffsetsScript, keys, args...).Int64Slice()
		if err != nil {
			return nil, err
		}
		for i, offset := range offsets {
			if offset >= 0 {
				found = append(found, placed{position: chunk[i], offset: int(offset)})
			} else if offset == pastLimit {
				refused.Add(chunk[i])
			}
		}
	}
	x.dropped.Note(notices.DroppedExposureNewUsers, d.count(refused), d.example)
	slices.SortFunc(found, func(a, b placed) int { return b.offset - a.offset }) // so that each set is allocated once
	return found, nil
}
