package bitstore_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestARunningServerStopsWritingToANewerFormat(t *testing.T) {
	t.Parallel()
	for name, newVersion := range map[string]bool{"the config's version changes too": true, "only the format changes": false} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
			w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: 100})
			Must(w.Marks.Set(ctx, "ada", "gift"))
			client, meta := redistest.Client(t, w.Options.URL), w.Options.Prefix+":{meta}:"
			identity := Must(client.Get(ctx, meta+"store").Result())
			Check(client.Set(ctx, meta+"store", strings.Replace(identity, `"format":3`, `"format":4`, 1), 0).Err())
			if newVersion {
				Check(client.HSet(ctx, meta+"config", "version", "upgraded").Err())
			} else {
				time.Sleep(time.Second) // the longest that a process may go on
			}
			Refused(t, w.Ping(ctx), fault.Unavailable, "format 4")

			before, im := w.Dump(), w.NewImport()
			Check(im.Add("bob", "buy", w.Today()))
			for what, err := range map[string]error{
				"check-in":  ErrOf(w.Checkins.CheckIn(ctx, checkin.Checkin{User: "bob"})),
				"event":     w.Activity.Track(ctx, activity.Event{User: "bob"}),
				"heartbeat": w.Presence.Heartbeat(ctx, "bob"),
				"mark":      ErrOf(w.Marks.Clear(ctx, "ada", "gift")),
				"session":   w.Sessions.Save(ctx, "token", []byte("x"), time.Now().Add(time.Hour)),
				"form":      ErrOf(w.Forms.Claim(ctx, "secret", []byte("x"))),
				"erasure":   w.Users.Erase(ctx, "ada"),
				"expiry":    w.Maintenance.Expire(ctx),
				"settings":  w.UpdateSettings(ctx, func(s *bitstore.Settings) { s.DailyPoints++ }),
			} {
				Same(t, what, fault.CodeOf(err), fault.Unavailable)
			}
			Same(t, "an import fails, naming the format", strings.Contains(fmt.Sprint(ErrOf(im.Commit(ctx, nil))), "format 4"), true)
			Same(t, "a flag, from memory", w.Decide("bob").On, true)
			Check(w.Flags.Flush(ctx))
			Same(t, "the keys", w.Dump(), before)

			Check(client.Set(ctx, meta+"store", identity, 0).Err())
			Same(t, "with the format back", w.CheckIn("bob").First, true)
		})
	}
}
