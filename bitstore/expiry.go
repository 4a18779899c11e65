package bitstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// eventConfig is what the config holds on an event, besides that it exists.
type eventConfig struct {
	KeepDays int `json:"keep_days,omitempty"` // 0 for ever
	// Floor is the earliest day that earlier limits have left. Raising a limit brings nothing back.
	Floor Day `json:"floor,omitempty"`
}

// leastKeepDays leaves a whole month, for its board and for the 30-day window.
const leastKeepDays = 35

// floor returns the earliest day of an event that is kept. The clock decides it; deleting only follows.
func (c *config) floor(event string, today Day) Day {
	e := c.events[event]
	if e.KeepDays == 0 {
		return e.Floor
	}
	return max(e.Floor, today-Day(e.KeepDays)+1)
}

func (c *config) checkKept(field, event string, from, today Day) error {
	if floor := c.floor(event, today); floor > 0 && from < floor {
		return invalid(field, "the history of %q before %s has expired, and this needs %s", event, floor, from)
	}
	return nil
}

// Loss is what a history limit would remove now.
type Loss struct {
	From     Day `json:"from,omitempty"`
	To       Day `json:"to,omitempty"`
	UserDays int `json:"user_days"`
}

func checkKeepDays(days int) error {
	if days == 0 {
		return nil
	}
	return checkRange("keep_days", "the days to keep, unless 0 for ever,", days, leastKeepDays, maxRangeDays)
}

// PreviewLimit says what [Activity.SetLimit] would remove. [Activity.Export] can archive it first.
func (a *Activity) PreviewLimit(ctx context.Context, event string, keepDays int) (Loss, error) {
	c, err := a.s.freshConfig(ctx)
	if err != nil {
		return Loss{}, err
	}
	if err := cmp.Or(c.checkEvent("event", event), checkKeepDays(keepDays)); err != nil || keepDays == 0 {
		return Loss{}, err
	}
	span, total, err := a.s.extent(ctx, eventSeries(event), Run{max(1, c.floor(event, a.s.Today())), a.s.Today() - Day(keepDays)})
	return Loss{span.Start, span.End, total}, err
}

// SetLimit keeps only the last keepDays days of an event, today included, or with 0 all that remain.
// Streaks, totals, yearly sums and first days outlive the bits.
func (a *Activity) SetLimit(ctx context.Context, event string, keepDays int) error {
	return a.s.configure(ctx, func(c *config, e *edit) error {
		if err := cmp.Or(c.checkEvent("event", event), checkKeepDays(keepDays)); err != nil {
			return err
		}
		put(e, eventSection, event, eventConfig{keepDays, c.floor(event, a.s.Today())})
		e.audit(AuditEntry{
			Action: "event.limit", Subject: event,
			Before: fmt.Sprint("keep_days: ", c.events[event].KeepDays), After: fmt.Sprint("keep_days: ", keepDays),
		})
		return nil
	})
}

// Expire frees the memory of the days that history limits have passed. A server calls it every few minutes;
// any number of processes may.
func (m *Maintenance) Expire(ctx context.Context) error {
	c, err := m.s.freshConfig(ctx)
	if err != nil {
		return err
	}
	for event := range c.events {
		if floor := c.floor(event, m.s.Today()); floor > 1 && err == nil {
			err = m.s.eachShard(ctx, func(ctx context.Context, sh *shard) error { return sh.expire(ctx, eventSeries(event), floor) })
		}
	}
	return err
}

func (sh *shard) expire(ctx context.Context, s series, floor Day) error {
	ix, err := sh.index(ctx, s, Run{1, floor - 1})
	if err != nil {
		return err
	}
	for tallies := range slices.Chunk(ix.tallies, bitmapsATrip) {
		if s == checkinSeries {
			if err := sh.fold(ctx, tallies); err != nil {
				return err
			}
		}
		err := sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
			for _, t := range tallies {
				if p.Unlink(ctx, sh.keys.bits(s, t.day)); s == checkinSeries {
					p.Unlink(ctx, sh.keys.notes(t.day))
				}
				p.HDel(ctx, sh.keys.tallies(s), strconv.Itoa(int(t.day)))
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
