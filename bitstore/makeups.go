package bitstore

import (
	"context"
	"time"
)

func (c *Checkins) makeUp(ctx context.Context, cfg *config, in Checkin, now time.Time) (Receipt, error) {
	today, window := DayOf(now), cfg.settings.MakeupDays
	if window == 0 {
		return Receipt{}, invalid("date", "make-ups are switched off, so only today, %s, can be checked in", today)
	}
	if earliest := max(today-Day(window), cfg.floor(CheckinEvent, today)); in.Date < earliest {
		return Receipt{}, invalid("date", "%s is outside the make-up window; the earliest day is %s", in.Date, earliest)
	}
	if _, err := c.s.shardOf(in.User).allocate(ctx, []string{in.User}); err != nil {
		return Receipt{}, err
	}
	return c.fillIn(ctx, cfg, in, now, MadeUp)
}

// fillIn adds a day that may lie between others, and pays for it and for the milestones that it reaches.
func (c *Checkins) fillIn(ctx context.Context, cfg *config, in Checkin, at time.Time, kind ChangeKind) (Receipt, error) {
	a := amendment{day: in.Date, action: setDay, at: at, note: in.storedNote(), announce: cfg.webhook.URL != ""}
	if kind == Late {
		a.action = setActiveDay
	}
	a.decide = func(h *history) (*verdict, error) {
		change, bonus := storedChange{Change: Change{Kind: kind, Actor: actorOf(ctx)}}, 0
		switch last := h.changeOf(in.Date); {
		case kind == Late && last.Kind == Granted:
			change.Points = last.Forgone
		case h.has(in.Date) || (kind == Late && last.Kind == Revoked):
			return nil, nil
		case kind == MadeUp && h.makeupsLeft(cfg.settings, DayOf(at)) == 0:
			return nil, invalid("date", "this user has used all %d make-ups of this month", cfg.settings.MakeupQuota)
		default:
			change.Points, bonus = h.addAndPrice(in.Date, cfg.settings)
		}
		h.record.points = min(h.record.points+change.Points, maxPoints)
		return &verdict{change: &change, bonus: bonus}, nil
	}
	o, err := c.s.amendOne(ctx, a, in.User)
	if err != nil {
		return Receipt{}, err
	}
	return Receipt{Date: in.Date, First: o.applied, Streak: o.after.streak(c.s.Today()), Points: o.after.points - o.before.points}, nil
}

const unlimited = -1

// makeupsLeft returns how many more make-ups the member may make in the month of today.
func (m member) makeupsLeft(settings Settings, today Day) int {
	if settings.MakeupQuota == 0 {
		return unlimited
	}
	left := settings.MakeupQuota
	for _, c := range m.changes {
		// A stored time keeps the offset of the store's zone, so it shows the store's date.
		if c.Kind == MadeUp && DayOf(c.At).monthNumber() == today.monthNumber() {
			left--
		}
	}
	return max(left, 0)
}
