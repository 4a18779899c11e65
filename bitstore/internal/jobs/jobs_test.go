package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/jobs"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	redistest.Main(m)
}

// The clock moves only when a test moves it, so a short term makes runners look often, and nothing else.
const term = 30 * time.Millisecond

// servers are runners of one store.
type servers struct {
	t       *testing.T
	options bitstore.Options
	clock   *redistest.Clock
}

func newServers(t *testing.T) servers {
	return servers{t, redistest.Options(), redistest.NewClock("2026-01-05T09:00:00Z")}
}

func (s servers) runner(now func() time.Time) *jobs.Runner {
	db := Must(conn.Dial(conn.Options{URL: s.options.URL, Timeout: time.Minute}))
	s.t.Cleanup(func() { _ = db.Close() })
	return &jobs.Runner{Meta: keyspace.NewMeta(db, s.options.Prefix), Clock: &civil.Clock{Zone: time.UTC, Source: now}, Term: term}
}

// repeat runs a job on a new server, and returns what waits until that has looked at the clock some more times.
func (s servers) repeat(job jobs.Job) (awaitTries func()) {
	var looks atomic.Int64
	r := s.runner(func() time.Time { looks.Add(1); return s.clock.Now() })
	var running sync.WaitGroup
	running.Go(func() { r.Repeat(s.t.Context(), job) })
	s.t.Cleanup(running.Wait)
	return func() {
		goal := looks.Load() + 4
		Eventually(s.t, "more tries", func() bool { return looks.Load() >= goal })
	}
}

func counting(runs *atomic.Int64) jobs.Job {
	return jobs.Job{Name: "job", Every: time.Hour, Run: func(context.Context) error { runs.Add(1); return nil }}
}

func TestAJobRunsOnceAPeriodHoweverManyServersThereAre(t *testing.T) {
	s := newServers(t)
	var runs atomic.Int64
	waits := []func(){s.repeat(counting(&runs)), s.repeat(counting(&runs)), s.repeat(counting(&runs))}
	runsAfter := func(d time.Duration) int64 {
		s.clock.Advance(d)
		for _, wait := range waits {
			wait()
		}
		return runs.Load()
	}
	Same(t, "at the start, after 59 minutes and after 60",
		[]int64{runsAfter(0), runsAfter(59 * time.Minute), runsAfter(time.Minute)}, []int64{1, 1, 2})
	Check(s.runner(s.clock.Now).RunNow(t.Context(), counting(&runs)))
	Same(t, "after being asked to run now", runsAfter(0), 3)
}

func TestAnotherServerTakesOverFromOneThatHasStopped(t *testing.T) {
	s := newServers(t)
	var runs atomic.Int64
	// Its clock stands still, so to the others it has stopped renewing once theirs moves.
	stuck, began, ended := s.runner(redistest.NewClock("2026-01-05T09:00:00Z").Now), make(chan struct{}), make(chan error)
	go func() {
		ended <- stuck.RunNow(t.Context(), jobs.Job{Name: "job", Run: func(ctx context.Context) error {
			close(began)
			<-ctx.Done()
			return ctx.Err()
		}})
	}()
	<-began
	awaitTries := s.repeat(counting(&runs))
	awaitTries()
	Same(t, "runs while it holds the lease", runs.Load(), 0)
	s.clock.Advance(term)
	Same(t, "the first server stops", fmt.Sprint(<-ended), "another server has taken the job over")
	awaitTries()
	Same(t, "runs afterwards", runs.Load(), 1)
}

func TestAJobThatPanicsOrFailsIsTriedAgain(t *testing.T) {
	var runs atomic.Int64
	awaitTries := newServers(t).repeat(jobs.Job{Name: "job", Every: time.Hour, Run: func(context.Context) error {
		switch runs.Add(1) {
		case 1:
			panic("a bug")
		case 2:
			return errors.New("a failure")
		}
		return nil
	}})
	Eventually(t, "the third try", func() bool { return runs.Load() >= 3 })
	awaitTries()
	Same(t, "runs", runs.Load(), 3)
}
