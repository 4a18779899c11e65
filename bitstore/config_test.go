package bitstore_test

import (
	"fmt"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// addFlags adds 8 KB to the config for each flag.
func addFlags(w *World, flags int) {
	users := make([]string, 620)
	for i := range users {
		users[i] = fmt.Sprintf("user-%05d", i)
	}
	for n := range flags {
		w.SaveFlag(fmt.Sprint("flag-", n), rollout.FlagSettings{Allow: users})
	}
}

func TestAServerLoadsOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	w, other, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
	addFlags(w, 50)
	remembered := 0
	other.Options.Remember = func([]byte) { remembered++ }
	follower, loaded := other.SecondServer(), proxy.Replied()

	Check(w.Activity.Track(ctx, activity.Event{User: "ada", Name: "theirs"}, activity.Event{User: "ada", Name: "gone"}))
	Check(w.Activity.Delete(ctx, "gone"))
	Check(follower.Activity.Track(ctx, activity.Event{User: "ada", Name: "ours"}))
	Same(t, "events", Must(follower.Activity.Names(ctx)), []string{"active", "checkin", "ours", "theirs"})
	Same(t, "times that the flags were written to disk", remembered, 1)
	w.SaveFlag("flag-7", rollout.FlagSettings{Percent: 5})
	Same(t, "a changed flag", Must(follower.Flags.Get(ctx, "flag-7")).Percent, 5)
	Same(t, "and after that", remembered, 2)
	if read := proxy.Replied() - loaded; loaded < 400_000 || read > 4000 {
		t.Errorf("read %d bytes at the start, and %d for the changes", loaded, read)
	}
}

func TestAServerLoadsEverythingWhenItCannotTellWhatChanged(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	follower := w.SecondServer()
	w.SaveFlag("first", rollout.FlagSettings{})
	for n := range 300 { // more than the list of changes keeps
		Check(w.UpdateSettings(ctx, func(s *bitstore.Settings) { s.DailyPoints = n }))
	}
	Same(t, "far behind", []int{len(Must(follower.Flags.List(ctx))), Must(follower.Settings(ctx)).DailyPoints}, []int{1, 299})

	// This is how the first release changes the config.
	Check(redistest.Client(t, w.Options.URL).HSet(ctx, w.Options.Prefix+":{meta}:config", "event:old", "{}", "version", "by 4bca8bb").Err())
	Check(w.Activity.Track(ctx, activity.Event{User: "ada", Name: "new"}))
	Same(t, "after an older program", Must(follower.Activity.Names(ctx)), []string{"active", "checkin", "new", "old"})
}

// The two sizes should take the same time.
func BenchmarkRegisteringAnEventName(b *testing.B) {
	for _, flags := range []int{0, 500} {
		b.Run(fmt.Sprint(flags, " flags"), func(b *testing.B) {
			w := NewWorld(b, "UTC", "2026-01-05T09:00:00Z")
			addFlags(w, flags)
			w.Options.Remember = func([]byte) {}
			server := w.SecondServer()
			for b.Loop() {
				Check(server.Activity.Track(ctx, activity.Event{User: "ada", Name: "new"}))
				b.StopTimer()
				Check(server.Activity.Delete(ctx, "new"))
				b.StartTimer()
			}
		})
	}
}
