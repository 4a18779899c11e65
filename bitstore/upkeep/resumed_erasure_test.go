package upkeep_test

import (
	"testing"

	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
)

func TestAJobRemovesTheDaysOfAUserWhoseErasureWasCutShort(t *testing.T) {
	t.Parallel()
	w, proxied, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
	w.Load("buy", "gone 2025-12-01..2025-12-03", "stays 2025-12-02")
	for requests := 1; ErrOf(w.Users.Get(ctx, "gone")) == nil; requests++ {
		proxy.CutOffAfter(requests)
		Same(t, "the erasure fails", proxied.Users.Erase(ctx, "gone") != nil, true)
	}
	Same(t, "days before the job", Must(w.Activity.Summary(ctx, "buy")).UserDays, 4)
	Check(w.Maintenance.ResumeErasures(ctx))
	Same(t, "days after it", Must(w.Activity.Summary(ctx, "buy")).UserDays, 1)
	Same(t, "leftovers", w.Leftovers(), nil)
	Check(w.Users.Erase(ctx, "gone"))
}
