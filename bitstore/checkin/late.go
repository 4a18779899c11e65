package checkin

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/notices"
)

// Replay records a check-in that arrived while the store was unavailable, on the day that the user had when it arrived.
// The user ends with the same days as if it had been on time. It can be repeated, and it does not bring back someone
// who has been erased since. One that the program would have refused changes nothing, and is counted as a drop.
func (c *Checkins) Replay(ctx context.Context, in Checkin, arrived time.Time) error {
	ctx = audit.WithActor(ctx, "") // only apps' check-ins wait
	arrived = arrived.In(c.e.clock.Zone)
	if err := in.check(); err != nil {
		return err
	}
	erasures, err := directory.ErasuresOf(ctx, c.e.space, in.User)
	if err != nil {
		return err
	}
	if erasures.Since(in.User, arrived) {
		c.e.dropped.Note(notices.DroppedErasedUser, 1, "")
		return nil
	}
	err = c.replay(ctx, in, arrived)
	if err != nil && unlessRefused(err) == nil {
		c.e.dropped.Note(notices.DroppedCheckinRefused, 1, cmp.Or(c.key, DefaultProgram)+": "+fault.Explain(err).ID)
		return nil
	}
	return err
}

func (c *Checkins) replay(ctx context.Context, in Checkin, arrived time.Time) error {
	p, err := c.e.program(ctx, c.key)
	if err != nil {
		return err
	}
	a, err := p.attemptAt(ctx, in, arrived)
	if err != nil {
		return err
	}
	a.Date = p.daysIn(a.zone).At(arrived)
	if err := events.CheckKept(p.cfg, "date", p.Days(), a.Date, p.clock.Today()); err != nil {
		return err
	}
	receipt, refusal := p.onTheDay(ctx, a)
	if receipt.First || (refusal != nil && fault.Explain(refusal).ID != dayLockedID) {
		return refusal
	}
	// The day was there. If staff granted it meanwhile it has not paid yet, and if it was made up it is not active yet.
	if _, err := p.fillIn(ctx, a, Late); err != nil {
		return err
	}
	if err := p.activity.Replay(ctx, []activity.Event{{User: in.User}}, arrived); err != nil {
		return err
	}
	return refusal
}

// usersAtOnce is how many of a batch's users check in at the same time, so that they share round trips.
const usersAtOnce = 64

// Listener is for package bitstore: it checks users in to the programs that count their events.
func Listener(c *Checkins) activity.Listener {
	return func(ctx context.Context, batch []activity.Event, arrived time.Time) error {
		cfg, err := c.e.catalog.Recent(ctx)
		if err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(audit.WithActor(ctx, ""))
		group.SetLimit(usersAtOnce)
		for _, p := range c.e.programsWhere(cfg, func(p *member.StoredProgram) bool { return p.Event != "" }) {
			times := map[string][]time.Time{}
			for _, e := range batch {
				if slices.Contains(events.Members(cfg, p.Event), e.Name) {
					times[e.User] = append(times[e.User], e.Time)
				}
			}
			for user, times := range times {
				group.Go(func() error { return fault.Catch(func() error { return p.countEvents(ctx, user, times, arrived) }) })
			}
		}
		return group.Wait()
	}
}

// countEvents checks a user in on the day of each of their events that is within the make-up window.
func (p *program) countEvents(ctx context.Context, user string, times []time.Time, arrived time.Time) error {
	slices.SortFunc(times, time.Time.Compare)
	var counted civil.Day
	for _, at := range slices.CompactFunc(times, time.Time.Equal) {
		a := attempt{Checkin: Checkin{User: user}, at: at}
		if at.After(arrived) { // later in the store's day, which may be the user's tomorrow
			a.at = arrived
		} else if at.Before(arrived) {
			var err error
			if a, err = p.attemptAt(ctx, a.Checkin, at); err != nil {
				return err
			}
			days := p.daysIn(a.zone)
			if day := days.At(at); day == counted || day < max(days.At(arrived)-civil.Day(p.MakeupDays), p.floor(arrived)) {
				continue
			}
		}
		receipt, err := p.onTheDay(ctx, a)
		if counted = receipt.Date; unlessRefused(err) != nil {
			return err
		}
	}
	return nil
}
