package access_test

import (
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/paging"
)

func TestTheAuditLogIsKeptUntilItHasALimit(t *testing.T) {
	w := NewWorld(t, "Asia/Shanghai", "2026-01-01T15:59:59Z") // the last second of a day there
	change := func() { Check(w.UpdateSettings(ctx, func(s *bitstore.Settings) { s.DailyPoints++ })) }
	entries := func() int {
		Check(w.Maintenance.Expire(ctx))
		_, total, err := w.Audit.List(ctx, paging.Page{})
		return Must(total, err)
	}
	change()
	w.Clock.Advance(time.Second)
	change()
	w.Clock.Advance(399 * 24 * time.Hour)
	Same(t, "without a limit", entries(), 2)
	Same(t, "what would go", []int{Must(w.Audit.PreviewLimit(ctx, 401)), Must(w.Audit.PreviewLimit(ctx, 400))}, []int{0, 1})
	Check(w.Audit.SetLimit(ctx, 400))
	Same(t, "the second change, and the limit's own entry", entries(), 2)
	w.NextDay()
	Same(t, "a day later", entries(), 1)
}
