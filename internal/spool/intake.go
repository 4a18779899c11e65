package spool

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
)

// Intake writes to the store, or to the spool when the store is unavailable. Without a spool it only writes.
type Intake struct {
	Store *bitstore.Store
	Spool *Spool
}

// entry is one request. Its JSON is a stored format.
type entry struct {
	Arrived time.Time `json:"arrived"`
	Checkin *checkin  `json:"checkin,omitempty"`
	Events  []event   `json:"events,omitempty"`
}

type checkin struct {
	User   string `json:"user"`
	Source string `json:"source,omitempty"`
	Note   string `json:"note,omitempty"`
}

type event struct {
	User string    `json:"user"`
	Name string    `json:"event,omitempty"`
	Time time.Time `json:"time,omitzero"`
}

// The store checks its input before it touches Redis, so whatever comes back Unavailable is valid.
func (in Intake) canQueue(err error) bool {
	return in.Spool != nil && bitstore.CodeOf(err) == bitstore.Unavailable
}

func (in Intake) queue(e entry) error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return in.Spool.add(text)
}

// CheckIn never queues a make-up, as whether it is allowed depends on what Redis holds.
func (in Intake) CheckIn(ctx context.Context, c bitstore.Checkin) (receipt bitstore.Receipt, queued bool, err error) {
	arrived := in.Store.Now()
	receipt, err = in.Store.Checkins.CheckIn(ctx, c)
	if today := bitstore.DayOf(arrived); in.canQueue(err) && (c.Date == 0 || c.Date == today) {
		return bitstore.Receipt{Date: today}, true, in.queue(entry{Arrived: arrived, Checkin: &checkin{c.User, c.Source, c.Note}})
	}
	return receipt, false, err
}

// Track records or queues events.
func (in Intake) Track(ctx context.Context, events []bitstore.Event) (queued bool, err error) {
	e := entry{Arrived: in.Store.Now()}
	if err := in.Store.Activity.Track(ctx, events...); !in.canQueue(err) {
		return false, err
	}
	for _, tracked := range events {
		e.Events = append(e.Events, event(tracked))
	}
	return true, in.queue(e)
}

// Replay writes some of the oldest entries to the store, and returns how many.
func (in Intake) Replay(ctx context.Context) (int, error) {
	return in.Spool.drain(func(text []byte) error {
		var e entry
		if err := json.Unmarshal(text, &e); err != nil {
			return err
		}
		err := in.replay(ctx, e)
		if bitstore.CodeOf(err) == bitstore.Invalid { // it never will be valid, and must not hold up the rest
			slog.Error("a spooled write was dropped", "arrived", e.Arrived, "error", err)
			return nil
		}
		return err
	})
}

func (in Intake) replay(ctx context.Context, e entry) error {
	if c := e.Checkin; c != nil {
		return in.Store.Checkins.Replay(ctx, bitstore.Checkin{User: c.User, Source: c.Source, Note: c.Note}, e.Arrived)
	}
	events := make([]bitstore.Event, len(e.Events))
	for i, spooled := range e.Events {
		events[i] = bitstore.Event(spooled)
	}
	return in.Store.Activity.Replay(ctx, events, e.Arrived)
}
