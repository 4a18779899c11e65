package checkin

import (
	"cmp"
	"context"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
)

// Programs defines the check-in programs. Every store has the default one, whose key is "checkin".
type Programs struct{ e *engine }

// Program is one check-in with its own streaks, rewards and boards.
type Program = member.Program

// Milestone is a program's reward for reaching a streak, or a total of days.
type Milestone = member.ProgramMilestone

// DefaultProgram is the key of the program that every store has.
const DefaultProgram = member.DefaultProgram

// NewProgram returns a program with the default rules.
func NewProgram(key string) Program { return member.NewProgram(key) }

const (
	maxLivePrograms = 100
	maxPrograms     = 2000 // erasing a user visits each
)

// List returns all programs: the default one, and then the others by key.
func (ps *Programs) List(ctx context.Context) ([]Program, error) {
	cfg, err := ps.e.catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	all := make([]Program, 1)
	for _, key := range member.ProgramSection.Names(cfg) {
		if p, _ := member.GetProgram(cfg, key); key == DefaultProgram {
			all[0] = p.Program
		} else {
			all = append(all, p.Program)
		}
	}
	return all, nil
}

// Get returns one program.
func (ps *Programs) Get(ctx context.Context, key string) (Program, error) {
	cfg, err := ps.e.catalog.Fresh(ctx)
	if err != nil {
		return Program{}, err
	}
	p, err := member.GetProgram(cfg, key)
	return p.Program, err
}

// Save creates or replaces a program. See [Programs.Update].
func (ps *Programs) Save(ctx context.Context, p Program) (saved Program, isNew bool, err error) {
	saved, err = ps.Update(ctx, p.Key, func(current *Program, exists bool) error {
		*current, isNew = p, !exists
		return nil
	})
	return saved, isNew, err
}

// End closes a program now. Its streaks, boards and report stay.
func (ps *Programs) End(ctx context.Context, key string) (Program, error) {
	if _, err := ps.Get(ctx, key); err != nil {
		return Program{}, err
	}
	return ps.Update(ctx, key, func(p *Program, _ bool) error {
		p.Ended = true
		return nil
	})
}

// Update lets edit change a program, or one with the default rules if the key is new. It may call edit again.
// New rules apply from the next check-in: streaks, freezes and deadlines stay as they are, and nothing is paid for the past.
// If the program has a new event, Update returns when that event's history has given its streaks.
func (ps *Programs) Update(ctx context.Context, key string, edit func(p *Program, exists bool) error) (Program, error) {
	var next member.StoredProgram
	err := ps.e.catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		old, missing := member.GetProgram(c, key)
		if next = old; missing != nil {
			next.Program = NewProgram(key)
		}
		next.Program = next.Normalised()
		if err := edit(&next.Program, missing == nil); err != nil {
			return err
		}
		next.Key = key
		next.Program = next.Normalised()
		if err := ps.check(c, old, next.Program); err != nil {
			return err
		}
		entry := audit.Changed("program.save", key, &old.Program, &next.Program)
		if missing != nil {
			entry = audit.Changed("program.save", key, new(NewProgram(key)), &next.Program)
			entry.Before = nil
		} else if entry.Before == nil && entry.After == nil {
			return nil
		}
		if next.Event != old.Event && next.Event != "" {
			next.CopyThrough, next.CountsSince = ps.e.clock.Today(), cmp.Or(old.CountsSince, ps.e.clock.Today())
		}
		if next.Ended && !old.Ended {
			next.EndedAt = ps.e.clock.Now().UnixMilli()
		}
		member.PutProgram(c, e, next)
		e.Audit(entry)
		return ps.addEvent(c, e, next.Program)
	})
	if err == nil && next.CopyThrough != 0 {
		err = ps.e.copyHistory(context.WithoutCancel(ctx), key)
	}
	return next.Program, err
}

// addEvent lets a program count an event that has never been sent.
func (ps *Programs) addEvent(c *config.Config, e *catalog.Edit, p Program) error {
	if p.Event == "" || p.HasEnded(ps.e.clock.Today()) {
		return nil
	}
	return events.Names.Add(c, e, p.Event)
}

func (ps *Programs) check(c *config.Config, old member.StoredProgram, p Program) error {
	today, live := ps.e.clock.Today(), 0
	for _, entry := range member.ProgramSection.In(c) {
		if entry.Name != p.Key && !entry.Value.HasEnded(today) {
			live++
		}
	}
	countsCheckins := slices.ContainsFunc(events.Members(c, p.Event), func(event string) bool {
		_, isProgram := member.ProgramOf(c, event)
		return isProgram || event == events.Active
	})
	switch isNew := old.Key == ""; {
	case p.Check() != nil:
		return p.Check()
	case old.Deleting:
		return fault.New(fault.Conflict, "program_being_deleted", "the program %q is being deleted; try again in a minute", p.Key)
	case isNew && events.Section.Has(c, p.Days()):
		return fault.Input("key", "program_key_taken", "the event %q exists, and the program would need its name; delete that event, or choose another key", p.Days())
	case isNew && len(member.ProgramSection.In(c)) >= maxPrograms:
		return fault.Input("key", "too_many_programs", "the store has its limit of %d programs; delete one that has ended", maxPrograms)
	case countsCheckins || p.Event == p.Days():
		return fault.Input("event", "program_event_built_in", "a program counts an event that your app sends, not %q", p.Event)
	case p.HasEnded(today):
		return nil
	case live >= maxLivePrograms:
		return fault.Input("key", "too_many_live_programs", "the store has its limit of %d programs that have not ended; end one first", maxLivePrograms)
	case p.Audience != "" && !selector.AudienceSection.Has(c, p.Audience):
		return fault.Input("audience", "audience_not_found", "no audience has the ID %.40q", p.Audience)
	}
	return nil
}

func usedByAProgram(e *selector.Engine, c *config.Config, ref selector.Ref) error {
	for _, entry := range member.ProgramSection.In(c) {
		p := entry.Value
		if !p.HasEnded(e.Catalog.Clock.Today()) && (ref == selector.AudienceRef(p.Audience) || ref == selector.Ref{Section: events.Section.Name, Name: p.Event}) {
			return fault.New(fault.Conflict, "used_by_program", "the program %q uses it; change that first", p.Name)
		}
	}
	return nil
}
