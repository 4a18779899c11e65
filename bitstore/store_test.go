package bitstore_test

import (
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestAStoreKeepsItsIdentity(t *testing.T) {
	w := newWorld(t, "Asia/Shanghai", "2026-01-05T09:00:00Z")
	reopen := func(change func(*bitstore.Options)) error {
		o := w.options
		change(&o)
		return errOf(bitstore.Open(ctx, o))
	}
	refused(t, reopen(func(o *bitstore.Options) { o.TimeZone = "UTC" }), bitstore.Conflict, "Asia/Shanghai")
	refused(t, reopen(func(o *bitstore.Options) { o.Shards = 8 }), bitstore.Conflict, "4 shards")
	refused(t, reopen(func(o *bitstore.Options) { o.TimeZone = "Local" }), bitstore.Invalid, "not a time zone")
	refused(t, reopen(func(o *bitstore.Options) { o.AdminToken = "short" }), bitstore.Invalid, "16 characters")
	w.options.TimeZone, w.options.Shards = "", 0
	same(t, "zone", w.secondServer().Location().String(), "Asia/Shanghai")

	check(redistest.Client(t, w.options.URL).Set(ctx, w.options.Prefix+":{meta}:store", `{"format":2}`, 0).Err())
	refused(t, reopen(func(*bitstore.Options) {}), bitstore.Conflict, "format 2")
}

func TestABadURLDoesNotShowItsPassword(t *testing.T) {
	_, err := bitstore.Open(ctx, bitstore.Options{URL: "redis://:hunter2@127.0.0.1:port"})
	refused(t, err, bitstore.Invalid, "Redis URL")
	same(t, "shows the password", strings.Contains(err.Error(), "hunter2"), false)
}

func TestALargeIDCostsKilobytes(t *testing.T) {
	server := redistest.Start(t)
	store := redistest.Open(t, bitstore.Options{URL: server.URL()})
	must(store.Checkins.CheckIn(ctx, bitstore.Checkin{User: "739480532"}))
	client, total := redistest.Client(t, server.URL()), int64(0)
	keys := must(client.Keys(ctx, "*").Result())
	for _, key := range keys {
		total += must(client.MemoryUsage(ctx, key).Result())
		same(t, key+" has the prefix", strings.HasPrefix(key, "pc:"), true)
	}
	if total == 0 || total > 4000 {
		t.Errorf("one user takes %d bytes", total)
	}
	refused(t, errOf(store.Users.Get(ctx, "someone else")), bitstore.NotFound, "never")
	same(t, "keys after a look-up", int(must(client.DBSize(ctx).Result())), len(keys))
}

func TestSearch(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.load("active", "Ada 2026-01-05", "ada 2026-01-05", "Adam 2026-01-05", "bob 2026-01-05")
	matches := must(w.Users.Search(ctx, "ada"))
	var ids []string
	for _, u := range matches.Users {
		ids = append(ids, u.ID)
	}
	same(t, "matches", ids, []string{"ada", "Ada", "Adam"})
	same(t, "total", matches.Total, 3)
}
