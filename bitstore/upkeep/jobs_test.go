package upkeep_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestJobsExpireHistoryEvenInAFullRedis(t *testing.T) {
	t.Parallel()
	w, _, _ := WithProxy(t, "2026-03-01T09:00:00Z")
	w.Load("buy", "ada 2026-01-01", "ada 2026-03-01")
	w.Load("checkin", "ada 2026-01-01") // expiring these needs memory, and fails
	Check(errors.Join(w.Activity.SetLimit(ctx, "buy", 40), w.Activity.SetLimit(ctx, "checkin", 40)))
	client := redistest.Client(t, w.Options.URL)
	Same(t, "the pack", client.Exists(ctx, "pc:{0}:pack:2025-12-26:e:buy").Val(), 1)
	Check(client.ConfigSet(ctx, "maxmemory", "1").Err())

	running, stop := context.WithCancel(ctx)
	var jobs sync.WaitGroup
	defer jobs.Wait()
	defer stop()
	jobs.Go(func() { w.Maintenance.RunJobs(running) })
	Eventually(t, "expiry", func() bool { return client.Exists(ctx, "pc:{0}:pack:2025-12-26:e:buy").Val() == 0 })
	Same(t, "days that are left", Must(w.Activity.Summary(ctx, "buy")).UserDays, 1)
}
