package checkin_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// There are more zones than a byte can number, so most of these users have a code in the second key.
func TestAUserInEveryZone(t *testing.T) {
	t.Parallel()
	w, zones := NewWorld(t, "UTC", "2026-01-05T09:00:00Z"), redistest.Zones(t)
	checkInAll := func(store *bitstore.Store, sendsZone bool, streak int) {
		for n, zone := range zones {
			in := checkin.Checkin{User: fmt.Sprint(n)}
			if sendsZone {
				in.TimeZone = zone
			}
			receipt := Must(store.Checkins.CheckIn(ctx, in))
			Same(t, "the date and the streak in "+zone, []any{receipt.Date.String(), receipt.Streak},
				[]any{w.Now().In(Must(time.LoadLocation(zone))).Format(time.DateOnly), streak})
		}
	}
	im := w.NewImport()
	for n, zone := range zones[:len(zones)-10] { // quicker than one at a time
		Check(errors.Join(im.SetZone(fmt.Sprint(n), zone), im.Add(fmt.Sprint(n), "open", w.Today())))
	}
	Must(im.Commit(ctx, nil))
	checkInAll(w.Store, true, 1)
	for n, step := range []struct {
		store     *bitstore.Store
		sendsZone bool
	}{{w.Store, true}, {w.Store, false}, {w.SecondServer(), false}} { // the second server has to ask for the zones
		w.NextDay()
		checkInAll(step.store, step.sendsZone, n+2)
	}
	Same(t, "the zones of reminders", zonesOfReminders(w, len(zones)), zones)

	slices.Reverse(zones) // users move from each key to the other, and within the second
	for n, zone := range zones {
		Must(w.Checkins.CheckIn(ctx, checkin.Checkin{User: fmt.Sprint(n), TimeZone: zone}))
	}
	restored := Restored(t, redistest.Options(), w.Backup())
	im = restored.NewImport()
	Must(im.ReadZones(ctx, activity.CheckinEvent))
	for n, zone := range zones {
		user := fmt.Sprint(n)
		imported, _ := im.DaysOf(user, activity.CheckinEvent)
		Same(t, "the zone after a move and a restore",
			[]string{Must(restored.Checkins.Status(ctx, user)).TimeZone, imported.String()}, []string{zone, zone})
	}
	Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
	Check(w.Users.Erase(ctx, "0"))
	Check(w.Users.Erase(ctx, fmt.Sprint(len(zones)-1)))
	Same(t, "what is left of erased users", w.Leftovers(), nil)
}

// zonesOfReminders lets every streak end, and returns the zone that each user's message names.
func zonesOfReminders(w *World, users int) []string {
	Must(w.Webhooks.Set(ctx, "http://127.0.0.1:1/hook"))
	Must(w.Webhooks.Subscribe(ctx, func(s *wallet.Subscription) {
		s.Types, s.MinStreak, s.HoursBefore = append(s.Types, wallet.StreakAtRisk), 1, 12
	}))
	var byUser sync.Map
	for range 12 {
		w.Clock.Advance(4 * time.Hour)
		Check(w.Webhooks.QueueReminders(ctx))
		for more := 1; more > 0; {
			more = Must(w.Webhooks.DeliverReminders(ctx, func(_ context.Context, _ wallet.Webhook, m wallet.Message) error {
				var data wallet.Reminder
				Check(json.Unmarshal(m.Data, &data))
				byUser.Store(data.User, data.TimeZone)
				return nil
			}))
		}
	}
	zones := make([]string, users)
	for n := range zones {
		zone, _ := byUser.Load(fmt.Sprint(n))
		zones[n], _ = zone.(string)
	}
	return zones
}
