package rollout_test

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestExposurePastTheLimitOfNewUsersIsReported(t *testing.T) {
	t.Parallel()
	w, _, _ := WithProxy(t, "2026-01-05T09:00:00Z") // one shard
	w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: 50})
	Check(redistest.Client(t, w.Options.URL).Set(ctx, "pc:{0}:strangers:2026-01-05", 199_999, 0).Err())
	for _, user := range []string{"a", "b", "c"} {
		w.Decide(user)
	}
	Check(w.Flags.Flush(ctx))
	Same(t, "drops", Must(w.Drops.Recent(ctx)), []upkeep.Drop{
		{Cause: upkeep.DroppedExposureNewUsers, Count: 2, Last: w.Now(), Example: "f"},
	})
	w.Clock.Advance(7 * 24 * time.Hour)
	Same(t, "drops a week later", Must(w.Drops.Recent(ctx)), []upkeep.Drop{})
}

func TestExposureWaitsForRedisUntilTheStoreIsClosed(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	server := redistest.Start(t)
	store, admin := redistest.Open(t, bitstore.Options{URL: server.URL()}), redistest.Client(t, server.URL())
	w := &World{Store: store}
	w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: 100})
	serveWhileFull := func(users ...string) {
		Check(admin.ConfigSet(ctx, "maxmemory", "1").Err())
		for _, user := range users {
			Must(store.Flags.Evaluate(ctx, rollout.Evaluation{User: user}))
			Refused(t, store.Flags.Flush(ctx), fault.Unavailable, "full")
		}
	}
	serveWhileFull("a", "b", "a")
	Check(admin.ConfigSet(ctx, "maxmemory", "0").Err())
	Check(store.Flags.Flush(ctx))
	served := rule.Rule{Op: rollout.OpExposed, Name: "f", On: true, From: store.Today() - 1, To: store.Today()}
	Same(t, "exposed", w.Count(served), 2)
	Same(t, "drops", Must(store.Drops.Recent(ctx)), []upkeep.Drop{})

	serveWhileFull("c")
	Refused(t, store.Close(), fault.Unavailable, "full")
	Same(t, "logged", strings.Contains(log.String(), `"data was dropped: exposure_backlog" since_start=1 example=f`), true)
}

func TestExposureThatHasWaitedIsNotWrittenToAnEmptiedRedis(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	store, admin := redistest.Open(t, bitstore.Options{URL: server.URL()}), redistest.Client(t, server.URL())
	(&World{Store: store}).SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: 100})
	Check(admin.ConfigSet(ctx, "maxmemory", "1").Err())
	Must(store.Flags.Evaluate(ctx, rollout.Evaluation{User: "a"}))
	Refused(t, store.Flags.Flush(ctx), fault.Unavailable, "full")
	Check(admin.FlushAll(ctx).Err())
	Check(admin.ConfigSet(ctx, "maxmemory", "0").Err())
	Same(t, "the failure", fault.Explain(store.Flags.Flush(ctx)).ID, "store_lost")
	Same(t, "keys", Must(admin.Keys(ctx, "*").Result()), []string{})
}
