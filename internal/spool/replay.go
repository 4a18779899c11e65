package spool

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
)

// Replay writes some of the oldest entries to the store, and returns how many. It also takes over the spools of
// servers that have died. Only one goroutine may call it at a time.
func (in Intake) Replay(ctx context.Context) (int, error) {
	unadopted := in.Spool.adopt()
	for _, path := range in.Spool.folder.setAside {
		in.Store.Drops.Note(upkeep.DroppedSpoolFile, 1, filepath.Base(path))
	}
	in.Spool.folder.setAside = nil
	replayed, err := in.Spool.drain(func(text []byte) error { return in.replayOrSetAside(ctx, text) })
	return replayed, errors.Join(err, unadopted, in.Spool.renew())
}

// replayOrSetAside fails only for an outage, so that one request never holds up the rest.
func (in Intake) replayOrSetAside(ctx context.Context, text []byte) error {
	e, err := parseEntry(text, in.Store.Now())
	if err != nil {
		return in.setDamagedAside(text, err)
	}
	err = in.replay(ctx, e)
	switch {
	case err == nil || isOutage(ctx, err):
		return err
	case fault.CodeOf(err) == fault.Invalid: // it was valid when it was queued
		return in.setDamagedAside(text, err)
	}
	return in.setFailedAside(text, err)
}

func isOutage(ctx context.Context, err error) bool {
	return fault.CodeOf(err) == fault.Unavailable || ctx.Err() != nil
}

func (in Intake) setDamagedAside(text []byte, damage error) error {
	path, err := in.Spool.setAside(text)
	if err != nil {
		return err
	}
	slog.Error("a damaged request in the spool was set aside for a day", "file", path, "error", damage)
	in.Store.Drops.Note(upkeep.DroppedSpoolEntry, 1, filepath.Base(path))
	return nil
}

func (in Intake) replayCheckin(ctx context.Context, c *waitingCheckin, arrived time.Time) error {
	if !c.UnlessErasedSince.IsZero() {
		erased, err := in.Store.Users.ErasedSince(ctx, c.UnlessErasedSince, c.User)
		if err != nil {
			return err
		}
		if len(erased) > 0 {
			in.Store.Drops.Note(upkeep.DroppedErasedUser, 1, "")
			return nil
		}
	}
	request := checkin.Checkin{User: c.User, Source: c.Source, Note: c.Note, TimeZone: c.TimeZone}
	return in.Store.Checkins.In(c.Program).Replay(ctx, request, arrived)
}

// replayUses returns only when Redis has the exposure, as the entry is removed next.
func (in Intake) replayUses(ctx context.Context, uses []rollout.Use) error {
	if len(uses) == 0 {
		return nil
	}
	if err := in.Store.Flags.Flush(ctx); err != nil { // the outage may have left no room in memory
		return err
	}
	for _, use := range uses {
		if err := in.Store.Flags.NoteUse(ctx, use); err != nil && !isRefusal(err) {
			return err
		}
	}
	return in.Store.Flags.Flush(ctx)
}

func (in Intake) replay(ctx context.Context, e entry) error {
	if e.Checkin != nil {
		return in.replayCheckin(ctx, e.Checkin, e.Arrived)
	}
	if err := in.replayUses(ctx, e.Uses); err != nil {
		return err
	}
	if e.App != nil {
		ctx = activity.WithApp(ctx, *e.App)
	}
	_, err := in.Store.Activity.Collect(ctx, e.batch(), e.Arrived)
	return err
}
