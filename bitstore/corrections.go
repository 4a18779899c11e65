package bitstore

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
)

// Correction is a change that staff make to a user. It pays no reward and takes none back.
type Correction struct {
	User   string
	Kind   ChangeKind // Granted, Revoked or Adjusted
	Date   Day        // the day to grant or revoke
	Points int        // the points to add, or with a minus to take away
	Reason string
}

func (c Correction) check(today Day) error {
	if err := checkRequired("reason", "the reason", strings.TrimSpace(c.Reason), maxNoteBytes); err != nil {
		return err
	}
	switch {
	case c.Kind == Adjusted && (c.Points == 0 || c.Points > maxPoints || c.Points < -maxPoints):
		return invalid("points", "give the points to add, or with a minus to take away")
	case c.Kind == Adjusted:
		return nil
	case c.Kind != Granted && c.Kind != Revoked:
		return invalid("kind", "a correction is grant, revoke or points, not %.40q", c.Kind)
	case c.Date == 0:
		return invalid("date", "give the day to %s", c.Kind)
	case c.Kind == Granted && c.Date == today:
		return invalid("date", "%s is today, which the user can still check in on; only past days can be granted", today)
	}
	return checkHappened("date", c.Date, today)
}

// Correct applies and audits a correction. It reports false if the day already was as asked.
func (c *Checkins) Correct(ctx context.Context, fix Correction) (bool, error) {
	if err := fix.check(c.s.Today()); err != nil {
		return false, err
	}
	if _, err := c.s.knownMember(ctx, fix.User); err != nil {
		return false, err
	}
	cfg, err := c.s.freshConfig(ctx)
	if err == nil && fix.Kind != Adjusted {
		err = cfg.checkKept("date", CheckinEvent, fix.Date, c.s.Today())
	}
	if err != nil {
		return false, err
	}
	a := c.amendmentFor(ctx, fix)
	o, err := c.s.amendOne(ctx, a, fix.User)
	if err != nil || !o.applied {
		return false, err
	}
	type figures struct {
		Streak  int `json:"streak"`
		Longest int `json:"longest"`
		Days    int `json:"days"`
		Points  int `json:"points"`
	}
	of := func(r record) *figures { return &figures{r.streak(c.s.Today()), r.longest, r.total, r.points} }
	entry := changed("user."+string(fix.Kind), a.day.String(), of(o.before), of(o.after))
	entry.User, entry.Reason = fix.User, fix.Reason
	c.s.Audit.record(ctx, entry)
	return true, nil
}

func (c *Checkins) amendmentFor(ctx context.Context, fix Correction) amendment {
	a := amendment{day: fix.Date, at: c.s.Now()}
	switch fix.Kind {
	case Granted:
		a.action = setDay
	case Revoked:
		a.action = clearDay
	default:
		a.action, a.day = keepDay, 0
	}
	a.decide = func(h *history) (*verdict, error) {
		change := storedChange{Change: Change{Kind: fix.Kind, Actor: actorOrDefault(ctx), Reason: fix.Reason}}
		switch {
		case fix.Kind == Adjusted:
			points := h.record.points + fix.Points
			if points < 0 || points > maxPoints {
				return nil, invalid("points", "this user has %d points, and cannot have %d", h.record.points, points)
			}
			h.record.points, change.Points = points, fix.Points
		case h.has(fix.Date) == (fix.Kind == Granted):
			return nil, nil
		case fix.Kind == Granted:
			change.Forgone, _ = h.addAndPrice(fix.Date, c.s.config.Load().settings)
		default:
			change.Paid = h.paidAround(fix.Date)[0]
			h.remove(fix.Date)
		}
		return &verdict{change: &change}, nil
	}
	return a
}

// BrokeOn selects the users whose streaks broke on exactly day: they have the day before, and not that one.
func BrokeOn(day Day) Rule {
	return AllOf(Did(CheckinEvent, day-1, day-1), Not(Did(CheckinEvent, day, day)))
}

// Repair grants day to everyone in [BrokeOn] it, except those from whom staff revoked it, and returns how
// many they were. It goes on if ctx is cancelled. If it fails part of the way, calling it again does the rest.
func (c *Checkins) Repair(ctx context.Context, day Day, reason string) (int, error) {
	fix := Correction{Kind: Granted, Date: day, Reason: reason}
	if err := fix.check(c.s.Today()); err != nil {
		return 0, err
	}
	broken, err := c.s.compile(ctx, BrokeOn(day))
	if err != nil {
		return 0, err
	}
	a := c.amendmentFor(ctx, fix)
	grant := a.decide
	a.decide = func(h *history) (*verdict, error) {
		if h.lastChange(day) == Revoked {
			return nil, nil
		}
		return grant(h)
	}
	var granted atomic.Int64
	err = c.s.eachShard(context.WithoutCancel(ctx), func(ctx context.Context, sh *shard) error {
		users, err := broken(ctx, sh)
		if err != nil {
			return err
		}
		return sh.eachNames(ctx, users, func(ids []string) error {
			outcomes, err := sh.amend(ctx, a, ids)
			for _, o := range outcomes {
				if o.applied {
					granted.Add(1)
				}
			}
			return err
		})
	})
	n := int(granted.Load())
	if n > 0 {
		c.s.Audit.record(ctx, AuditEntry{
			Action: "day.repair", Subject: day.String(), Reason: reason,
			Before: "not done", After: fmt.Sprintf("granted to: %d\ncomplete: %v", n, err == nil),
		})
	}
	return n, err
}
