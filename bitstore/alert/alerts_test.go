package alert_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/alert"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestMain(m *testing.M) { redistest.Main(m) }

var ctx = context.Background()

func told(w *World) (lines []string) {
	for _, n := range slices.Backward(Must(w.Alerts.Recent(ctx))) {
		lines = append(lines, fmt.Sprint(n.Type, " ", n.Date, " ", n.Hour, " ", n.Figures))
	}
	return lines
}

// load gives each of the days before today so many users, of whom a tenth buy.
func load(w *World, users ...int) {
	im := w.NewImport()
	for i, count := range users {
		for n := range count {
			Check(im.Add(fmt.Sprint(n), map[bool]string{true: "buy", false: "active"}[n%10 == 0], w.Today()-civil.Day(len(users)-i)))
		}
	}
	Must(im.Commit(ctx, nil))
}

func TestADropIsToldOnceByTwoServers(t *testing.T) {
	w := NewWorld(t, "Asia/Shanghai", "2026-03-01T00:01:00+08:00")
	load(w, append(slices.Repeat([]int{1000}, 30), 700)...)
	for name, digest := range map[string]bool{"alerts": false, "both": true} {
		channel := alert.Channel{Name: name, Service: alert.Slack, Digest: digest}
		Check(ErrOf2(w.Alerts.AddChannel(ctx, alert.Destination{Channel: channel, URL: "http://127.0.0.1:1/secret"})))
	}
	var mu sync.Mutex
	got := map[string][]string{}
	post := func(_ context.Context, to alert.Destination, n alert.Notice) error {
		mu.Lock()
		defer mu.Unlock()
		if got[to.Name] = append(got[to.Name], string(n.Type)); len(got[to.Name]) == 1 && to.Digest {
			return errors.New("not now")
		}
		return nil
	}
	other := w.SecondServer()
	for _, wait := range []time.Duration{0, time.Second, time.Minute, 9 * time.Hour, time.Minute, time.Hour} {
		w.Clock.Advance(wait)
		var servers sync.WaitGroup
		for _, server := range []*bitstore.Store{w.Store, other} {
			servers.Go(func() {
				Check(server.Alerts.Watch(ctx))
				Must(server.Alerts.Deliver(ctx, post))
			})
		}
		servers.Wait()
	}
	Same(t, "notices", told(w), []string{"alert.unusual 2026-02-28 0 [{active  700 1000}]", "digest 2026-02-28 0 [{active  700 1000}]"})
	Same(t, "posts", got, map[string][]string{"alerts": {"alert.unusual"}, "both": {"alert.unusual", "alert.unusual", "digest"}})

	w.NextDay()
	load(w, 700)
	Check(w.Alerts.Watch(ctx))
	Same(t, "the same level on the next day is only in the digest", len(told(w)), 3)
	Same(t, "restored", len(Must(Restored(t, redistest.Options(), w.Backup()).Alerts.Channels(ctx))), 2)
}

func TestADayIsWatchedBeforeItIsOver(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-03-01T11:01:00Z")
	live := func(byEleven, byNoon int) {
		for _, users := range []int{byEleven, byNoon} {
			events := make([]activity.Event, users)
			for n := range events {
				events[n].User = fmt.Sprint(n)
			}
			Check(cmp.Or(w.Activity.Track(ctx, events...), w.Alerts.Watch(ctx)))
			w.Clock.Advance(time.Hour)
		}
		w.Clock.Advance(22 * time.Hour)
	}
	for range 35 {
		live(500, 600)
	}
	live(350, 420)
	live(500, 600)
	live(600, 600)
	Same(t, "notices", told(w), []string{
		"alert.unusual 2026-04-05 12 [{active  420 600}]",
		"alert.stopped 2026-04-07 12 [{active  600 0}]",
	})
}
