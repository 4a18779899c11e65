package rollout_test

import (
	"testing"
	"time"

	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestWaitingExposureDoesNotBringAnErasedUserBack(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: 50})
	w.CheckIn("known-user")
	for _, user := range []string{"known-user", "only-evaluated", "stays"} {
		w.Decide(user)
	}
	behind := w.Options
	behind.Now = func() time.Time { return w.Clock.Now().Add(-2 * time.Second) }
	other := redistest.Open(t, behind)
	Check(other.Users.Erase(ctx, "known-user"))
	_ = other.Users.Erase(ctx, "only-evaluated") // not found, unless the exposure has just been written
	Check(w.Flags.Flush(ctx))
	Same(t, "keys with their IDs", append(w.KeysWith("known-user"), w.KeysWith("only-evaluated")...), nil)
	served := func() int { day := Must(w.Flags.Exposure(ctx, "f"))[0]; return day.On + day.Off }
	Same(t, "users served", served(), 1)

	w.Clock.Advance(10 * time.Second)
	w.Decide("known-user")
	Check(w.Flags.Flush(ctx))
	Same(t, "users served once the ID is used again", served(), 2)
}
