// Package events keeps the names that writers make up, the history limits of events, and users' properties.
// Each value of a property has a small code, and each user has one code of each property.
package events

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
)

// The events that every store has.
const (
	Active  = "active"
	Checkin = "checkin"
)

// ActiveSeries is the days of the event that every store has.
var ActiveSeries = series.Event(Active)

const (
	// MaxNames is the most distinct events that a store holds, the two built-in ones included.
	MaxNames = 2000
	// MaxNamesFromApps is how many of them public keys may add, so that those cannot use them up.
	MaxNamesFromApps = MaxNames / 2
)

// Stored is what the config holds on an event, besides that it exists.
type Stored struct {
	KeepDays int `json:"keep_days,omitempty"` // 0 for ever
	// Floor is the earliest day that earlier limits have left. Raising a limit brings nothing back.
	Floor civil.Day `json:"floor,omitempty"`
	// OfProgram says that it holds the days of a check-in program, and so does not count against [MaxNames].
	OfProgram bool `json:"of_program,omitempty"`
	// Passive says that doing it does not make a user active.
	Passive bool `json:"passive,omitempty"`
	// AnyOf makes it a group, which has no days of its own.
	AnyOf []string `json:"any_of,omitempty"`
	// SplitOf makes it one value of another event's split. It has that event's limit, and does not count against [MaxNames].
	SplitOf     string `json:"split_of,omitempty"`
	DisplayName string `json:"display_name,omitempty"`
	Hidden      bool   `json:"hidden,omitempty"`
	FromApp     bool   `json:"from_app,omitempty"` // a public key has added it
	// AppsSince is the earliest day for which a public key has sent it. A new program takes no history from then on.
	AppsSince civil.Day `json:"apps_since,omitempty"`
}

// Section has every event, by name.
var Section = &config.Section[Stored]{
	Name:     "event",
	Cached:   true,
	Defaults: func() map[string]Stored { return map[string]Stored{Active: {}, Checkin: {}} },
	Series:   func(name string, _ *Stored) []string { return []string{string(series.Event(name))} },
}

// Members returns the events of a group, or else the event itself.
func Members(c *config.Config, event string) []string {
	if limit, _ := Section.Get(c, event); limit.AnyOf != nil {
		return limit.AnyOf
	}
	return []string{event}
}

// IsGroup reports whether a name is that of a group.
func IsGroup(c *config.Config, event string) bool { return Members(c, event)[0] != event }

// IsPassive reports whether doing an event leaves a user inactive.
func IsPassive(c *config.Config, event string) bool {
	stored, _ := Section.Get(c, event)
	return stored.Passive || stored.SplitOf != "" // the whole event makes its users active
}

// SeriesOf returns what a [series.Reader] reads for an event or a group.
func SeriesOf(c *config.Config, event string) series.Name {
	return series.AnyEvent(Members(c, event)...)
}

// CheckOwnsDays refuses a group, where days are to be written or removed.
func CheckOwnsDays(c *config.Config, event string) error {
	if IsGroup(c, event) {
		return fault.Input("event", "event_is_group", "%q is a group of events, and has no days of its own; use one of its events", event)
	}
	return nil
}

// CheckExists refuses a name that no event has.
func CheckExists(c *config.Config, field, name string) error {
	if !Section.Has(c, name) {
		return fault.Input(field, "event_not_found", "no event is named %.128q", name)
	}
	return nil
}

// Floor returns the earliest day of an event that is kept, or 0. The clock decides it; deleting only follows.
func Floor(c *config.Config, event string, today civil.Day) civil.Day {
	limit, _ := Section.Get(c, event)
	if limit.SplitOf != "" {
		return Floor(c, limit.SplitOf, today)
	}
	for _, member := range limit.AnyOf {
		limit.Floor = max(limit.Floor, Floor(c, member, today))
	}
	if limit.KeepDays == 0 {
		return limit.Floor
	}
	return max(limit.Floor, today-civil.Day(limit.KeepDays)+1)
}

// Kept returns the days of an event that have not expired.
func Kept(c *config.Config, event string, today civil.Day) civil.Run {
	return civil.Span(max(1, Floor(c, event, today)), civil.AllDays.End)
}

// CheckKept refuses a range that starts before the floor.
func CheckKept(c *config.Config, field, event string, from, today civil.Day) error {
	if floor := Floor(c, event, today); floor > 0 && from < floor {
		return fault.Input(field, "history_expired", "the history of %q before %s has expired, and this needs %s", event, floor, from)
	}
	return nil
}

// Names hands out the names of events.
var Names = &Registry[Stored]{
	Section: Section, Max: MaxNames, Uncounted: func(l *Stored) bool { return l.OfProgram || l.SplitOf != "" },
	TooMany: func(name string) error {
		return fault.Input("event", "too_many_events",
			"event %q would pass the limit of %d event names; keep IDs out of names, or delete an event", name, MaxNames)
	},
	Drop: func(ctx context.Context, space *keyspace.Space, name string) error {
		return space.EachShard(ctx, series.Event(name).Drop)
	},
}

// IsHidden reports whether staff have hidden an event, or the event of which it is a part.
func IsHidden(c *config.Config, event string) bool {
	stored, _ := Section.Get(c, event)
	return stored.Hidden || stored.SplitOf != "" && IsHidden(c, stored.SplitOf)
}
