package activity_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

func TestPresence(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	online := func() string {
		return fmt.Sprint(Must(w.Presence.Online(ctx, "a")), w.Count(rule.Rule{Op: activity.OpOnline}))
	}
	Check(w.Presence.Heartbeat(ctx, "a"))
	w.Clock.Advance(100 * time.Second)
	Same(t, "at 100 s", online(), "true 1")
	w.Clock.Advance(20 * time.Second)
	Check(w.Presence.Heartbeat(ctx, "a"))
	w.Clock.Advance(150 * time.Second)
	Same(t, "as the window ends", online(), "true 1")
	w.Clock.Advance(30 * time.Second)
	Same(t, "a slice later", online(), "false 0")

	w.Clock.Set("2026-01-05T09:20:00Z")
	Check(w.Presence.Heartbeat(ctx, "a"))
	Check(w.Presence.Heartbeat(ctx, "b"))
	Check(w.Presence.SignOff(ctx, "a"))
	Same(t, "signed off", online(), "false 1")
	quarters := Must(w.Presence.LastDay(ctx))
	Same(t, "the last quarters", fmt.Sprint(quarters[93].Users, quarters[94].Users, quarters[95].Users), "0 1 2")
	Same(t, "a quarter's users", w.Members(rule.Rule{Op: activity.OpOnline, At: quarters[94].Start.Unix()}), []string{"a"})
}
