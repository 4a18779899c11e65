package checkin

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/jobs"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
)

// Delete removes a program with its days, streaks and boards. Users keep their points, and stay active on those days.
// It goes on if ctx is cancelled, and a job finishes it after a crash.
func (ps *Programs) Delete(ctx context.Context, key string) error {
	ctx = context.WithoutCancel(ctx)
	err := ps.e.catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		p, err := member.GetProgram(c, key)
		switch {
		case err != nil || p.Deleting:
			return err
		case p.Key == DefaultProgram:
			return fault.Input("key", "default_program_stays", "the program %q is built in, and cannot be deleted", p.Key)
		}
		p.Deleting, p.Ended = true, true
		member.PutProgram(c, e, p)
		e.Audit(audit.Entry{Action: "program.delete", Subject: key, Before: audit.Value("name", p.Name), After: audit.State("deleted")})
		return ps.e.rules.CheckUnused(c, member.ProgramRef(key))
	})
	if err != nil {
		return err
	}
	return ps.e.finishDeletion(ctx, key)
}

// finishDeletion drops the data again after the program, as a check-in may have been on its way.
func (e *engine) finishDeletion(ctx context.Context, key string) error {
	cfg := e.catalog.Last()
	drop := func(ctx context.Context, sh *keyspace.Shard) error {
		v := keyspace.View{Shard: sh, Space: e.space, Config: cfg, Now: e.clock.Now()}
		if err := member.DropKeys(ctx, v, key, slices.Concat([]member.ProgramKind{member.Records, changesKey, notesKey, pastKey, pastYearKey}, ranking.Keys)...); err != nil {
			return err
		}
		return series.Event(member.EventOf(key)).Drop(ctx, sh)
	}
	if err := e.space.EachShard(ctx, drop); err != nil {
		return err
	}
	removed := false
	err := e.catalog.Change(ctx, func(c *config.Config, edit *catalog.Edit) error {
		p, _ := member.ProgramSection.Get(c, key)
		if removed = p.Deleting; removed {
			member.ProgramSection.Remove(edit, key)
			events.Section.Remove(edit, p.Days())
		}
		return nil
	})
	if err != nil || !removed {
		return err
	}
	e.caches.Delete(key)
	return e.space.EachShard(ctx, drop)
}

// Job is for package bitstore: it finishes the copies and deletions that were cut short.
func Job(ps *Programs) jobs.Job {
	return jobs.Job{Name: "programs", Every: 10 * time.Minute, Run: func(ctx context.Context) error {
		cfg, err := ps.e.catalog.Fresh(ctx)
		if err != nil {
			return err
		}
		for _, entry := range member.ProgramSection.In(cfg) {
			if entry.Value.Deleting {
				err = errors.Join(err, ps.e.finishDeletion(ctx, entry.Name))
			} else if entry.Value.CopyThrough != 0 {
				err = errors.Join(err, ps.e.copyHistory(ctx, entry.Name))
			}
		}
		return err
	}}
}
