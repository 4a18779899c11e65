package activity_test

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
)

func TestAMarkIsFirstOnce(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	var firsts atomic.Int32
	var wg sync.WaitGroup
	for _, server := range slices.Repeat([]*bitstore.Store{w.Store, w.SecondServer()}, 10) {
		wg.Go(func() {
			if Must(server.Marks.Set(ctx, "a", "gift")) {
				firsts.Add(1)
			}
		})
	}
	wg.Wait()
	Same(t, "firsts", firsts.Load(), 1)
	Same(t, "marks", Must(w.Marks.List(ctx)), []activity.Mark{{Name: "gift", Users: 1}})
	Same(t, "a's marks", Must(w.Marks.Of(ctx, "a")), []string{"gift"})
	for i := 1; i < activity.MaxMarkNames; i++ {
		Must(w.Marks.Set(ctx, "a", fmt.Sprint(i)))
	}
	Refused(t, ErrOf(w.Marks.Set(ctx, "a", "one too many")), fault.Invalid, "200 mark names")
	Check(w.Marks.Delete(ctx, "gift"))
	Same(t, "has it after deletion", Must(w.Marks.Has(ctx, "a", "gift")), false)
}
