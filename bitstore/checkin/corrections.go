package checkin

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// Correction is a change that staff make to a user. It pays no reward and takes none back.
type Correction struct {
	User   string
	Kind   ChangeKind // Granted, Revoked, Adjusted or Gifted
	Date   civil.Day  // the day to grant or revoke
	Points int        // the points to add, or with a minus to take away
	Reason string
	// Lock, with Revoked, keeps the user from checking in on the day again or making it up. A grant ends that.
	Lock bool
	// Freezes, with Gifted, is how many to give.
	Freezes int
	// ID is optional, and the caller's own. A correction with the same kind and ID is made once for a user in a program.
	ID string
}

func (c Correction) check() error {
	if err := valid.Required("reason", "the reason", strings.TrimSpace(c.Reason), valid.MaxNoteBytes); err != nil {
		return err
	}
	if err := valid.Text("id.order", "the ID of the order", c.ID, valid.MaxNameBytes); err != nil {
		return err
	}
	switch {
	case c.Lock && c.Kind != Revoked:
		return fault.Input("lock", "lock_without_revoke", "only a day that is revoked can be locked")
	case c.Kind == Adjusted && (c.Points == 0 || c.Points > member.MaxPoints || c.Points < -member.MaxPoints):
		return fault.Input("points", "points_missing", "give the points to add, or with a minus to take away")
	case c.Kind == Adjusted:
		return nil
	case c.Kind == Gifted:
		return valid.Range("freezes", "the number of freezes", c.Freezes, 1, member.MaxFreezes)
	case c.Kind != Granted && c.Kind != Revoked:
		return fault.Input("kind", "correction_unknown", "a correction is grant, revoke, points or freezes, not %.40q", c.Kind)
	case c.Date == 0:
		return fault.Input("date", "correction_date_missing", "give the day to %s", c.Kind)
	}
	return nil
}

// checkDay accepts a day that the program has, or has had, for a user whose latest date is today.
func (p *program) checkDay(fix Correction, today civil.Day) error {
	if fix.Kind != Granted && fix.Kind != Revoked {
		return nil
	}
	err := cmp.Or(valid.Happened("date", fix.Date, today), events.CheckKept(p.cfg, "date", p.Days(), fix.Date, p.clock.Today()))
	if fix.Kind == Granted {
		err = cmp.Or(err, p.checkOpen(fix.Date, time.Unix(0, 0)))
	}
	return err
}

func checkPast(day, today civil.Day) error {
	if day == today {
		return fault.Input("date", "grant_today", "%s is today, which the user can still check in on; only past days can be granted", today)
	}
	return nil
}

// Correct applies and audits a correction. It reports false if the day already was as asked.
func (c *Checkins) Correct(ctx context.Context, fix Correction) (bool, error) {
	if err := fix.check(); err != nil {
		return false, err
	}
	if _, err := c.e.catalog.Fresh(ctx); err != nil {
		return false, err
	}
	p, m, err := c.e.knownMember(ctx, c.key, fix.User)
	if err == nil {
		err = p.checkDay(fix, max(m.clock.At(p.clock.Now()), m.record.Settled))
	}
	if err != nil {
		return false, err
	}
	type figures struct {
		Streak  int `json:"streak"`
		Longest int `json:"longest"`
		Days    int `json:"days"`
		Points  int `json:"points"`
		Freezes int `json:"freezes"`
	}
	of := func(r member.Record, points int) *figures {
		return &figures{r.Streak(p.moment()), r.Longest, r.Total, points, r.Freezes}
	}
	a := p.amendmentFor(ctx, fix)
	a.auditEntry = func(o outcome) string {
		entry := audit.Changed("user."+string(fix.Kind), a.day.String(), of(o.before, o.balance), of(o.after, o.balance-o.spent))
		entry.User, entry.Reason = fix.User, fix.Reason
		if fix.Lock {
			entry.After = append(entry.After, audit.State("locked")...)
		}
		return p.log.Pending(ctx, p.inProgram(entry))
	}
	defer p.log.Relay(ctx, p.space.ShardOf(fix.User))
	o, err := p.amendOne(ctx, a, fix.User)
	return err == nil && o.applied, err
}

func (p *program) amendmentFor(ctx context.Context, fix Correction) amendment {
	a := amendment{day: fix.Date, at: p.clock.Now()}
	switch fix.Kind {
	case Granted:
		a.action = setDay
	case Revoked:
		a.action = clearDay
	default:
		a.action, a.day = keepDay, 0
	}
	a.decide = func(h *history) (*verdict, error) {
		change := &storedChange{Change: Change{Kind: fix.Kind, Actor: audit.ActorOrDefault(ctx), Reason: fix.Reason, Locked: fix.Lock}, Order: fix.ID}
		if fix.ID != "" && h.hasOrder(fix.Kind, fix.ID) {
			return nil, nil
		}
		last := h.changeOf(fix.Date)
		if err := checkPast(fix.Date, h.clock.At(a.at)); err != nil && fix.Kind == Granted && !last.Locked {
			return nil, err
		}
		locksOnly := fix.Lock && last.Kind == Revoked && !last.Locked
		switch {
		case fix.Kind == Adjusted:
			if points := h.balance + fix.Points; points < 0 || points > member.MaxPoints {
				// The caller's key may not read the balance.
				return nil, fault.Input("points", "points_impossible", "a balance has to stay between 0 and %d points", member.MaxPoints)
			}
			change.Points, change.InBalance = fix.Points, true
			return &verdict{change: change, spent: -fix.Points}, nil
		case fix.Kind == Gifted:
			change.Freezes = fix.Freezes
			return &verdict{change: change}, h.takeFreezes(fix.Freezes, p.MaxFreezes)
		case h.has(fix.Date) == (fix.Kind == Granted) && !locksOnly:
			return nil, nil
		case fix.Kind == Granted:
			h.unbridge(fix.Date, p.MaxFreezes)
			change.forgo(h.addAndPrice(fix.Date, p.Program, false))
		default:
			change.Paid = slices.Max(append(h.paidAround(fix.Date), 0))
			h.remove(fix.Date)
		}
		return &verdict{change: change}, nil
	}
	return a
}
