package bitstore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/redis/go-redis/v9"
)

// MaxEventNames is the most distinct events that a store holds, the two built-in ones included.
// Each costs up to a bit a user a day, so a client that puts IDs into names must not get far.
const MaxEventNames = 200

// register adds the event names that are new, or refuses them all if they do not fit.
func (a *Activity) register(ctx context.Context, names map[string]bool) error {
	unknown := func(c *config) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool {
			_, exists := c.events[name]
			return exists
		})
	}
	if c, err := a.s.recentConfig(ctx); err != nil || len(unknown(c)) == 0 {
		return err
	}
	return a.s.configure(ctx, func(c *config, e *edit) error {
		added := unknown(c)
		if room := MaxEventNames - len(c.events); len(added) > room {
			return invalid("event", "event %q would pass the limit of %d event names; keep IDs out of names, or delete an event",
				added[max(room, 0)], MaxEventNames)
		}
		for _, name := range added {
			put(e, eventSection, name, eventConfig{})
		}
		return nil
	})
}

// Names returns the names of all events, sorted.
func (a *Activity) Names(ctx context.Context) ([]string, error) {
	c, err := a.s.freshConfig(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(c.events)), nil
}

func (c *config) checkEvent(field, name string) error {
	if _, exists := c.events[name]; !exists {
		return invalid(field, "no event is named %.128q", name)
	}
	return nil
}

// EventSummary describes all that is stored of an event.
type EventSummary struct {
	Name     string `json:"name"`
	FirstDay Day    `json:"first_day,omitempty"`
	LastDay  Day    `json:"last_day,omitempty"`
	UserDays int    `json:"user_days" doc:"The sum of each day's users."`
	KeepDays int    `json:"keep_days" doc:"The history limit; 0 for none."`
}

// Summary describes one event.
func (a *Activity) Summary(ctx context.Context, name string) (EventSummary, error) {
	c, err := a.s.freshConfig(ctx)
	if err == nil {
		err = c.checkEvent("event", name)
	}
	if err != nil {
		return EventSummary{}, err
	}
	span, total, err := a.s.extent(ctx, eventSeries(name), Run{max(1, c.floor(name, a.s.Today())), allDays.End})
	return EventSummary{name, span.Start, span.End, total, c.events[name].KeepDays}, err
}

// Summaries describes every event, by name.
func (a *Activity) Summaries(ctx context.Context) ([]EventSummary, error) {
	names, err := a.Names(ctx)
	summaries := make([]EventSummary, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		summaries[i], err = a.Summary(ctx, names[i])
	}
	return summaries, err
}

// Delete removes all history of an event, and frees its name. Its users stay known, and active on those days.
func (a *Activity) Delete(ctx context.Context, name string) error {
	if name == ActiveEvent || name == CheckinEvent {
		return invalid("event", "%q is built in, and cannot be deleted", name)
	}
	return a.s.deleteNamed(ctx, eventSection, name,
		func(c *config) error {
			return cmp.Or(c.checkEvent("event", name), c.checkUnused(name, OpDid, OpFirst, OpRetained))
		},
		func() error { return a.s.dropSeries(ctx, eventSeries(name)) })
}

// deleteNamed drops an event's or a mark's data before its name, so that a deletion cut short can be repeated.
func (s *Store) deleteNamed(ctx context.Context, section, name string, allowed func(*config) error, drop func() error) error {
	c, err := s.freshConfig(ctx)
	if err == nil {
		err = allowed(c)
	}
	if err == nil {
		err = drop()
	}
	if err != nil {
		return err
	}
	return s.configure(ctx, func(_ *config, e *edit) error {
		e.remove(section, name)
		e.audit(AuditEntry{Action: section + ".delete", Subject: name, Before: "stored", After: "deleted"})
		return nil
	})
}

func (s *Store) dropSeries(ctx context.Context, of series) error {
	return s.eachShard(ctx, func(ctx context.Context, sh *shard) error {
		ix, err := sh.index(ctx, of, allDays)
		if err != nil {
			return err
		}
		return s.db.Pipe(ctx, func(p redis.Pipeliner) {
			for _, t := range ix.tallies {
				p.Unlink(ctx, sh.keys.bits(of, t.day))
			}
			p.Unlink(ctx, sh.keys.tallies(of), sh.keys.firsts(of))
		})
	})
}
