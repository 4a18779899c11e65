package bitstore_test

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"pgregory.net/rapid"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestExpiredDaysAreSaidToBeSo(t *testing.T) {
	w := newWorld(t, "UTC", "2026-03-01T09:00:00Z")
	w.load("checkin", "old 2025-12-01..2025-12-20", "old 2026-02-10", "new 2026-02-10")
	same(t, "loss", must(w.Activity.PreviewLimit(ctx, "checkin", 80)), bitstore.Loss{From: day("2025-12-01"), To: day("2025-12-11"), UserDays: 11})
	check(w.Activity.SetLimit(ctx, "checkin", 40))
	check(w.Maintenance.Expire(ctx))
	check(w.Activity.SetLimit(ctx, "checkin", 0))
	same(t, "bitmaps left in December", strings.Contains(fmt.Sprint(redistest.Keys(t, w.options)), "2025-12-05:e:checkin"), false)

	q := bitstore.Query{Event: "checkin", From: day("2026-01-20"), To: day("2026-02-10")}
	refused(t, errOf(w.Reports.Active(ctx, q)), bitstore.Invalid, "before 2026-01-21 has expired")
	q.From++
	refused(t, errOf(w.Reports.Lifecycle(ctx, q)), bitstore.Invalid, "expired")
	refused(t, errOf(w.Audiences.Count(ctx, bitstore.Rule{Op: "did", Name: "checkin", Last: 41})), bitstore.Invalid, "expired")
	refused(t, errOf(w.Checkins.Correct(ctx, bitstore.Correction{User: "old", Kind: "grant", Date: day("2025-12-21"), Reason: "x"})), bitstore.Invalid, "expired")
	same(t, "calendar", must(w.Checkins.Calendar(ctx, "old", day("2025-12-01"))).Cells[0].State, bitstore.DayExpired)
	same(t, "first-time cohort", must(w.Reports.Retention(ctx, bitstore.RetentionQuery{Query: q})).Cohorts[20].Size, 1)
	same(t, "a default range", must(w.Reports.Active(ctx, bitstore.Query{Event: "checkin", Period: bitstore.Monthly})).From, day("2026-02-01"))

	w.load("checkin", "old 2025-12-01..2025-12-20")
	same(t, "after importing it again", []int{w.user("old").TotalDays, w.user("old").Streak.Longest}, []int{21, 20})
}

func TestStreaksOutliveTheirBits(t *testing.T) {
	checkProperty(t, func(t *rapid.T) {
		m := newMachine(t, "a", "b", "c")
		check(m.Activity.SetLimit(ctx, "checkin", 45))
		steps := m.writes()
		steps["keep it up"] = func(t *rapid.T) {
			for range rapid.IntRange(1, 25).Draw(t, "days") {
				m.nextDay()
				m.checkInOn(t, "a", m.today())
			}
		}
		steps["expire"] = func(*rapid.T) { check(m.Maintenance.Expire(ctx)) }
		steps[""] = m.compareCheckins
		t.Repeat(steps)
		for id, u := range m.users {
			want, got := map[int]int{}, map[int]int{}
			for d := range u.checkins() {
				want[dateOf(d).Year()]++
			}
			for _, y := range must(m.Users.History(ctx, id)).Years {
				got[y.Year] = y.Days
			}
			same(t, "years", got, want)
		}
		same(t, "check", must(m.Maintenance.Check(ctx)), bitstore.Findings{})
	})
}

func TestCheckFindsAndRepairsDamage(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.load("checkin", "a 2026-01-02..2026-01-04")
	w.checkIn("a")
	at := must(w.Maintenance.Inspect(ctx, "a", "", 0))
	client, shard := redistest.Client(t, w.options.URL), fmt.Sprintf("%s:{%d}:", w.options.Prefix, at.Shard)
	same(t, "the inspector's bit", at.Bits[:2]+fmt.Sprint(must(client.GetBit(ctx, at.Keys[3], int64(at.Offset)).Result())), "101")
	for mentions, damage := range map[string]func() error{
		"counted as 0, and has 1": func() error { return client.HDel(ctx, shard+"tallies:e:active", fmt.Sprint(int(w.Today()))).Err() },
		"longest board is wrong":  func() error { return client.ZRem(ctx, shard+"board:longest", "a").Err() },
		"is no user":              func() error { return client.ZAdd(ctx, shard+"board:longest", redis.Z{Member: "ghost"}).Err() },
		"are 9, 4 and 4":          func() error { return client.SetRange(ctx, shard+"records", 3, "\x09").Err() },
		"before their first day":  func() error { return client.Del(ctx, shard+"firsts:e:checkin").Err() },
	} {
		check(damage())
		for _, run := range []func(context.Context) (bitstore.Findings, error){w.Maintenance.Check, w.Maintenance.Repair} {
			if found := must(run(ctx)); found.Count != 1 || !strings.Contains(found.First[0], mentions) {
				t.Fatalf("found %+v, want %q", found, mentions)
			}
		}
		same(t, "after the repair", must(w.Maintenance.Check(ctx)), bitstore.Findings{})
	}
	same(t, "board and points", fmt.Sprint(w.top(bitstore.LongestStreak), w.user("a").Points), "[{1 a 4}] 10")
}

func TestThePlannerAndTheStoragePageAgreeWithRedis(t *testing.T) {
	for _, plan := range []bitstore.Plan{{Users: 30_000, Events: 1, Days: 40, Shards: 8}, {Users: 5000, Events: 3, Days: 90, IDBytes: 36, NoCheckins: true, Shards: 64}} {
		server := redistest.Start(t)
		store, client := redistest.Open(t, bitstore.Options{URL: server.URL(), Shards: plan.Shards, Timeout: time.Minute}), redistest.Client(t, server.URL())
		used := func() float64 {
			info := must(client.Info(ctx, "memory").Result())
			field := func(name string) float64 {
				return must(strconv.ParseFloat(regexp.MustCompile(name + `:(\d+)`).FindStringSubmatch(info)[1], 64))
			}
			return field("used_memory") - field("mem_clients_normal")
		}
		before, im := used(), store.NewImport()
		events := []string{"checkin", "0", "1", "2"}[:plan.Events+1]
		for i := range plan.Users {
			for d := i % 5; d < plan.Days; d += 5 {
				for _, event := range events {
					if event != "checkin" || !plan.NoCheckins {
						check(im.Add(fmt.Sprintf("%0*d", max(plan.IDBytes, 10), i), event, store.Today()-bitstore.Day(d)))
					}
				}
			}
			if !plan.NoCheckins { // so that everyone is on every board
				check(im.Add(fmt.Sprintf("%010d", i), "checkin", store.Today()))
			}
		}
		must(im.Commit(ctx, nil))
		measured := used() - before
		plan.Compact = !regexp.MustCompile(`Redis [67]\.`).MatchString(must(store.Maintenance.Health(ctx)).Version)
		for name, bytes := range map[string]int{"planner": must(plan.Estimate()).Bytes, "storage page": must(store.Maintenance.Usage(ctx)).Bytes} {
			t.Logf("the %s is %+.0f%% off %.0f bytes", name, (float64(bytes)/measured-1)*100, measured)
			if math.Abs(float64(bytes)/measured-1) > 0.25 {
				t.Errorf("the %s says %d bytes, and Redis grew by %.0f", name, bytes, measured)
			}
		}
	}
}

func TestHealthWarnings(t *testing.T) {
	for want, args := range map[string][]string{
		"[]":                     {"--appendonly", "yes"},
		"silently drop history":  {"--appendonly", "yes", "--maxmemory-policy", "allkeys-lru"},
		"has no persistence":     nil,
		"whether it takes snaps": {"--rename-command", "CONFIG", ""},
	} {
		health := must(redistest.Open(t, bitstore.Options{URL: redistest.Start(t, args...).URL()}).Maintenance.Health(ctx))
		if !strings.Contains(fmt.Sprint(health.Warnings), want) || health.UsedBytes == 0 {
			t.Errorf("with %v: %+v", args, health)
		}
	}
}

func TestAReplayEndsAsIfThereHadBeenNoOutage(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-01T23:59:00Z")
	w.rewards(bitstore.Milestone{Days: 2, Points: 100}, bitstore.Milestone{Days: 3, Points: 1000, Repeat: true})
	users := []string{"on time", "overtaken", "repaired", "made up", "erased"}
	for _, user := range users {
		w.checkIn(user)
	}
	w.nextDay()
	w.checkIn("on time")
	arrived := w.Now()
	w.nextDay()
	w.correct("repaired", bitstore.Granted, "2026-01-02")
	w.makeUp("made up", "2026-01-02")
	check(w.Users.Erase(ctx, "erased"))
	for _, user := range users[:4] {
		w.checkIn(user)
	}
	for _, user := range slices.Repeat(users, 2) {
		check(w.Checkins.Replay(ctx, bitstore.Checkin{User: user}, arrived))
		check(w.Activity.Replay(ctx, []bitstore.Event{{User: user, Name: "buy"}}, arrived))
	}
	for _, user := range users[:4] {
		same(t, user, []int{w.user(user).Streak.Current, w.user(user).Points}, []int{3, 1130})
	}
	second := day("2026-01-02")
	same(t, "active, buyers and known", []int{w.count(bitstore.Did("active", second, second)), w.count(bitstore.Did("buy", second, second)), must(w.Users.Count(ctx))}, []int{4, 4, 4})
}
