package upkeep_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func importing(w *World, event string) func() error {
	return func() error {
		im := w.NewImport()
		for _, user := range []string{"stays", "leaves"} {
			Check(errors.Join(im.Add(user, event, w.Today()-2), im.Add(user, event, w.Today()-1)))
		}
		Check(im.Add("leaves", event, w.Today()))
		return ErrOf(im.Commit(ctx, nil))
	}
}

// Each writer has read the user's offset, and is held just before it writes with it.
func TestErasingBesideAWriteByOffsetLeavesNothing(t *testing.T) {
	t.Parallel()
	both := []string{"stays", "leaves"}
	saving := func(w *World) func() error {
		return func() error { return ErrOf(w.Audiences.Save(ctx, audience.NewAudience{Name: "both", Users: both})) }
	}
	for name, c := range map[string]struct {
		heldAt string
		write  func(*World) func() error
	}{
		"an import, before it reads its days": {":firsts:e:checkin", func(w *World) func() error { return importing(w, "checkin") }},
		"an import, before it commits them": {":retired\r\n$23\r\npc:{0}:firsts:e:checkin", func(w *World) func() error {
			return importing(w, "checkin")
		}},
		"packing, before it commits": {":retired\r\n$19\r\npc:{0}:firsts:e:buy", func(w *World) func() error {
			Check(w.Activity.Track(ctx, activity.Event{User: "leaves", Name: "buy", Time: w.Now().AddDate(0, 0, -9)}))
			return func() error { return w.Maintenance.Pack(ctx) }
		}},
		"an import, before its users are known": {":scratch", func(w *World) func() error { return importing(w, "checkin") }},
		"an import, before active":              {":firsts:e:active", func(w *World) func() error { return importing(w, "buy") }},
		"a mark for many": {":mark:gift", func(w *World) func() error {
			return func() error { return w.Marks.SetAll(ctx, both, "gift") }
		}},
		"a snapshot, before its members": {"}:audience:", saving},
		"a snapshot, before its name":    {"audience.save", saving},
		"expiry": {":past-year:", func(w *World) func() error {
			w.Load("checkin", "stays 2025-01-01", "leaves 2025-01-01")
			Check(w.Activity.SetLimit(ctx, "checkin", 40))
			return func() error { return w.Maintenance.Expire(ctx) }
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w, writer, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
			w.Load("open", "stays 2025-12-01", "leaves 2025-12-01")
			write := c.write(writer)
			Check(proxy.HoldNext(c.heldAt).During(write, func() { Check(w.Users.Erase(ctx, "leaves")) }))
			Same(t, "leftovers", w.Leftovers(), nil)
			Same(t, "known users", Must(w.Users.Count(ctx)), 1)
			Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
		})
	}
}

func TestDeletingANameBesideItsWriterLeavesNothing(t *testing.T) {
	t.Parallel()
	track := func(w *World) error { return w.Activity.Track(ctx, activity.Event{User: "late", Name: "buy"}) }
	mark := func(w *World) error { return ErrOf(w.Marks.Set(ctx, "late", "gift")) }
	deleteEvent := func(w *World) error { return w.Activity.Delete(ctx, "buy") }
	deleteMark := func(w *World) error { return w.Marks.Delete(ctx, "gift") }
	importBuys := func(w *World) error { return importing(w, "buy")() }
	for name, c := range map[string]struct {
		heldAt          string
		held, meanwhile func(*World) error
		want            string
	}{
		"tracking after the deletion":   {":e:buy", track, deleteEvent, "buy 1, gift 1"},
		"tracking before the name goes": {"event.delete", deleteEvent, track, "gift 1"},
		"tracking as the days go":       {":firsts:e:buy", deleteEvent, track, "gift 1"},
		"importing":                     {":firsts:e:buy", importBuys, deleteEvent, "buy 5, gift 1"},
		"marking after the deletion":    {":mark:gift", mark, deleteMark, "buy 2, gift 1"},
		"marking before the name goes":  {"mark.delete", deleteMark, mark, "buy 2"},
	} {
		t.Run(name, func(t *testing.T) {
			w, other, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
			w.Load("buy", "early 2026-01-01..2026-01-02")
			Must(w.Marks.Set(ctx, "early", "gift"))
			Check(other.Ping(ctx))
			Check(proxy.HoldNext(c.heldAt).During(func() error { return c.held(other) }, func() { Check(c.meanwhile(w)) }))
			Same(t, "leftovers", w.Leftovers(), nil)
			var left []string
			if summary, err := w.Activity.Summary(ctx, "buy"); err == nil {
				left = append(left, fmt.Sprint("buy ", summary.UserDays))
			}
			for _, m := range Must(w.Marks.List(ctx)) {
				left = append(left, fmt.Sprint("gift ", m.Users))
			}
			Same(t, "what is left", strings.Join(left, ", "), c.want)
			Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
		})
	}
}

func TestAnImportIsWholeIfItsEventIsDeletedAndUsedAgainMeanwhile(t *testing.T) {
	t.Parallel()
	w, other, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
	Check(proxy.HoldNext(":firsts:e:active").During(importing(other, "buy"), func() {
		Check(w.Activity.Delete(ctx, "buy"))
		Check(w.Activity.Track(ctx, activity.Event{User: "late", Name: "buy"}))
	}))
	Same(t, "user-days", Must(w.Activity.Summary(ctx, "buy")).UserDays, 6)
	Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
}

func TestCheckTakesNoDeletionBesideItForAFault(t *testing.T) {
	t.Parallel()
	w, other, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
	w.Load("buy", "early 2025-12-01")
	Must(w.Marks.Set(ctx, "early", "gift"))
	var found upkeep.Findings
	Check(proxy.HoldNext(":erasing").During(func() (err error) { found, err = other.Maintenance.Check(ctx); return }, func() {
		Check(errors.Join(w.Activity.Delete(ctx, "buy"), w.Marks.Delete(ctx, "gift")))
	}))
	Same(t, "check", found, upkeep.Findings{})
}

func TestCheckFindsAndRepairsLeftovers(t *testing.T) {
	t.Parallel()
	w, _, _ := WithProxy(t, "2026-01-05T09:00:00Z")
	w.Load("buy", "gone 2026-01-01", "stays 2026-01-01")
	Check(w.Users.Erase(ctx, "gone"))
	client := redistest.Client(t, w.Options.URL)
	Check(client.SetBit(ctx, "pc:{0}:known", 0, 1).Err())
	Check(client.HDel(ctx, "pc:{meta}:config", "event:buy").Err())
	Check(client.HSet(ctx, "pc:{meta}:config", "version", "by hand").Err())
	Check(client.SetBit(ctx, "pc:{0}:mark:gift", 1, 1).Err())
	want := upkeep.Findings{Count: 3, First: []string{
		`shard 0: the deleted event "buy" still has data`, "shard 0: the erased user at offset 0 is still counted",
		`shard 0: the key "pc:{0}:mark:gift" is left of something that was deleted`,
	}}
	Same(t, "check", Must(w.Maintenance.Check(ctx)), want)
	Same(t, "repair", Must(w.Maintenance.Repair(ctx)), want)
	Same(t, "leftovers", w.Leftovers(), nil)
}

func TestABackupFailsOnAKeyThatItDoesNotKnow(t *testing.T) {
	t.Parallel()
	w := Furnished(t)
	client := redistest.Client(t, w.Options.URL)
	for _, name := range []string{"{0}:wallet", "{meta}:ramps:f", "{meta}:known", "{99}:known", "{0}:known:2"} {
		key := w.Options.Prefix + ":" + name
		Check(client.Set(ctx, key, "x", 0).Err())
		Refused(t, w.Maintenance.Backup(ctx, io.Discard), fault.Conflict, key)
		Check(client.Del(ctx, key).Err())
	}
	Check(w.Maintenance.Backup(ctx, io.Discard))
}

func TestAPanicInAShardsWorkerFailsOnlyThatCall(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	im := w.NewImport()
	Check(im.Add("ada", "checkin", w.Today()))
	Refused(t, ErrOf(im.Commit(ctx, func(int, int) { panic("a bug") })), fault.Internal, "panic: a bug")
	Must(im.Commit(ctx, nil))
	Same(t, "days", w.User("ada").TotalDays, 1)
}
