package checkin

import (
	"context"
	"errors"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// Delete removes a program with its days, streaks and boards. Users keep their points, and stay active on those days.
// It goes on if ctx is cancelled, and a job finishes it after a crash.
func (ps *Programs) Delete(ctx context.Context, key string) error {
	ctx = context.WithoutCancel(ctx)
	err := ps.e.catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		p, err := member.GetProgram(c, key)
		if err != nil || p.Deleting {
			return err
		}
		if p.Key == streak.DefaultProgram {
			return fault.Input("key", "default_program_stays", "the program %q is built in, and cannot be deleted", p.Key)
		}
		if err := ps.e.selector.CheckUnused(c, member.ProgramRef(key)); err != nil {
			return err
		}
		p.Deleting = true
		p.Ended = true
		member.PutProgram(c, e, p)
		e.Audit(audit.Entry{Action: "program.delete", Subject: key, Before: audit.Value("name", p.Name), After: audit.State("deleted")})
		return nil
	})
	if err != nil {
		return err
	}
	return ps.e.finishDeletion(ctx, key)
}

// finishDeletion drops the data again after the program, as a check-in may have been on its way.
func (e *engine) finishDeletion(ctx context.Context, key string) error {
	cfg := e.catalog.Last()
	programKinds := slices.Concat([]member.ProgramKind{member.Records, member.Changes, notesKey, pastKey, pastYearKey}, ranking.Keys)
	drop := func(ctx context.Context, sh *keyspace.Shard) error {
		v := keyspace.View{Shard: sh, Space: e.space, Config: cfg, Now: e.clock.Now()}
		if err := member.DropKeys(ctx, v, key, programKinds...); err != nil {
			return err
		}
		return series.Event(streak.EventOf(key)).Drop(ctx, sh)
	}
	if err := e.space.EachShard(ctx, drop); err != nil {
		return err
	}
	isRemoved := false
	err := e.catalog.Change(ctx, func(c *config.Config, edit *catalog.Edit) error {
		p, _ := member.ProgramSection.Get(c, key)
		isRemoved = p.Deleting
		if isRemoved {
			member.ProgramSection.Remove(edit, key)
			events.Section.Remove(edit, p.Days())
		}
		return nil
	})
	if err != nil || !isRemoved {
		return err
	}
	e.ranks.Forget(key)
	return e.space.EachShard(ctx, drop)
}

// finishProgramWork finishes the copies and deletions that were cut short.
func (e *engine) finishProgramWork(ctx context.Context) error {
	cfg, err := e.catalog.Fresh(ctx)
	if err != nil {
		return err
	}
	var failures []error
	for _, entry := range member.ProgramSection.In(cfg) {
		switch {
		case entry.Value.Deleting:
			failures = append(failures, e.finishDeletion(ctx, entry.Name))
		case entry.Value.CopyThrough != 0:
			failures = append(failures, e.copyHistory(ctx, entry.Name))
		}
	}
	return errors.Join(failures...)
}
