package spool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"path/filepath"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
)

// Intake writes to the store, or to the spool when the store is unavailable. Without a spool it only writes.
type Intake struct {
	Store *bitstore.Store
	Spool *Spool
}

// entry is one request. Its JSON is a stored format.
type entry struct {
	Arrived  time.Time `json:"arrived"`
	Checkin  *checkin  `json:"checkin,omitempty"`
	Events   []event   `json:"events,omitempty"`
	Profiles []profile `json:"profiles,omitempty"`
}

type profile struct {
	User   string            `json:"user"`
	Values map[string]string `json:"values"`
}

type checkin struct {
	User     string `json:"user"`
	Source   string `json:"source,omitempty"`
	Note     string `json:"note,omitempty"`
	Program  string `json:"program,omitempty"`
	TimeZone string `json:"timezone,omitempty"`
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
	return in.Spool.add(sealed(text))
}

// CheckIn never queues a make-up, as whether it is allowed depends on what Redis holds.
func (in Intake) CheckIn(ctx context.Context, program string, c bitstore.Checkin) (receipt bitstore.Receipt, queued bool, err error) {
	arrived, checkins := in.Store.Now(), in.Store.Checkins.In(program)
	if receipt, err = checkins.CheckIn(ctx, c); !in.canQueue(err) {
		return receipt, false, err
	}
	today, isSure := checkins.DayAt(c, arrived)
	if c.Date != 0 && (c.Date != today || !isSure) {
		return receipt, false, err
	}
	return bitstore.Receipt{Date: today}, true, in.queue(entry{Arrived: arrived, Checkin: &checkin{c.User, c.Source, c.Note, program, c.TimeZone}})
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

// Collect stores or queues values of properties.
func (in Intake) Collect(ctx context.Context, profiles []activity.Profile) error {
	e := entry{Arrived: in.Store.Now()}
	if err := in.Store.Properties.Collect(ctx, profiles, time.Time{}); !in.canQueue(err) {
		return err
	}
	for _, p := range profiles {
		e.Profiles = append(e.Profiles, profile(p))
	}
	return in.queue(e)
}

// Replay writes some of the oldest entries to the store, and returns how many. It also takes over the spools of
// servers that have died. Only one goroutine may call it at a time.
func (in Intake) Replay(ctx context.Context) (int, error) {
	unadopted := in.Spool.adopt()
	for _, path := range in.Spool.folder.setAside {
		in.Store.Drops.Note(bitstore.DroppedSpoolFile, 1, filepath.Base(path))
	}
	in.Spool.folder.setAside = nil
	replayed, err := in.Spool.drain(func(text []byte) error {
		e, damage := parseEntry(text, in.Store.Now())
		if damage == nil {
			if damage = in.replay(ctx, e); bitstore.CodeOf(damage) != bitstore.Invalid {
				return damage
			}
		}
		// It was valid when it was queued. It never will be again, and must not hold up the rest.
		path, err := in.Spool.setAside(text)
		if err == nil {
			slog.Error("a damaged request in the spool was set aside", "file", path, "error", damage)
			in.Store.Drops.Note(bitstore.DroppedSpoolEntry, 1, filepath.Base(path))
		}
		return err
	})
	return replayed, errors.Join(err, unadopted)
}

const checksumField = `,"crc":`

// sealed ends an entry's JSON with a checksum of all before it. The first release wrote none, and ignores it.
func sealed(text []byte) []byte {
	open := text[:len(text)-1]
	return fmt.Appendf(slices.Clone(open), "%s%d}", checksumField, crc32.ChecksumIEEE(open))
}

func parseEntry(text []byte, now time.Time) (e entry, err error) {
	if at := bytes.LastIndex(text, []byte(checksumField)); at >= 0 { // a property may have the same name
		whole := slices.Concat(text[:at], []byte("}"))
		if !bytes.Equal(sealed(whole), text) {
			return e, errors.New("its checksum is wrong")
		}
		text = whole
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields() // a damaged name would otherwise read as a field that was left out
	if err = decoder.Decode(&e); err == nil && (e.Arrived.IsZero() || e.Arrived.Sub(now) > 24*time.Hour || !utf8.Valid(text)) {
		err = errors.New("its time of arrival is impossible, or it is not UTF-8")
	}
	return e, err
}

func (in Intake) replay(ctx context.Context, e entry) error {
	if c := e.Checkin; c != nil {
		return in.Store.Checkins.In(c.Program).Replay(ctx, bitstore.Checkin{User: c.User, Source: c.Source, Note: c.Note, TimeZone: c.TimeZone}, e.Arrived)
	}
	if e.Profiles != nil {
		profiles := make([]activity.Profile, len(e.Profiles))
		for i, spooled := range e.Profiles {
			profiles[i] = activity.Profile(spooled)
		}
		return in.Store.Properties.Collect(ctx, profiles, e.Arrived)
	}
	events := make([]bitstore.Event, len(e.Events))
	for i, spooled := range e.Events {
		events[i] = bitstore.Event(spooled)
	}
	return in.Store.Activity.Replay(ctx, events, e.Arrived)
}
