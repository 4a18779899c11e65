package checkin

import (
	"context"
	"slices"
	"strconv"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/calendar"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/record"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

var lookupScript = scripts.Script("lookup")

// member is what a shard holds on a user, apart from their days.
type member struct {
	id      string
	offset  int
	known   bool
	record  record.Record
	changes []storedChange
}

// lookup reads users of this shard. Those it has never seen come back without an offset.
func lookup(ctx context.Context, sh *keyspace.Shard, users []string) ([]member, error) {
	members := make([]member, 0, len(users))
	for chunk := range slices.Chunk(users, directory.UsersPerScript) {
		keys, args := directory.WithUsers(sh, []string{record.Key.In(sh), changesKey.In(sh), directory.Known.In(sh)}, chunk)
		reply, err := sh.DB.Run(ctx, lookupScript, keys, args...).StringSlice()
		if err != nil {
			return nil, err
		}
		for i, user := range chunk {
			m, err := parseMember(user, reply[i*4:])
			if err != nil {
				return nil, err
			}
			members = append(members, m)
		}
	}
	return members, nil
}

func parseMember(user string, reply []string) (m member, err error) {
	m = member{id: user, offset: directory.NoOffset, known: reply[1] == "1", record: record.Parse(reply[2])}
	if reply[0] != "" {
		m.offset, err = strconv.Atoi(reply[0])
	}
	if err == nil && reply[3] != "" {
		m.changes, err = codec.Decode[[]storedChange](reply[3])
	}
	return m, err
}

// knownMember reads one user, who must be known.
func knownMember(ctx context.Context, space *keyspace.Space, user string) (member, error) {
	if err := valid.User(user); err != nil {
		return member{}, err
	}
	members, err := lookup(ctx, space.ShardOf(user), []string{user})
	if err != nil {
		return member{}, err
	}
	if !members[0].known {
		return member{}, directory.NeverSeen(user)
	}
	return members[0], nil
}

// daysOf returns, by offset, the sorted days within span that members have in a series.
func daysOf(ctx context.Context, sh *keyspace.Shard, name series.Name, span civil.Run, members ...member) (map[int][]civil.Day, error) {
	var offsets []int
	for _, m := range members {
		if m.offset != directory.NoOffset {
			offsets = append(offsets, m.offset)
		}
	}
	return name.DaysOf(ctx, sh, span, offsets)
}

// readHistories reads the check-ins of members, whose records were read first: a write in between then shows
// as a changed record, and cannot be overwritten.
func readHistories(ctx context.Context, sh *keyspace.Shard, members []member) ([]*history, error) {
	days, err := daysOf(ctx, sh, events.CheckinSeries, calendar.AllDays, members...)
	if err != nil {
		return nil, err
	}
	histories := make([]*history, len(members))
	for i, m := range members {
		histories[i] = &history{member: m, days: days[m.offset]}
	}
	return histories, addPasts(ctx, sh, histories)
}
