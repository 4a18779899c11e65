package checkin

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

// Dependent is for package bitstore: it keeps records and boards in step with imported and expired days.
func Dependent(c *Checkins) events.Dependent {
	e := c.e
	return events.Dependent{
		SetZones: e.setZones,
		BeforeImport: func(ctx context.Context, sh *keyspace.Shard, event string, days map[civil.Day]bitset.Set) error {
			return e.eachProgram(ctx, holding(event), func(p *program) error {
				// If the books were opened later, the shard's first check-in would have to read every imported record.
				return cmp.Or(p.openBooks(ctx, sh), p.leaveOutRevoked(ctx, sh, days))
			})
		},
		AfterImport: func(ctx context.Context, sh *keyspace.Shard, event string, days map[civil.Day]bitset.Set, users func() []string) error {
			return errors.Join(
				e.eachProgram(ctx, holding(event), func(p *program) error { return p.rebuild(ctx, sh, users()) }),
				e.eachProgram(ctx, func(p *member.StoredProgram) bool {
					return slices.Contains(events.Members(e.catalog.Last(), p.Event), event) && !p.Ended
				}, func(p *program) error { return p.takeHistory(ctx, sh, days) }))
		},
		BeforeExpiry: func(ctx context.Context, sh *keyspace.Shard, event string, days []civil.Day) error {
			return e.eachProgram(ctx, holding(event), func(p *program) error { return p.beforeExpiry(ctx, sh, days) })
		},
		Pack: func(ctx context.Context, sh *keyspace.Shard) error {
			return e.eachProgram(ctx, func(*member.StoredProgram) bool { return true }, func(p *program) error { return p.shortenRankLog(ctx, sh) })
		},
		Check: func(ctx context.Context, sh *keyspace.Shard, found keyspace.Checker) error {
			return e.eachProgram(ctx, func(p *member.StoredProgram) bool { return p.CopyThrough == 0 }, func(p *program) error { return p.check(ctx, sh, found) })
		},
	}
}

func holding(event string) func(*member.StoredProgram) bool {
	return func(p *member.StoredProgram) bool { return p.Days() == event }
}

func (e *engine) eachProgram(ctx context.Context, keep func(*member.StoredProgram) bool, visit func(*program) error) error {
	cfg, err := e.catalog.Recent(ctx)
	if err != nil {
		return err
	}
	for _, p := range e.programsWhere(cfg, keep) {
		if err := visit(p); err != nil {
			return err
		}
	}
	return nil
}

// leaveOutRevoked keeps an import from undoing what staff decided, as importing a file twice otherwise would.
func (p *program) leaveOutRevoked(ctx context.Context, sh *keyspace.Shard, days map[civil.Day]bitset.Set) error {
	revoked, err := p.revokedWithin(ctx, sh, civil.AllDays)
	for day, users := range revoked {
		for offset := range users.All() {
			days[day].Remove(offset)
		}
	}
	return err
}

// takeHistory gives a program those days of its event that lie within its dates and its audience. It pays nothing.
func (p *program) takeHistory(ctx context.Context, sh *keyspace.Shard, history map[civil.Day]bitset.Set) (err error) {
	var eligible, everyone bitset.Set
	if p.Audience != "" {
		if eligible, err = p.eligible(ctx, sh); err != nil {
			return err
		}
	}
	days := map[civil.Day]bitset.Set{}
	for day, users := range history {
		if p.Audience == "" {
			users = slices.Clone(users)
		} else {
			users = bitset.And(users, eligible)
		}
		if p.Holds(day) && users.Count() > 0 {
			days[day] = users
			everyone.Merge(users)
		}
	}
	if err := cmp.Or(p.leaveOutRevoked(ctx, sh, days), p.leaveOutShifted(ctx, sh, days, everyone)); err != nil || len(days) == 0 {
		return err
	}
	if _, err := p.series.Merge(ctx, sh, days, p.floor(p.clock.Now())); err != nil {
		return err
	}
	return directory.EachBatch(ctx, sh, everyone, func(users []string) error { return p.rebuild(ctx, sh, users) })
}

// leaveOutShifted is for users whose days are not the store's, which an event's history has. Their event may be under
// the date next to their own, so a day could count twice once the program has seen their events, or lie in their future.
func (p *program) leaveOutShifted(ctx context.Context, sh *keyspace.Shard, days map[civil.Day]bitset.Set, everyone bitset.Set) error {
	if p.DayStartsAt == 0 && (!p.UserZones || len(p.zones) == 1) {
		return nil
	}
	return directory.EachBatch(ctx, sh, everyone, func(users []string) error {
		members, err := p.lookup(ctx, sh, users)
		for _, m := range members {
			if m.offset == directory.NoOffset || p.DayStartsAt == 0 && m.clock.Zone.String() == p.storeZone.String() {
				continue
			}
			first := m.clock.At(p.clock.Now()) + 1
			if m.record.At != 0 {
				first = min(first, p.CountsSince)
			}
			for day := first; day <= p.clock.Today(); day++ {
				days[day].Remove(m.offset)
			}
		}
		return err
	})
}

// copyHistory gives a program the earlier days of its event. It can be repeated.
func (e *engine) copyHistory(ctx context.Context, key string) error {
	p, err := e.programIn(e.catalog.Last(), key)
	if err != nil {
		return err
	}
	span := civil.Span(events.Kept(p.cfg, p.Event, e.clock.Today()).Start, p.CopyThrough)
	err = e.space.EachShard(ctx, func(ctx context.Context, sh *keyspace.Shard) error {
		days := map[civil.Day]bitset.Set{}
		if err := e.rules.Days.EachDay(ctx, sh, events.SeriesOf(p.cfg, p.Event), span, func(day civil.Day, users bitset.Set) { days[day] = users }); err != nil {
			return err
		}
		return p.takeHistory(ctx, sh, days)
	})
	if err != nil {
		return err
	}
	return e.catalog.Change(ctx, func(c *config.Config, edit *catalog.Edit) error {
		if now, exists := member.ProgramSection.Get(c, key); exists && now.Event == p.Event {
			now.CopyThrough = 0
			member.ProgramSection.Put(edit, key, now)
		}
		return nil
	})
}
