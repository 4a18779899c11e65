package bitstore_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// furnished returns a store with something of every kind in it.
func furnished(t *testing.T) *world {
	w := newWorld(t, "Asia/Shanghai", "2026-01-05T09:00:00Z")
	must(w.Webhooks.Set(ctx, "http://127.0.0.1:1/hook"))
	must(w.Accounts.Create(ctx, bitstore.NewAccount{Name: "mei", Password: "correct horse", Role: bitstore.Admin}))
	must(w.APIKeys.Create(ctx, bitstore.APIKey{Name: "app", Scopes: []bitstore.Scope{bitstore.ScopeRead}}))
	w.rewards(bitstore.Milestone{Days: 7, Points: 50, Repeat: true})
	w.load("checkin", "ada 2025-10-01..2026-01-03", "张三 2026-01-02..2026-01-04", "gone 2025-10-01")
	w.load("buy", "ada 2026-01-02", "bob 2026-01-03")
	check(w.Activity.SetLimit(ctx, "checkin", 60))
	check(w.Maintenance.Expire(ctx))
	must(w.Checkins.CheckIn(ctx, bitstore.Checkin{User: "ada", Note: "early"}))
	w.makeUp("ada", "2026-01-04")
	w.correct("张三", bitstore.Revoked, "2026-01-03")
	must(w.Marks.Set(ctx, "ada", "gift"))
	beta := must(w.Audiences.Save(ctx, bitstore.NewAudience{Name: "beta", Users: []string{"ada", "bob", "unseen"}}))
	w.saveFlag("f", bitstore.FlagSettings{Enabled: true, Percent: 100, Allow: []string{"ada", "bob"}})
	w.saveFlag("f", bitstore.FlagSettings{Enabled: true, Percent: 99, Audience: beta.ID})
	w.decide("ada")
	check(w.Flags.Flush(ctx))
	check(w.Users.Erase(ctx, "gone"))
	return w
}

// holdsTheFurniture checks, through the API, all that furnished put in.
func holdsTheFurniture(w *world) {
	t := w.t
	same(t, "zone", w.Location().String(), "Asia/Shanghai")
	must(w.Accounts.SignIn(ctx, bitstore.SignIn{Name: "mei", Password: "correct horse"}))
	same(t, "keys, waiting rewards and users", []int{len(must(w.APIKeys.List(ctx))), must(w.Webhooks.Backlog(ctx)).Waiting, must(w.Users.Count(ctx))}, []int{1, 2, 3})
	same(t, "board", w.top(bitstore.CurrentStreak), []bitstore.Entry{{Rank: 1, User: "ada", Days: 97}, {Rank: 2, User: "张三", Days: 1}})
	same(t, "points", w.user("ada").Points, 20)
	same(t, "years", must(w.Users.History(ctx, "ada")).Years, []bitstore.YearTotal{{Year: 2025, Days: 92}, {Year: 2026, Days: 5}})
	calendar := must(w.Checkins.Calendar(ctx, "ada", 0))
	same(t, "make-up and note", fmt.Sprint(calendar.MadeUp, calendar.Cells[4].Note), "[2026-01-04]early")
	same(t, "revoked", must(w.Checkins.Calendar(ctx, "张三", 0)).Cells[2].Revoked, true)
	same(t, "buyers", must(w.Activity.Summary(ctx, "buy")).UserDays, 2)
	same(t, "first days", w.members(bitstore.Rule{Op: "first", Name: "checkin", From: day("2025-10-01"), To: day("2025-10-01")}), []string{"ada"})
	same(t, "marks", must(w.Marks.Of(ctx, "ada")), []string{"gift"})
	same(t, "audience", w.members(must(w.Audiences.List(ctx))[0].Users()), []string{"ada", "bob", "unseen"})
	same(t, "exposure", must(w.Flags.Exposure(ctx, "f")), []bitstore.Served{{Date: day("2026-01-05"), On: 1}})
	same(t, "rollback", must(w.Flags.Rollback(ctx, "f", 1, nil)).Allow, []string{"ada", "bob"})
	same(t, "delivered", must(w.Webhooks.Deliver(ctx, func(context.Context, bitstore.Webhook, bitstore.Grant) error { return nil })), 2)
	same(t, "a second check-in today", w.checkIn("ada").Points, 0)
	w.nextDay()
	same(t, "the 98th day", w.checkIn("ada").Points, 60)
	same(t, "check", must(w.Maintenance.Check(ctx)), bitstore.Findings{})
}

func (w *world) backup() []byte {
	var file bytes.Buffer
	check(w.Maintenance.Backup(ctx, &file))
	return file.Bytes()
}

func restore(o bitstore.Options, file []byte) error {
	return bitstore.Restore(ctx, o, bytes.NewReader(file), int64(len(file)))
}

func restored(t *testing.T, o bitstore.Options, file []byte) *world {
	w := &world{t: t, clock: redistest.NewClock("2026-01-05T09:00:00Z"), options: o}
	w.options.Now = w.clock.Now
	check(restore(w.options, file))
	w.Store = w.secondServer()
	return w
}

var writeFixture = flag.String("write-backup", "", "write the backup of a new format to this file")

func TestABackupHoldsEverything(t *testing.T) {
	file := furnished(t).backup()
	holdsTheFurniture(restored(t, redistest.Options(), file))
	if *writeFixture != "" {
		check(os.WriteFile(*writeFixture, file, 0o600))
	}
}

// The file must never be written again: every later release has to restore it as it is.
func TestABackupOfFormat1StillRestores(t *testing.T) {
	holdsTheFurniture(restored(t, redistest.Options(), must(os.ReadFile("testdata/format1.backup"))))
}

func TestABackupMovesToAClusterAndBack(t *testing.T) {
	cluster := restored(t, bitstore.Options{URL: redistest.StartCluster(t).URL(), Timeout: time.Minute}, furnished(t).backup())
	file := cluster.backup()
	holdsTheFurniture(cluster)
	holdsTheFurniture(restored(t, redistest.Options(), file))
}

func TestRestoreRefusesBeforeItWrites(t *testing.T) {
	w, empty := furnished(t), redistest.Options()
	file := w.backup()
	for _, at := range []int{3, 25, len(file) / 2, len(file) - 1} {
		damaged := slices.Clone(file)
		damaged[at] ^= 1
		refused(t, restore(empty, damaged), bitstore.Invalid, "damaged")
		refused(t, restore(empty, file[:at]), bitstore.Invalid, "damaged")
	}
	refused(t, restore(w.options, file), bitstore.Conflict, "not empty")
	empty.TimeZone = "UTC"
	refused(t, restore(empty, file), bitstore.Conflict, "Asia/Shanghai")
	same(t, "keys written", redistest.Keys(t, empty), nil)
	holdsTheFurniture(w)
}

func TestABackupTakenUnderWritesIsWhole(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	var writer sync.WaitGroup
	began := make(chan struct{})
	writer.Go(func() {
		for i := range 600 {
			if w.checkIn(fmt.Sprint(i)); i == 99 {
				close(began)
			}
		}
	})
	<-began
	r := restored(t, redistest.Options(), w.backup())
	writer.Wait()
	for i := range 600 {
		r.checkIn(fmt.Sprint(i))
		if u := r.user(fmt.Sprint(i)); u.TotalDays != 1 || u.Points > 10 || (i < 100 && u.Points != 10) {
			t.Fatalf("%+v", u)
		}
	}
	same(t, "check", must(r.Maintenance.Check(ctx)), bitstore.Findings{})
}

func TestARunningServerWaitsForALostStoreToBeRestored(t *testing.T) {
	server := redistest.Start(t, "--appendonly", "yes")
	proxy, file := redistest.NewProxy(t, server.Addr), furnished(t).backup()
	w := restored(t, bitstore.Options{URL: server.URL()}, file)
	waits := func(when string) {
		same(t, when, fmt.Sprint(bitstore.CodeOf(w.Ping(ctx)), " ", bitstore.CodeOf(errOf(w.Checkins.CheckIn(ctx, bitstore.Checkin{User: "new"})))), "unavailable unavailable")
	}
	check(redistest.Client(t, server.URL()).FlushAll(ctx).Err())
	waits("while it is gone")

	proxy.LoseNextReplyTo(":names")
	same(t, "the restore is cut short", restore(bitstore.Options{URL: proxy.URL() + "?max_retries=-1"}, file) != nil, true)
	waits("while it is half restored")
	refused(t, errOf(bitstore.Open(ctx, w.options)), bitstore.Conflict, "has not finished")

	check(restore(w.options, file))
	holdsTheFurniture(w)
}
