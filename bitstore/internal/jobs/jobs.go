// Package jobs runs periodic work on one server at a time.
package jobs

import (
	"context"
	"embed"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Kinds are the keys of leases.
var Kinds keyspace.Kinds

// For each job, who holds it, when they last said so, and when it last finished.
var jobKey = Kinds.Add(keyspace.Kind{
	Name: "job", Meta: true, Type: keyspace.Hash, List: keyspace.Unlisted, Backup: keyspace.NotCopied, InEmptyStore: true,
	Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
})

//go:embed lua
var luaFiles embed.FS

var (
	scripts       = conn.LoadScripts(luaFiles)
	claimScript   = scripts.Script("claim")
	releaseScript = scripts.Script("release")
)

// Job is periodic work. Run must be safe to stop at any point and to run again, because that is how a job resumes.
// It must stop when its context ends, which it does when the lease is lost.
type Job struct {
	Name  string
	Every time.Duration
	Run   func(context.Context) error
}

// UsualTerm is the [Runner.Term] of a store.
const UsualTerm = 30 * time.Second

// Runner runs jobs under their leases.
type Runner struct {
	Meta  *keyspace.Shard
	Clock *civil.Clock
	// Term is how long a lease lasts without being renewed, and so how long a job waits after a crash.
	// A runner renews its leases, and looks for jobs that are due, six times in a term.
	Term time.Duration
}

func (r *Runner) tick() time.Duration { return r.Term / 6 }

// Repeat runs a job whenever it is due, until ctx ends. A job that fails stays due. Only the first of a row of
// failures is logged, as an outage would otherwise fill the log.
func (r *Runner) Repeat(ctx context.Context, job Job) {
	for failing := false; ctx.Err() == nil; pause(ctx, r.tick()) {
		err := fault.Catch(func() error {
			_, err := r.try(ctx, job, job.Every)
			return err
		})
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("a job failed, and will be tried again", "job", job.Name, "error", err)
		}
		failing = err != nil
	}
}

// RunNow runs a job even if it is not due. If another server is running it, it waits for that one first.
func (r *Runner) RunNow(ctx context.Context, job Job) error {
	for {
		if ran, err := r.try(ctx, job, 0); ran || err != nil {
			return err
		}
		pause(ctx, min(r.tick(), 100*time.Millisecond))
	}
}

// RunIfFree runs a job even if it is not due, unless another server is running it.
func (r *Runner) RunIfFree(ctx context.Context, job Job) error {
	_, err := r.try(ctx, job, 0)
	return err
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// try runs a job, unless someone holds it or it finished less than rest ago.
func (r *Runner) try(ctx context.Context, job Job, rest time.Duration) (ran bool, err error) {
	keys, holder := []string{jobKey.Named(r.Meta, job.Name)}, codec.NewToken()
	claim := func(ctx context.Context, renewal bool) (bool, error) {
		now := r.Clock.Now().UnixMilli()
		return r.Meta.DB.Run(ctx, claimScript, keys, holder, now, r.Term.Milliseconds(), rest.Milliseconds(), renewal).Bool()
	}
	if claimed, err := claim(ctx, false); !claimed {
		return false, err
	}
	work, stop := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() { stop(fault.Catch(func() error { return r.renew(work, claim) })) })
	err = fault.Catch(func() error { return job.Run(work) })
	if err != nil && work.Err() != nil {
		err = context.Cause(work)
	}
	stop(nil)
	renewing.Wait()
	// If this fails, the lease runs out by itself.
	_ = r.Meta.DB.Run(context.WithoutCancel(ctx), releaseScript, keys, holder, r.Clock.Now().UnixMilli(), err == nil).Err()
	return true, err
}

var errLost = errors.New("another server has taken the job over")

// renew keeps a lease until ctx ends, and fails as soon as it cannot be sure of it.
func (r *Runner) renew(ctx context.Context, claim func(context.Context, bool) (bool, error)) error {
	for {
		pause(ctx, r.tick())
		held, err := claim(ctx, true)
		if err != nil {
			return err
		}
		if !held {
			return errLost
		}
	}
}
