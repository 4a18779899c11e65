package upkeep_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestCheckFindsAndRepairsDamage(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.Load("checkin", "a 2026-01-02..2026-01-04")
	w.CheckIn("a")
	for n := range 300 { // enough for the day to be a bitmap in each shard
		Check(w.Activity.Track(ctx, activity.Event{User: fmt.Sprint(n)}))
	}
	at := Must(w.Maintenance.Inspect(ctx, "a", "active", 0))
	client, shard := redistest.Client(t, w.Options.URL), fmt.Sprintf("%s:{%d}:", w.Options.Prefix, at.Shard)
	Same(t, "the inspector's bit", at.Bits[:1]+fmt.Sprint(Must(client.GetBit(ctx, at.Keys[3], int64(at.Offset)).Result())), "11")
	pack := shard + "pack:2025-12-26:e:checkin"
	for mentions, damage := range map[string]func() error{
		`bits:2026-01-05:e:active" is not in its index`: func() error {
			return client.HDel(ctx, shard+"tallies:e:active", fmt.Sprint(int(w.Today()))).Err()
		},
		`pack:2025-12-26:e:active" is not in its index`: func() error {
			return client.HDel(ctx, shard+"tallies:e:active", fmt.Sprint("p", int(Day("2025-12-26")))).Err()
		},
		"is in its index, and is missing":   func() error { return client.HSet(ctx, shard+"tallies:e:active", "p1", "version").Err() },
		"on 2026-01-02 is wrong":            func() error { return client.SetRange(ctx, pack, 4, "\x09").Err() },
		"leaderboards do not follow":        func() error { return client.RPush(ctx, shard+"board-log", "0 0 0 0 10000000 0 7 b").Err() },
		"are 4, 4 and 9":                    func() error { return client.SetRange(ctx, shard+"records", 7, "\x09").Err() },
		`first day of "e:checkin" is wrong`: func() error { return client.Del(ctx, shard+"firsts:e:checkin").Err() },
		`first day of "e:active" is wrong`:  func() error { return client.Set(ctx, shard+"firsts:e:active", "\x00\x07", 0).Err() },
	} {
		Same(t, "board and points", fmt.Sprint(w.Top(board.LongestStreak), w.User("a").Points), "[{1 a 4 0}] 10")
		Check(damage())
		for _, run := range []func(context.Context) (upkeep.Findings, error){w.Maintenance.Check, w.Maintenance.Repair} {
			if found := Must(run(ctx)); found.Count == 0 || !strings.Contains(found.First[0], mentions) {
				t.Fatalf("found %+v, want %q", found, mentions)
			}
		}
		Same(t, "after the repair", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
	}
	Same(t, "board and points", fmt.Sprint(w.Top(board.LongestStreak), w.User("a").Points), "[{1 a 4 0}] 10")
}

func TestThePlannerAndTheStoragePageAgreeWithRedis(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	for _, plan := range []upkeep.Plan{
		{Users: 30_000, Events: 1, Days: 40, Shards: 8}, {Users: 15_000, Events: 3, Days: 90, IDBytes: 36, NoCheckins: true, Shards: 64},
		{Users: 20_000, Events: 20, ReachPercent: 1, Days: 200, NoCheckins: true, Shards: 2},
	} {
		server := redistest.Start(t)
		store := redistest.Open(t, bitstore.Options{URL: server.URL(), Shards: plan.Shards, Timeout: time.Minute})
		client := redistest.Client(t, server.URL())
		used := func() float64 {
			info := Must(client.Info(ctx, "memory").Result())
			field := func(name string) float64 {
				return Must(strconv.ParseFloat(regexp.MustCompile(name + `:(\d+)`).FindStringSubmatch(info)[1], 64))
			}
			return field("used_memory") - field("mem_clients_normal")
		}
		before, im := used(), store.NewImport()
		every := map[string]int{"active": 5} // days
		for n := range plan.Events {
			every[fmt.Sprint(n)] = int(100 / cmp.Or(plan.ReachPercent, 20))
		}
		if !plan.NoCheckins {
			every["checkin"] = 5
		}
		for i := range plan.Users {
			id := fmt.Sprintf("%0*d", max(plan.IDBytes, 10), i)
			for event, gap := range every {
				for d := i % gap; d < plan.Days; d += gap {
					Check(im.Add(id, event, store.Today()-civil.Day(d)))
				}
			}
		}
		Must(im.Commit(ctx, nil))
		for n := 0; n < 100 && !plan.NoCheckins; n++ { // an import pays no points
			Must(store.Checkins.CheckIn(ctx, checkin.Checkin{User: fmt.Sprint("new ", n)}))
		}
		measured := used() - before
		plan.Compact = !regexp.MustCompile(`Redis [67]\.`).MatchString(Must(store.Maintenance.Health(ctx)).Version)
		estimates := map[string]int{"planner": Must(plan.Estimate()).Bytes, "storage page": Must(store.Maintenance.Usage(ctx)).Bytes}
		for name, bytes := range estimates {
			t.Logf("the %s is %+.0f%% off %.0f bytes", name, (float64(bytes)/measured-1)*100, measured)
			if math.Abs(float64(bytes)/measured-1) > 0.25 {
				t.Errorf("the %s says %d bytes, and Redis grew by %.0f", name, bytes, measured)
			}
		}
	}
}

func TestHealthWarnings(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"[]":                     {"--appendonly", "yes", "--appendfsync", "always"},
		"appendfsync is every":   {"--appendonly", "yes"},
		"silently drop history":  {"--appendonly", "yes", "--maxmemory-policy", "allkeys-lru"},
		"has no persistence":     nil,
		"whether it takes snaps": {"--rename-command", "CONFIG", ""},
	} {
		health := Must(redistest.Open(t, bitstore.Options{URL: redistest.Start(t, args...).URL()}).Maintenance.Health(ctx))
		if !strings.Contains(fmt.Sprint(health.Warnings), want) || health.UsedBytes == 0 {
			t.Errorf("with %v: %+v", args, health)
		}
	}
}

func TestTheInspectorNamesTheRecordsOfTheProgram(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	Must(w.Programs.Update(ctx, "study", func(*streak.Program, bool) error { return nil }))
	Must(w.Checkins.In("study").CheckIn(ctx, checkin.Checkin{User: "ada"}))
	records := Must(w.Maintenance.Inspect(ctx, "ada", "checkin:study", 0)).Keys[2]
	Same(t, records+" exists", Must(redistest.Client(t, w.Options.URL).Exists(ctx, records).Result()), 1)
	Same(t, records+" is the program's", strings.HasSuffix(records, ":study"), true)
}

func TestEveryKindThatMergesHasItsCarrier(t *testing.T) {
	t.Parallel()
	wanted, known := NewWorld(t, "UTC", "2026-01-05T09:00:00Z").Maintenance.CarrierNames()
	wanted["lists"] = true // flags are in the config, which has no kind of its own for them
	Same(t, "carriers", known, wanted)
}
