package checkin_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

func TestAJobFinishesWhatACrashCutShort(t *testing.T) {
	t.Parallel()
	w, _, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
	w.Load("lesson", "ada 2026-01-02..2026-01-04")
	crashAt := func(marker string, work func(*checkin.Programs) error) {
		o := w.Options
		o.URL, o.Timeout = proxy.URL(), time.Minute
		server := Must(bitstore.Open(ctx, o))
		if proxy.HoldNext(marker).During(func() error { return work(server.Programs) }, func() { Check(server.Close()) }) == nil {
			t.Fatal("the work was not cut short")
		}
	}
	runJobsUntil := func(what string, isDone func() bool) {
		w.Clock.Advance(time.Hour) // so that they are due
		running, stop := context.WithCancel(ctx)
		var jobs sync.WaitGroup
		jobs.Go(func() { w.Maintenance.RunJobs(running) })
		Eventually(t, what, isDone)
		stop()
		jobs.Wait()
	}

	crashAt("tallies:e:lesson", func(programs *checkin.Programs) error {
		return ErrOf(programs.Update(ctx, "study", func(p *streak.Program, _ bool) error { p.Event = "lesson"; return nil }))
	})
	runJobsUntil("a streak of 3", func() bool { return Must(w.Users.In("study").Get(ctx, "ada")).Streak.Current == 3 })

	crashAt("tallies:e:checkin:study", func(programs *checkin.Programs) error { return programs.Delete(ctx, "study") })
	runJobsUntil("the deletion", func() bool { return fault.CodeOf(ErrOf(w.Programs.Get(ctx, "study"))) == fault.NotFound })
	for key := range w.Dump() {
		Same(t, key+" is left", strings.Contains(key, "study"), false)
	}
}

func TestARefusedMakeupLeavesTheZone(t *testing.T) {
	t.Parallel()
	c := newCampaign(t, func(p *streak.Program) { p.MakeupQuota = 1 })
	Must(c.in.CheckIn(ctx, checkin.Checkin{User: "ada", Date: Day("2026-01-04"), TimeZone: "Asia/Tokyo"}))
	Refused(t, ErrOf(c.in.CheckIn(ctx, checkin.Checkin{User: "ada", Date: Day("2026-01-03"), TimeZone: "Europe/Berlin"})),
		fault.Invalid, "used all")
	Same(t, "the zone", c.status().TimeZone, "Asia/Tokyo")
}
