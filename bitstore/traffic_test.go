package bitstore_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/jobs"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/lift"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// traffic makes every kind of write, as clients that retry would, and runs the store's jobs beside that.
type traffic struct {
	writer
	t                     *testing.T
	users, done, failures atomic.Int64
	rounds                atomic.Int64 // that staff have finished
	stop                  atomic.Bool
}

// writeThrough keeps up the traffic before, during and after a disturbance. Everything must then have happened exactly once.
// It returns how many calls found the store unavailable.
func writeThrough(t *testing.T, url string, disturb func(*traffic)) (unavailable int64) {
	return writeWithin(t, url, 10*time.Second, disturb).failures.Load()
}

// writeWithin is writeThrough with another timeout.
func writeWithin(t *testing.T, url string, timeout time.Duration, disturb func(*traffic)) *traffic {
	clock := redistest.NewClock(writingBegins)
	o := bitstore.Options{URL: url, Shards: 8, Timeout: timeout, Now: clock.Now}
	w := &World{T: t, Clock: clock, Options: o, Store: redistest.Open(t, o)}
	load := &traffic{t: t, writer: prepareWrites(w, 10_000)}
	load.prepare()
	var writers sync.WaitGroup
	defer writers.Wait()
	defer load.stop.Store(true)
	for _, work := range []func(){load.visit, load.visit, load.visit, load.visit, load.manage, load.runJobs} {
		writers.Go(func() {
			for ; !load.stop.Load(); time.Sleep(10 * time.Millisecond) {
				work()
			}
		})
	}
	load.await(30)
	disturb(load)
	load.await(30)
	Eventually(t, "a step of the ramp", func() bool { // the jobs may be slower than the users
		ramp, _ := load.Flags.Ramp(ctx, "f")
		return ramp.Step > 1
	})
	load.stop.Store(true)
	writers.Wait()
	load.compare()
	return load
}

// prepare gives the jobs work that comes due as time passes.
func (l *traffic) prepare() {
	Must(l.Webhooks.Subscribe(ctx, func(s *wallet.Subscription) {
		s.Types, s.MinStreak, s.HoursBefore = append(s.Types, wallet.StreakAtRisk), 1, 12
	}))
	l.SaveFlag("f", rollout.FlagSettings{Enabled: true})
	var plan rollout.RampPlan
	for step := range 10 {
		plan.Steps = append(plan.Steps, rollout.RampStep{Percent: float64(step + 1), Hours: 1})
	}
	Must(l.Flags.PlanRamp(ctx, "f", plan))
}

// await waits until some more users have made all their writes.
func (l *traffic) await(users int64) {
	goal := l.done.Load() + users
	Eventually(l.t, "more users", func() bool { return l.done.Load() >= goal })
}

func (l *traffic) retry(writes ...write) {
	for _, w := range writes {
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
			err := l.try(w)
			if err == nil {
				break
			}
			if l.failures.Add(1) == 1 {
				l.t.Logf("the first failure, in %s: %v", w.name, err)
			}
			if fault.CodeOf(err) != fault.Unavailable || time.Now().After(deadline) {
				l.t.Errorf("%s: %v", w.name, err)
				return
			}
		}
	}
}

// try moves the clock while a write is kept waiting, as a lease that an outage left behind runs out only with that.
func (l *traffic) try(w write) error {
	result := make(chan error, 1)
	go func() { result <- w.do(l.writer) }()
	for {
		select {
		case err := <-result:
			return err
		case <-time.After(2 * time.Second):
			l.Clock.Advance(jobs.UsualTerm + time.Second)
		}
	}
}

func (l *traffic) visit() {
	l.retry(writesOfUser(int(l.users.Add(1)))...)
	l.done.Add(1)
}

func (l *traffic) manage() {
	l.retry(writesOfStaff(int(l.rounds.Load() + 1))...)
	l.rounds.Add(1)
}

// runJobs lets a quarter of an hour pass for every eight users, until shortly before the quiet hours.
func (l *traffic) runJobs() {
	if quarters := (l.Now().Hour()-12)*4 + l.Now().Minute()/15; l.Now().Hour() < 20 && quarters < int(l.done.Load()/8) {
		l.Clock.Advance(15 * time.Minute)
	}
	l.retry([]write{
		{"packing", func(w writer) error { return w.Maintenance.Pack(ctx) }},
		{"reminders", func(w writer) error { return w.Webhooks.QueueReminders(ctx) }},
		{"ramps", func(w writer) error { return w.Flags.AdvanceRamps(ctx) }},
		{"a standing win-back", func(w writer) error { return w.WinBacks.RunStanding(ctx) }},
		{"the prizes that are held", func(w writer) error { return w.Programs.SettlePrizes(ctx) }},
	}...)
}

func (l *traffic) compare() {
	t, users := l.t, int(l.users.Load())
	l.Clock.Advance(15 * time.Minute)
	Check(l.Maintenance.Pack(ctx))
	Check(l.Webhooks.QueueReminders(ctx))
	l.hasEachWriteOnce(users, int(l.rounds.Load()))
	var mu sync.Mutex
	reminders := map[string]int{}
	for more := 1; more > 0; {
		more = Must(l.Webhooks.DeliverReminders(ctx, func(_ context.Context, _ wallet.Webhook, m wallet.Message) error {
			mu.Lock()
			defer mu.Unlock()
			reminders[m.User]++
			return nil
		}))
	}
	for n := range users {
		Same(t, fmt.Sprint("the reminders of ", n+1), reminders[fmt.Sprint(n+1)], 1)
	}
	arms := Must(l.Tests.Report(ctx, "frozen", 0, lift.Query{})).Arms
	Same(t, "points of the test's arms", arms[0].Paid+arms[1].Paid, 10*users)
	Same(t, "rewards", Must(l.Webhooks.Backlog(ctx)).Waiting, 3*users+len(regulars))
	step, flag := Must(l.Flags.Ramp(ctx, "f")).Step, Must(l.Flags.Get(ctx, "f"))
	Same(t, "one revision for each step of the ramp", fmt.Sprint(flag.Revision, flag.Percent), fmt.Sprint(step+1, step))
}
