package upkeep_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestRestoreClearsWhatAServerWroteJustAfterAFlush(t *testing.T) {
	t.Parallel()
	server, file := redistest.Start(t, "--appendonly", "yes"), Furnished(t).Backup()
	proxy, o := redistest.NewProxy(t, server.Addr), bitstore.Options{URL: server.URL()}
	Check(Restore(o, file))
	running := redistest.Open(t, bitstore.Options{URL: proxy.URL(), Timeout: time.Minute})
	checkIn := func() error { return ErrOf(running.Checkins.CheckIn(ctx, checkin.Checkin{User: "stray"})) }
	Check(proxy.HoldNext(":records").During(checkIn, func() {
		Check(redistest.Client(t, server.URL()).FlushAll(ctx).Err())
	}))
	w := Restored(t, o, file)
	HoldsTheFurniture(w)
	Same(t, "keys with the stray", w.KeysWith("stray"), nil)
}

func TestRestoreSurvivesAResendOfWaitingRewards(t *testing.T) {
	t.Parallel()
	server, file := redistest.Start(t), Furnished(t).Backup()
	Check(Restore(bitstore.Options{URL: server.URL(), Prefix: "teaches-the-scripts"}, file))
	proxy := redistest.NewProxy(t, server.Addr)
	proxy.LoseNextReplyTo("}:outbox\r\n")
	HoldsTheFurniture(Restored(t, bitstore.Options{URL: proxy.URL()}, file))
	Same(t, "replies lost", proxy.Lost(), 1)
}

func TestOneNodeOfAClusterIsRefusedWithTheURLToUse(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	for _, node := range redistest.StartCluster(t).Nodes {
		Refused(t, ErrOf(bitstore.Open(ctx, bitstore.Options{URL: node.URL()})), fault.Invalid, "redis+cluster://"+node.Addr)
	}
}

func TestAFullRedisIsCalledFull(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	store := redistest.Open(t, bitstore.Options{URL: server.URL()})
	Check(redistest.Client(t, server.URL()).ConfigSet(ctx, "maxmemory", "1").Err())
	err := ErrOf(store.Checkins.CheckIn(ctx, checkin.Checkin{User: "a"}))
	Same(t, "the error", fmt.Sprint(fault.CodeOf(err), " ", fault.Explain(err).ID), "unavailable redis_full")
}

func TestZonesThatDifferBetweenMachines(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"localtime", "posixrules", "./UTC", "right/UTC"} {
		o := redistest.Options()
		o.TimeZone = name
		Refused(t, ErrOf(bitstore.Open(ctx, o)), fault.Invalid, name)
	}
	redistest.NeedReal(t)
	w := NewWorld(t, "America/Santiago", "2026-01-05T09:00:00Z")
	warns := func() bool { return strings.Contains(fmt.Sprint(Must(w.Maintenance.Health(ctx)).Warnings), "tzdata") }
	running, stop := context.WithCancel(ctx)
	var jobs sync.WaitGroup
	defer jobs.Wait()
	defer stop()
	jobs.Go(func() { w.SecondServer().Maintenance.RunJobs(running) })
	client, key := redistest.Client(t, w.Options.URL), w.Options.Prefix+":{meta}:zone-rules"
	Eventually(t, "the other server publishing its rules", func() bool { return client.ZCard(ctx, key).Val() == 1 })
	Same(t, "a warning with the same rules", warns(), false)
	Check(client.ZAdd(ctx, key, redis.Z{Score: float64(w.Now().Unix()), Member: "other rules"}).Err())
	Same(t, "a warning with other rules", warns(), true)
	w.Clock.Advance(5 * time.Minute)
	Same(t, "a warning once that server has gone", warns(), false)
}

func TestMigratingUTCDaysFromBitmapistServerToTheWest(t *testing.T) {
	t.Parallel()
	source := redistest.Start(t, "--rename-command", "TYPE", "", "--rename-command", "GETRANGE", "") // which that server lacks
	Check(redistest.Client(t, source.URL()).SetBit(ctx, "trackist_buy_2026-1-6", 700, 1).Err())
	w := NewWorld(t, "America/Los_Angeles", "2026-01-06T02:00:00Z")
	im := w.NewImport()
	report := Must(im.Migrate(ctx, upkeep.Source{URL: source.URL()}, upkeep.Migration{Pattern: "trackist_{event}_{yyyy-M-d}"}))
	Same(t, "report", report, upkeep.MigrationReport{Keys: 1, Bits: 1})
	Must(im.Commit(ctx, nil))
	Same(t, "buyers", w.Members(activity.Did("buy", Day("2026-01-05"), Day("2026-01-05"))), []string{"700"})
}
