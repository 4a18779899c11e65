package rollout_test

import (
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestExposurePastTheLimitOfNewUsersIsReported(t *testing.T) {
	w, _, _ := WithProxy(t, "2026-01-05T09:00:00Z") // one shard
	w.SaveFlag("f", bitstore.FlagSettings{Enabled: true, Percent: 50})
	Check(redistest.Client(t, w.Options.URL).Set(ctx, "pc:{0}:strangers:2026-01-05", 199_999, 0).Err())
	for _, user := range []string{"a", "b", "c"} {
		w.Decide(user)
	}
	Check(w.Flags.Flush(ctx))
	Same(t, "drops", Must(w.Drops.Recent(ctx)), []bitstore.Drop{{Cause: bitstore.DroppedExposureNewUsers, Count: 2, Last: w.Now(), Example: "f"}})
	w.Clock.Advance(7 * 24 * time.Hour)
	Same(t, "drops a week later", Must(w.Drops.Recent(ctx)), []bitstore.Drop{})
}
