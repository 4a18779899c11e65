package checkin

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/books"
	"github.com/punchcard-app/punchcard/bitstore/internal/calendar"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/programs"
	"github.com/punchcard-app/punchcard/bitstore/internal/record"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
	"github.com/punchcard-app/punchcard/bitstore/internal/zones"
)

var lookupScript = scripts.Script("lookup")

// member is what a shard holds on a user in one program, apart from their days.
type member struct {
	id      string
	offset  int
	known   bool
	record  record.Record
	changes []storedChange
	balance int
	zone    *time.Location // nil for none
	clock   calendar.Days
	lastDay civil.Day // of the program, or 0
}

const textsPerMember = 6

// lookup reads users of this shard. Those it has never seen come back without an offset.
func (p *program) lookup(ctx context.Context, sh *keyspace.Shard, users []string) ([]member, error) {
	members := make([]member, 0, len(users))
	own := []string{
		record.Key.In(sh, p.Key), changesKey.In(sh, p.Key), directory.Known.In(sh), zones.Key.In(sh), zones.WideKey.In(sh),
		books.Balances.In(sh), record.Key.In(sh, programs.Default),
	}
	for chunk := range slices.Chunk(users, directory.UsersPerScript) {
		keys, args := directory.WithUsers(sh, own, chunk)
		reply, err := sh.DB.Run(ctx, lookupScript, keys, args...).StringSlice()
		for i := 0; i < len(chunk) && err == nil; i++ {
			var m member
			m, err = p.parseMember(ctx, chunk[i], reply[i*textsPerMember:])
			members = append(members, m)
		}
		if err != nil {
			return nil, err
		}
	}
	return members, nil
}

func (p *program) parseMember(ctx context.Context, user string, reply []string) (member, error) {
	code, _ := strconv.ParseUint(reply[4], 10, 16) // "" is 0
	zone, err := p.zoneOf(ctx, zones.Code(code))
	m := p.newMember(directory.NoOffset, record.Parse(reply[2]), zone)
	if m.id, m.known = user, reply[1] == "1"; reply[0] == "" || err != nil {
		return m, err
	}
	var failures [3]error
	m.offset, failures[0] = strconv.Atoi(reply[0])
	m.balance, failures[1] = strconv.Atoi(reply[5])
	if reply[3] != "" {
		m.changes, failures[2] = codec.Decode[[]storedChange](reply[3])
	}
	return m, cmp.Or(failures[:]...)
}

func (s *setup) newMember(offset int, r record.Record, zone *time.Location) member {
	return member{offset: offset, record: r, zone: zone, clock: s.daysIn(zone), lastDay: s.To}
}

// member reads one user, who need not be known.
func (p *program) member(ctx context.Context, user string) (member, error) {
	if err := valid.User(user); err != nil {
		return member{}, err
	}
	members, err := p.lookup(ctx, p.space.ShardOf(user), []string{user})
	if err != nil {
		return member{}, err
	}
	return members[0], nil
}

// knownMember reads one user of a program, who must be known.
func (e *engine) knownMember(ctx context.Context, key, user string) (*program, member, error) {
	if err := valid.User(user); err != nil { // also while Redis is down
		return nil, member{}, err
	}
	p, err := e.program(ctx, key)
	if err != nil {
		return nil, member{}, err
	}
	m, err := p.member(ctx, user)
	if err == nil && !m.known {
		err = directory.NeverSeen(user)
	}
	return p, m, err
}

// allMembers reads everyone of a shard who has taken part, as they stand at an instant. They have no ID and no balance.
func (s *setup) allMembers(ctx context.Context, sh *keyspace.Shard, now time.Time) ([]member, error) {
	records, err := record.All(ctx, sh, s.Key)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	changes, unread := s.changesWith(ctx, sh, "")
	codes, err := zones.CodesIn(ctx, sh)
	members := make([]member, 0, len(records))
	for offset, r := range records {
		m := s.newMember(offset, r, zones.At(s.zones, codes.At(offset)))
		m.changes = changes[offset]
		members = append(members, m.at(now))
	}
	return members, cmp.Or(unread, err)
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
func (p *program) readHistories(ctx context.Context, sh *keyspace.Shard, members []member) ([]*history, error) {
	days, err := daysOf(ctx, sh, p.series, calendar.AllDays, members...)
	if err != nil {
		return nil, err
	}
	histories := make([]*history, len(members))
	for i, m := range members {
		histories[i] = &history{member: m, days: days[m.offset]}
	}
	return histories, p.addPasts(ctx, sh, histories)
}
