package programs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/settings"
)

// Stored is a program, with the work on it that is not finished. A job finishes that after a crash.
type Stored struct {
	Program
	// CountsSince is the day on which it first had an event.
	CountsSince civil.Day `json:"counts_since,omitempty"`
	// CopyThrough is the day up to which the history of its event has yet to be copied.
	CopyThrough civil.Day `json:"copy_through,omitempty"`
	EndedAt     int64     `json:"ended_at,omitempty"` // in Unix milliseconds; what arrived before still counts
	Deleting    bool      `json:"deleting,omitempty"`
}

// Section has every program, by key. Read it with [Get]: those of the default program's rules that are settings stay there,
// so that a client which knows only the settings sees them, and wipes no others.
var Section = &config.Section[Stored]{
	Name: "program", Leased: true, Remembered: true,
	Defaults: func() map[string]Stored { return map[string]Stored{Default: {Program: New(Default).Normalised()}} },
	IsFilled: func(p *Stored) bool { return p.Event != "" && p.CopyThrough == 0 },
}

// Get returns a program with lists of its own. No key means the default program.
func Get(c *config.Config, key string) (Stored, error) {
	p, exists := Section.Get(c, cmp.Or(key, Default))
	if !exists {
		return p, fault.New(fault.NotFound, "program_not_found", "no program has the key %.80q", key)
	}
	if p.Key == Default {
		s := settings.Of(c)
		p.DailyPoints, p.MakeupDays, p.MakeupQuota, p.Milestones = s.DailyPoints, s.MakeupDays, s.MakeupQuota, slices.Clip(p.Milestones)
		for _, m := range s.Milestones {
			p.Milestones = append(p.Milestones, ProgramMilestone{Days: m.Days, Points: m.Points, Repeat: m.Repeat})
		}
	}
	p.Program = p.Normalised()
	return p, nil
}

// MilestonesOutsideSettings counts those of the default program that the settings do not hold.
func MilestonesOutsideSettings(c *config.Config) int {
	p, _ := Section.Get(c, Default)
	return len(p.Milestones)
}

// Put adds or replaces a program, and the event that holds its days.
func Put(c *config.Config, e config.Editor, p Stored) {
	if p.Key == Default {
		s, all := settings.Of(c), p.Milestones
		s.DailyPoints, s.MakeupDays, s.MakeupQuota, s.Milestones, p.Milestones = p.DailyPoints, p.MakeupDays, p.MakeupQuota, []settings.Milestone{}, nil
		for _, m := range all {
			if m.Prize == "" && m.Freezes == 0 && !m.Total {
				s.Milestones = append(s.Milestones, settings.Milestone{Days: m.Days, Points: m.Points, Repeat: m.Repeat})
			} else {
				p.Milestones = append(p.Milestones, m)
			}
		}
		settings.Section.Put(e, "", s)
	} else if !Section.Has(c, p.Key) {
		events.Section.Put(e, p.Days(), events.Stored{OfProgram: true})
	}
	Section.Put(e, p.Key, p)
}

// KeyOf returns the program whose days an event holds, if there is one.
func KeyOf(c *config.Config, event string) (key string, found bool) {
	key, hasPrefix := strings.CutPrefix(event, eventPrefix)
	return key, event == Default || hasPrefix && key != Default && Section.Has(c, key)
}

// Ref names a program as something that others use: it is the event that holds its days.
func Ref(key string) selector.Ref {
	return selector.Ref{Section: events.Section.Name, Name: EventOf(key)}
}
