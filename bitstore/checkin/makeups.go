package checkin

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

func (p *program) makeUp(ctx context.Context, a attempt, today civil.Day) (Receipt, error) {
	if a.Date > today && a.zone != nil {
		return Receipt{}, fault.Input("date", "day_in_users_future", "%s is in the future; today is %s for this user", a.Date, today)
	}
	if err := cmp.Or(valid.Happened("date", a.Date, today), p.checkOpen(today, a.at), p.checkOpen(a.Date, a.at)); err != nil {
		return Receipt{}, err
	}
	if p.MakeupDays == 0 {
		return Receipt{}, fault.Input("date", "makeups_off", "make-ups are switched off, so only today, %s, can be checked in", today)
	}
	if earliest := max(today-civil.Day(p.MakeupDays), p.floor(a.at)); a.Date < earliest {
		return Receipt{}, fault.Input("date", "makeup_window", "%s is outside the make-up window; the earliest day is %s", a.Date, earliest)
	}
	m, err := p.member(ctx, a.User)
	if err == nil && m.record.Settled == 0 { // so that a refusal leaves nothing of a stranger
		err = cmp.Or(p.admit(ctx, m), m.checkBalance(p.MakeupCost))
	}
	if err == nil && !a.zoneIsSure && zoneName(m.zone) != a.TimeZone {
		err = p.moveForMakeup(ctx, m, a)
	}
	if err != nil {
		return Receipt{}, err
	}
	return p.fillIn(ctx, a, MadeUp)
}

// moveForMakeup stores a make-up's zone, unless the make-up is going to be refused.
func (p *program) moveForMakeup(ctx context.Context, m mbr, a attempt) error {
	m.clock = p.daysIn(a.zone)
	histories, err := p.readHistories(ctx, p.space.ShardOf(m.id), []mbr{m})
	if err == nil {
		_, err = p.decideMakeup(histories[0], a, "")
	}
	if err != nil {
		return err
	}
	return p.setZone(ctx, a.User, a.TimeZone)
}

// onTime is the kind of a check-in that needs history, although it is the user's latest. It is no change.
const onTime ChangeKind = ""

// fillIn adds a day that may lie between others, and pays for it and for the milestones that it reaches.
func (p *program) fillIn(ctx context.Context, in attempt, kind ChangeKind) (Receipt, error) {
	if _, err := directory.Allocate(ctx, p.space.ShardOf(in.User), []string{in.User}); err != nil {
		return Receipt{}, err
	}
	a := amendment{day: in.Date, action: setActiveDay, at: in.at, note: in.storedNote()}
	a.decide = func(h *history) (*verdict, error) { return p.decideCheckin(h, in, kind) }
	if kind == MadeUp {
		a.action, a.decide = setDay, func(h *history) (*verdict, error) { return p.decideMakeup(h, in, audit.Actor(ctx)) }
	}
	a.auditEntry = func(o outcome) string {
		facts := slices.Concat(audit.Value("streak", o.after.Streak(p.moment())), audit.Value("points_paid", o.reward.Points))
		if o.spent > 0 {
			facts = append(facts, audit.Value("makeup_cost", o.spent)...)
		}
		return p.auditEntry(ctx, in.Checkin, facts...)
	}
	o, err := p.amendOne(ctx, a, in.User)
	if err != nil {
		return Receipt{}, err
	}
	r := o.reward
	return Receipt{Date: in.Date, First: o.applied, Streak: o.after.Streak(p.moment()), Points: r.Points, Prize: r.prize(), Freezes: r.Freezes, Cost: o.spent}, nil
}

func (p *program) decideMakeup(h *history, in attempt, actor string) (*verdict, error) {
	if h.has(in.Date) {
		return nil, nil
	}
	if h.makeupsLeft(p.MakeupQuota, in.at) == 0 {
		return nil, cmp.Or(h.checkUnlocked(in.Date), fault.Input("date", "makeup_quota", "this user has used all %d make-ups of this month", p.MakeupQuota))
	}
	r := h.collect(h.addAndPrice(in.Date, p.Program, true), p.MaxFreezes)
	change := changeFor(MadeUp, r)
	change.Actor, change.Cost = actor, p.MakeupCost
	return &verdict{change: change, reward: r, spent: p.MakeupCost}, cmp.Or(h.checkUnlocked(in.Date), h.checkBalance(p.MakeupCost))
}

// decideCheckin is for a real check-in, which may be stored after a later one.
func (p *program) decideCheckin(h *history, in attempt, kind ChangeKind) (*verdict, error) {
	last, at := h.changeOf(in.Date), in.at.In(p.storeZone)
	if in.Date < h.record.Last {
		kind = Late
	}
	switch {
	case kind == Late && last.Kind == Granted:
		r := h.collect(last.forgone(), p.MaxFreezes)
		return &verdict{change: changeFor(Late, r), reward: r}, nil
	case h.has(in.Date), kind == Late && last.Kind == Revoked, h.hasFlownBack(in.Date, at, p.clock.Now()):
		return nil, nil
	}
	h.unbridge(in.Date, p.MaxFreezes)
	h.bridgeFlight(in.Date, at)
	v := &verdict{reward: h.collect(h.addAndPrice(in.Date, p.Program, false), p.MaxFreezes), isLive: kind == onTime}
	if kind == Late {
		v.change = changeFor(Late, v.reward)
	} else if v.reward.Total > 0 || len(v.reward.Prizes) > 0 {
		v.change = changeFor(Rewarded, v.reward)
	}
	return v, h.checkUnlocked(in.Date)
}

// hasFlownBack says that the user had done a later date before they came to this one, and so is done for the day.
// Otherwise the check-in is late: it waited in an outage, or another server's clock is ahead.
func (m mbr) hasFlownBack(day civil.Day, at, now time.Time) bool {
	latest := time.Unix(int64(m.record.At), 0)
	_, hasMoved := m.zoneAt(latest)
	return day < m.record.Last && !latest.After(at) && (day >= m.clock.At(now) || hasMoved)
}

const unlimited = -1

// makeupsLeft returns how many more make-ups the mbr may make in their present month.
func (m mbr) makeupsLeft(quota int, now time.Time) int {
	if quota == 0 {
		return unlimited
	}
	for _, c := range m.changes {
		if c.Kind == MadeUp && civil.MonthNumber(m.clock.At(c.At)) == civil.MonthNumber(m.clock.At(now)) {
			quota--
		}
	}
	return max(quota, 0)
}
