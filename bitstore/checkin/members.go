package checkin

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/ledger"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

var lookupScript = scripts.Script("lookup")

// mbr is what a shard holds on a user in one program, apart from their days.
type mbr struct {
	id      string
	offset  int
	known   bool
	record  member.Record
	changes []storedChange
	balance int
	zone    *time.Location // nil for none
	clock   civil.Days
	lastDay civil.Day // of the program, or 0
}

const textsPerMember = 6

// lookup reads users of this shard. Those it has never seen come back without an offset.
func (p *program) lookup(ctx context.Context, sh *keyspace.Shard, users []string) ([]mbr, error) {
	members := make([]mbr, 0, len(users))
	own := []string{
		member.Records.In(sh, p.Key), changesKey.In(sh, p.Key), directory.Known.In(sh), member.ZonesKey.In(sh), member.WideKey.In(sh),
		ledger.Balances.In(sh), member.Records.In(sh, member.DefaultProgram),
	}
	for chunk := range slices.Chunk(users, directory.UsersPerScript) {
		keys, args := directory.WithUsers(sh, own, chunk)
		reply, err := sh.DB.Run(ctx, lookupScript, keys, args...).StringSlice()
		for i := 0; i < len(chunk) && err == nil; i++ {
			var m mbr
			m, err = p.parseMember(ctx, chunk[i], reply[i*textsPerMember:])
			members = append(members, m)
		}
		if err != nil {
			return nil, err
		}
	}
	return members, nil
}

func (p *program) parseMember(ctx context.Context, user string, reply []string) (mbr, error) {
	code, _ := strconv.ParseUint(reply[4], 10, 16) // "" is 0
	zone, err := p.zoneOf(ctx, member.ZoneCode(code))
	m := p.newMember(directory.NoOffset, member.ParseRecord(reply[2]), zone)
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

func (s *setup) newMember(offset int, r member.Record, zone *time.Location) mbr {
	return mbr{offset: offset, record: r, zone: zone, clock: s.daysIn(zone), lastDay: s.To}
}

// mbr reads one user, who need not be known.
func (p *program) member(ctx context.Context, user string) (mbr, error) {
	if err := valid.User(user); err != nil {
		return mbr{}, err
	}
	members, err := p.lookup(ctx, p.space.ShardOf(user), []string{user})
	if err != nil {
		return mbr{}, err
	}
	return members[0], nil
}

// knownMember reads one user of a program, who must be known.
func (e *engine) knownMember(ctx context.Context, key, user string) (*program, mbr, error) {
	if err := valid.User(user); err != nil { // also while Redis is down
		return nil, mbr{}, err
	}
	p, err := e.program(ctx, key)
	if err != nil {
		return nil, mbr{}, err
	}
	m, err := p.member(ctx, user)
	if err == nil && !m.known {
		err = directory.NeverSeen(user)
	}
	return p, m, err
}

// allMembers reads everyone of a shard who has taken part, as they stand at an instant. They have no ID and no balance.
func (s *setup) allMembers(ctx context.Context, sh *keyspace.Shard, now time.Time) ([]mbr, error) {
	records, err := member.AllRecords(ctx, sh, s.Key)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	changes, unread := s.changesWith(ctx, sh, "")
	codes, err := member.ZoneCodesIn(ctx, sh)
	members := make([]mbr, 0, len(records))
	for offset, r := range records {
		m := s.newMember(offset, r, member.ZoneAt(s.zones, codes.At(offset)))
		m.changes = changes[offset]
		members = append(members, m.at(now))
	}
	return members, cmp.Or(unread, err)
}

// daysOf returns, by offset, the sorted days within span that members have in a series.
func daysOf(ctx context.Context, sh *keyspace.Shard, name series.Name, span civil.Run, members ...mbr) (map[int][]civil.Day, error) {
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
func (p *program) readHistories(ctx context.Context, sh *keyspace.Shard, members []mbr) ([]*history, error) {
	days, err := daysOf(ctx, sh, p.series, civil.AllDays, members...)
	if err != nil {
		return nil, err
	}
	histories := make([]*history, len(members))
	for i, m := range members {
		histories[i] = &history{mbr: m, days: days[m.offset]}
	}
	return histories, p.addPasts(ctx, sh, histories)
}
