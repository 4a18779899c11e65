package member

import (
	"cmp"
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
)

// StoredProgram is a program, with the work on it that is not finished. A job finishes that after a crash.
type StoredProgram struct {
	Program
	// CountsSince is the day on which it first had an event.
	CountsSince civil.Day `json:"counts_since,omitempty"`
	// CopyThrough is the day up to which the history of its event has yet to be copied.
	CopyThrough civil.Day `json:"copy_through,omitempty"`
	EndedAt     int64     `json:"ended_at,omitempty"` // in Unix milliseconds; what arrived before still counts
	Deleting    bool      `json:"deleting,omitempty"`
}

// ProgramSection has every program, by key. Read it with [GetProgram]: those of the default program's rules that are settings stay there,
// so that a client which knows only the settings sees them, and wipes no others.
var ProgramSection = &config.Section[StoredProgram]{
	Name: "program", Leased: true, Remembered: true,
	Defaults: func() map[string]StoredProgram {
		return map[string]StoredProgram{DefaultProgram: {Program: NewProgram(DefaultProgram).Normalised()}}
	},
	IsFilled: func(p *StoredProgram) bool { return p.Event != "" && p.CopyThrough == 0 },
}

// GetProgram returns a program with lists of its own. No key means the default program.
func GetProgram(c *config.Config, key string) (StoredProgram, error) {
	p, exists := ProgramSection.Get(c, cmp.Or(key, DefaultProgram))
	if !exists {
		return p, fault.New(fault.NotFound, "program_not_found", "no program has the key %.80q", key)
	}
	if p.Key == DefaultProgram {
		s := catalog.SettingsOf(c)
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
	p, _ := ProgramSection.Get(c, DefaultProgram)
	return len(p.Milestones)
}

// PutProgram adds or replaces a program, and the event that holds its days.
func PutProgram(c *config.Config, e config.Editor, p StoredProgram) {
	if p.Key == DefaultProgram {
		s, all := catalog.SettingsOf(c), p.Milestones
		s.DailyPoints, s.MakeupDays, s.MakeupQuota, s.Milestones, p.Milestones = p.DailyPoints, p.MakeupDays, p.MakeupQuota, []catalog.Milestone{}, nil
		for _, m := range all {
			if m.Prize == "" && m.Freezes == 0 && !m.Total {
				s.Milestones = append(s.Milestones, catalog.Milestone{Days: m.Days, Points: m.Points, Repeat: m.Repeat})
			} else {
				p.Milestones = append(p.Milestones, m)
			}
		}
		catalog.SettingsSection.Put(e, "", s)
	} else if !ProgramSection.Has(c, p.Key) {
		events.Section.Put(e, p.Days(), events.Stored{OfProgram: true})
	}
	ProgramSection.Put(e, p.Key, p)
}

// ProgramOf returns the program whose days an event holds, if there is one.
func ProgramOf(c *config.Config, event string) (key string, found bool) {
	key, hasPrefix := strings.CutPrefix(event, eventPrefix)
	return key, event == DefaultProgram || hasPrefix && key != DefaultProgram && ProgramSection.Has(c, key)
}

// ProgramRef names a program as something that others use: it is the event that holds its days.
func ProgramRef(key string) selector.Ref {
	return selector.Ref{Section: events.Section.Name, Name: EventOf(key)}
}
