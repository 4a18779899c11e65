package bitstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

var trackScript = script("track")

// The events that every store has.
const (
	// ActiveEvent is also set by every tracked event, imported row and real check-in.
	ActiveEvent = "active"
	// CheckinEvent holds the days on users' calendars.
	CheckinEvent = "checkin"
)

const maxBatch = 10_000

// clockSkew is how far a client's clock may run ahead before its events count as being in the future.
const clockSkew = 5 * time.Minute

// Activity records what users do.
type Activity struct{ s *Store }

// Event says that a user did something. Only its day is kept.
type Event struct {
	User string
	Name string    // [ActiveEvent] by default
	Time time.Time // now by default
}

// Track records up to 10,000 events, or none of them if one is invalid. Sending an event again changes nothing.
func (a *Activity) Track(ctx context.Context, events ...Event) error {
	events, err := a.resolve(events, a.s.Now())
	if err != nil {
		return err
	}
	return a.write(ctx, events)
}

// resolve checks events and returns a copy with the defaults filled in.
func (a *Activity) resolve(events []Event, now time.Time) ([]Event, error) {
	if err := checkRange("events", "the number of events", len(events), 0, maxBatch); err != nil {
		return nil, err
	}
	resolved := make([]Event, len(events))
	for i, e := range events {
		e.Name, e.Time = cmp.Or(e.Name, ActiveEvent), e.Time.In(a.s.zone)
		if e.Time.IsZero() || (e.Time.After(now) && e.Time.Sub(now) <= clockSkew) {
			e.Time = now
		}
		err := cmp.Or(checkUser(e.User), checkEventName(e.Name), checkHappened("time", DayOf(e.Time), DayOf(now)))
		if e.Name == CheckinEvent {
			err = invalid("event", "%q cannot be tracked, as it keeps streaks and rewards; check the user in or import the days", e.Name)
		}
		if err != nil {
			return nil, invalid(fmt.Sprintf("events[%d].%s", i, Explain(err).Field), "event %d: %v", i+1, err)
		}
		resolved[i] = e
	}
	return resolved, nil
}

func (a *Activity) write(ctx context.Context, events []Event) error {
	type group struct {
		shard *shard
		name  string
		day   Day
	}
	groups, names := map[group][]string{}, map[string]bool{}
	for _, e := range events {
		g := group{a.s.shardOf(e.User), e.Name, DayOf(e.Time)}
		groups[g], names[e.Name] = append(groups[g], e.User), true
	}
	if err := a.register(ctx, names); err != nil {
		return err
	}
	var calls []call
	for g, all := range groups {
		k := g.shard.keys
		for users := range slices.Chunk(all, usersAScript/2) {
			keys := slices.Concat([]string{k.names(), k.known()}, k.day(eventSeries(g.name), g.day), k.day(activeSeries, g.day))
			keys, args := g.shard.withUsers(keys, users)
			calls = append(calls, call{trackScript, keys, append([]any{int(g.day), newToken()}, args...)})
		}
	}
	return a.s.runAll(ctx, calls)
}
