package checkin

import (
	"context"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

// attempt is a check-in, and what has been found out about its user.
type attempt struct {
	Checkin
	at   time.Time
	zone *time.Location // nil for none
	// zoneIsSure says that the script need not compare the zone with the stored one.
	zoneIsSure bool
	admitted   bool
	unlocked   []byte // the record of a moment at which a revoked day was not locked
	needsAll   bool   // the keys that most check-ins need are not enough
}

// attemptAt reads the zone that a user had at an instant, and whether they may take part.
func (p *program) attemptAt(ctx context.Context, in Checkin, at time.Time) (attempt, error) {
	m, err := p.member(ctx, in.User)
	zone, hasChanged := m.zoneAt(at)
	a := attempt{Checkin: in, at: at, zone: zone, zoneIsSure: in.TimeZone == "" || hasChanged, admitted: m.record.Settled != 0}
	if in.TimeZone != "" {
		a.zone, _ = member.LoadZone(in.TimeZone) // it has been checked
	}
	return a, err
}

// What the script answers when it writes nothing and needs Go. Its contract has the same numbers.
const (
	notTheLatest    = 0
	dayWasRevoked   = -member.MaxStreak - 1
	needsSharedKeys = -member.MaxStreak - 2 // it is the user's first check-in or the shard's first of the day, or a wide zone was not expected
	needsHistory    = -member.MaxStreak - 3
	needsAdmission  = -member.MaxStreak - 4
	needsBooks      = -member.MaxStreak - 5
	otherZone       = -70_000 // less the code of the user's zone
)

// onTheDay records a check-in on the day that its user had when it was made. It guesses their zone unless
// one is given, and that the check-in is like most; the script says when that is wrong.
func (p *program) onTheDay(ctx context.Context, a attempt) (Receipt, error) {
	sh := p.space.ShardOf(a.User)
	switch {
	case a.TimeZone != "":
		a.zone, _ = member.LoadZone(a.TimeZone) // it has been checked
	case !p.UserZones || len(p.zones) == 1:
		a.zoneIsSure = true
	case !a.zoneIsSure:
		a.zone = member.ZoneAt(p.zones, member.ZoneCode(p.hints.of(a.User).Load()))
	}
	for {
		a.Date = p.daysIn(a.zone).At(a.at)
		err := p.checkOpen(a.Date, a.at)
		if err != nil && !a.zoneIsSure && a.TimeZone == "" {
			if a, err = p.attemptAt(ctx, a.Checkin, a.at); err == nil {
				continue
			}
		}
		if err != nil {
			return Receipt{}, err
		}
		reply, err := p.runCheckin(ctx, sh, a)
		switch {
		case err != nil:
			return Receipt{}, err
		case reply > 0:
			return p.receiptFor(ctx, sh, a.Date, reply), nil
		case reply == notTheLatest:
			return p.fillIn(ctx, a, Late)
		case reply > dayWasRevoked:
			return Receipt{Date: a.Date, Streak: -reply}, nil
		case reply == needsHistory:
			return p.fillIn(ctx, a, onTime)
		}
		if err := p.answer(ctx, &a, reply); err != nil {
			return Receipt{}, err
		}
	}
}

// answer finds out what the script has asked for.
func (p *program) answer(ctx context.Context, a *attempt, question int) (err error) {
	var m mbr
	switch {
	case question == needsSharedKeys:
		a.needsAll = true
	case question == needsBooks:
		a.needsAll, err = true, p.openBooks(ctx, p.space.ShardOf(a.User))
	case question == needsAdmission:
		if m, err = p.member(ctx, a.User); err == nil {
			a.admitted, a.needsAll, err = true, true, p.admit(ctx, m)
		}
	case question == dayWasRevoked:
		if m, err = p.member(ctx, a.User); err == nil {
			a.unlocked, a.needsAll, err = m.record.Bytes(), true, m.checkUnlocked(a.Date)
		}
	case a.TimeZone != "":
		a.zoneIsSure, a.needsAll, err = true, true, p.setZone(ctx, a.User, a.TimeZone)
	default:
		a.zone, err = p.zoneOf(ctx, member.ZoneCode(otherZone-question))
		a.zoneIsSure = true
		p.hints.of(a.User).Store(uint32(otherZone - question))
	}
	return err
}

func (p *program) receiptFor(ctx context.Context, sh *keyspace.Shard, day civil.Day, reply int) Receipt {
	// Only one caller sees each length of the log. If it fails, the next multiple tries again.
	if isLogLong := reply>>48 == 1; isLogLong {
		go func() { _ = fault.Catch(func() error { return p.shortenRankLog(context.WithoutCancel(ctx), sh) }) }()
	}
	return Receipt{Date: day, First: true, Streak: reply & member.MaxStreak, Points: reply >> 16 & (1<<24 - 1), Freezes: reply >> 40 & (1<<8 - 1)}
}

func (p *program) shortenRankLog(ctx context.Context, sh *keyspace.Shard) error {
	return p.ranks.Shorten(ctx, sh, p.clock.Today())
}
