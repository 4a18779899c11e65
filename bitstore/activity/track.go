package activity

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/notices"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

const maxBatch = 10_000

// clockSkew is how far a client's clock may run ahead of midnight. An event that is no further ahead counts as now.
const clockSkew = 5 * time.Minute

// Activity records what users do.
type Activity struct {
	space      *keyspace.Space
	catalog    *catalog.Catalog
	clock      *civil.Clock
	selector   *selector.Engine
	dropped    *notices.Drops
	env        *subject.Env
	properties *Properties
	rounds     rounds
	memories   []*directory.Memory // by shard; only the round under way uses them
}

// Event says that a user or a visitor did something. Only its day is kept.
type Event struct {
	User string
	Name string    // "active" by default
	Time time.Time // now by default
	// Visitor is the ID of someone who has not signed in. Their events earn nothing. Together with User, it links the two.
	Visitor string
	// Properties are used only for the event's split.
	Properties map[string]string
}

// who returns the ID that gets the event's day.
func (e Event) who() string { return cmp.Or(e.User, e.Visitor) }

// EventName returns a name as it is stored: trimmed, and in Unicode's form NFC.
func EventName(name string) string { return events.Tidy(name) }

// Track records up to 10,000 events, or none of them if one is invalid. Sending an event again changes nothing.
// An event from before its user was erased is left out.
func (a *Activity) Track(ctx context.Context, batch ...Event) error {
	_, err := a.TrackAll(ctx, batch)
	return err
}

// TrackAll is [Activity.Track] that also says why some events were left out, by their positions.
func (a *Activity) TrackAll(ctx context.Context, batch []Event) (leftOut map[int]error, err error) {
	now := a.clock.Now()
	batch, err = a.resolve(ctx, batch, now)
	if err != nil {
		return nil, err
	}
	c := a.newCollection(Batch{Events: batch}, now)
	if err := c.leaveOutErased(ctx); err != nil {
		return nil, err
	}
	if err := events.AddAll(ctx, a.catalog, senderOf(ctx), c.names()); err != nil {
		return nil, err
	}
	return c.refused.Events, c.store(ctx)
}

// resolve checks events and returns a copy with the defaults filled in.
func (a *Activity) resolve(ctx context.Context, batch []Event, now time.Time) ([]Event, error) {
	if err := valid.Range("events", "the number of events", len(batch), 0, maxBatch); err != nil {
		return nil, err
	}
	resolved := make([]Event, len(batch))
	for i, e := range batch {
		e = a.withDefaults(e, now)
		if err := valid.All(e.checkIDs(), a.checkName(e.Name), e.checkTime(ctx, now)); err != nil {
			return nil, fault.Input(fmt.Sprintf("events[%d].%s", i, fault.Explain(err).Field), "in_event", "event %d: %v", i+1, err)
		}
		resolved[i] = e
	}
	return resolved, nil
}

// withDefaults also drops the properties that no split needs.
func (a *Activity) withDefaults(e Event, now time.Time) Event {
	c := a.catalog.Last()
	e.Name = events.ToWrite(c, cmp.Or(e.Name, events.Active))
	e.Time = e.Time.In(a.clock.Zone)
	if e.Time.IsZero() || (e.Time.After(now) && e.Time.Sub(now) <= clockSkew) {
		e.Time = now
	}
	e.Properties = a.SplitProperty(e)
	ids := Link{Visitor: e.Visitor, User: e.User}.WithoutPlaceholder()
	e.Visitor = ids.Visitor
	e.User = ids.User
	return e
}

// SplitProperty returns all of an event's properties that is going to be used. It does not ask Redis.
func (a *Activity) SplitProperty(e Event) map[string]string {
	if len(e.Properties) == 0 {
		return nil
	}
	property := a.SplitBy(e.Name)
	value := events.Tidy(e.Properties[property])
	if property == "" || value == "" {
		return nil
	}
	if valid.EventName(value) != nil {
		value = events.OtherValue
	}
	return map[string]string{property: value}
}

// SplitBy returns the property that splits an event, or "". It does not ask Redis.
func (a *Activity) SplitBy(event string) string {
	c := a.catalog.Last()
	property, isSplit := events.SplitSection.Get(c, event)
	if !isSplit {
		property, _ = events.SplitSection.Get(c, events.Tidy(cmp.Or(event, events.Active)))
	}
	return property
}

func (e Event) checkIDs() error {
	if e.Visitor == "" {
		return valid.User(e.User)
	}
	if e.User == "" {
		return checkVisitor(e.Visitor)
	}
	return Link{Visitor: e.Visitor, User: e.User}.Check()
}

func (e Event) checkTime(ctx context.Context, now time.Time) error {
	day, today := civil.DayOf(e.Time), civil.DayOf(now)
	if err := valid.Happened("time", day, today); err != nil {
		return err
	}
	if senderOf(ctx) == events.App && day < today-maxAgeFromApps {
		return fault.Input("time", "too_old_for_public_key",
			"%s is over %d days ago, which only a server's key may send", day, maxAgeFromApps)
	}
	return nil
}

func (a *Activity) checkName(name string) error {
	if err := valid.EventName(name); err != nil {
		return err
	}
	c := a.catalog.Last()
	if _, isProgram := member.ProgramOf(c, name); isProgram {
		return fault.Input("event", "event_not_trackable",
			"%q cannot be tracked, as it keeps streaks and rewards; check the user in or import the days", name)
	}
	if err := events.CheckIsWhole(c, name); err != nil {
		return err
	}
	return events.CheckOwnsDays(c, name)
}
