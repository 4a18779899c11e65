package lift_test

import (
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/lift"
)

func TestSmallGroupsGiveTheirDifferenceWithoutAVerdict(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", now)
	loadUsers(w, "u", 60, "2025-12-01")
	Check(ErrOf2(w.WinBacks.Start(ctx, comeBack)))
	w.NextDay()
	for _, id := range group(w, true) {
		Check(w.Activity.Track(ctx, activity.Event{User: id, Name: "open"}))
	}
	w.NextDay()
	got := Must(w.WinBacks.Report(ctx, "back", lift.Query{Day: 1})).Arms[1].Effect
	Same(t, "effect", *got, lift.Effect{Verdict: lift.TooEarly, Retained: lift.Estimate{Value: 1, Low: -1, High: 1}, Cost: 50})
}
