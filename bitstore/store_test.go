package bitstore_test

import (
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestAStoreKeepsItsIdentity(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "Asia/Shanghai", "2026-01-05T09:00:00Z")
	reopen := func(change func(*bitstore.Options)) error {
		o := w.Options
		change(&o)
		return ErrOf(bitstore.Open(ctx, o))
	}
	Refused(t, reopen(func(o *bitstore.Options) { o.TimeZone = "UTC" }), fault.Conflict, "Asia/Shanghai")
	Refused(t, reopen(func(o *bitstore.Options) { o.Shards = 8 }), fault.Conflict, "4 shards")
	Refused(t, reopen(func(o *bitstore.Options) { o.TimeZone = "Local" }), fault.Invalid, "not a time zone")
	Refused(t, reopen(func(o *bitstore.Options) { o.AdminToken = "short" }), fault.Invalid, "16 characters")
	w.Options.TimeZone, w.Options.Shards = "", 0
	Same(t, "zone", w.SecondServer().Location().String(), "Asia/Shanghai")

	Check(redistest.Client(t, w.Options.URL).Set(ctx, w.Options.Prefix+":{meta}:store", `{"format":4}`, 0).Err())
	Refused(t, reopen(func(*bitstore.Options) {}), fault.Conflict, "format 4")
}

func TestAStoreOpenedForReadingRefusesWrites(t *testing.T) {
	t.Parallel()
	w := Furnished(t)
	before := w.Dump()
	w.Options.ReadOnly = true
	w.Store = w.SecondServer()
	Refused(t, ErrOf(w.Checkins.CheckIn(ctx, checkin.Checkin{User: "new"})), fault.Forbidden, "reading only")
	Refused(t, w.UpdateSettings(ctx, func(s *bitstore.Settings) { s.DailyPoints++ }), fault.Forbidden, "reading only")
	Same(t, "the board", w.Top(board.CurrentStreak)[0], board.Entry{Rank: 1, User: "ada", Days: 97})
	Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
	Same(t, "drops", len(Must(w.Drops.Recent(ctx))), 0)
	Same(t, "the keys", w.Dump(), before)
}

func TestABadURLDoesNotShowItsPassword(t *testing.T) {
	t.Parallel()
	_, err := bitstore.Open(ctx, bitstore.Options{URL: "redis://:hunter2@127.0.0.1:port"})
	Refused(t, err, fault.Invalid, "Redis URL")
	Same(t, "shows the password", strings.Contains(err.Error(), "hunter2"), false)
}

func TestALargeIDCostsKilobytes(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	store := redistest.Open(t, bitstore.Options{URL: server.URL()})
	Must(store.Checkins.CheckIn(ctx, checkin.Checkin{User: "739480532"}))
	client, total := redistest.Client(t, server.URL()), int64(0)
	keys := Must(client.Keys(ctx, "*").Result())
	for _, key := range keys {
		total += Must(client.MemoryUsage(ctx, key).Result())
		Same(t, key+" has the prefix", strings.HasPrefix(key, "pc:"), true)
	}
	if total == 0 || total > 4000 {
		t.Errorf("one user takes %d bytes", total)
	}
	Refused(t, ErrOf(store.Users.Get(ctx, "someone else")), fault.NotFound, "never")
	Same(t, "keys after a look-up", int(Must(client.DBSize(ctx).Result())), len(keys))
}
