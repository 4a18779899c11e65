package views

import (
	"cmp"
	"context"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/internal/words"
)

// Catalog is the names that forms offer, and that rules are described with.
type Catalog struct {
	Events     []string
	Marks      []string
	Properties []activity.Property
	Programs   []checkin.Program
	Audiences  []bitstore.Audience
	Empty      bool           // no user is known yet; for reports only
	Silences   []bitstore.Run // for reports only
	KeptFrom   bitstore.Day   // the first day that the report's events all have; for reports only
}

var everyone = []choice{{"", "Everyone"}}

const deletedAudience words.Message = "a deleted audience"

func (c Catalog) audienceOptions() (options []option) {
	for _, a := range c.Audiences {
		options = append(options, option{a.ID, a.Name})
	}
	return options
}

func (c Catalog) propertyOptions() []option {
	return optionsOf(mapped(c.Properties, func(p activity.Property) string { return p.Name }))
}

func (c Catalog) audience(id string) (_ bitstore.Audience, found bool) {
	for _, a := range c.Audiences {
		if a.ID == id {
			return a, true
		}
	}
	return bitstore.Audience{}, false
}

func (c Catalog) audienceName(ctx context.Context, id string) string {
	a, _ := c.audience(id)
	return cmp.Or(a.Name, say(ctx, deletedAudience))
}

func (c Catalog) eventOptions(ctx context.Context) (options []option) {
	for _, event := range c.Events {
		options = append(options, option{event, eventName(ctx, event)})
	}
	return options
}

// EventName translates the events that are built in.
func EventName(l *words.Language, event string) string {
	switch event {
	case bitstore.ActiveEvent:
		return l.Say("active")
	case bitstore.CheckinEvent:
		return l.Say("checkin")
	}
	if key, isProgram := programOfEvent(event); isProgram {
		return l.Say("checkin:%s", key)
	}
	return event
}

func programOfEvent(event string) (key string, found bool) {
	return strings.CutPrefix(event, bitstore.CheckinEvent+":")
}

func eventName(ctx context.Context, event string) string { return EventName(language(ctx), event) }

func eventList(ctx context.Context, events []string) string {
	return language(ctx).List(mapped(events, func(event string) string { return eventName(ctx, event) })...)
}
