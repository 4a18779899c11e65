package bitstore_test

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
)

func (w *world) count(rule bitstore.Rule) int { return must(w.Audiences.Count(ctx, rule)) }

func (w *world) members(rule bitstore.Rule) (ids []string) {
	check(must(w.Audiences.Select(ctx, rule)).Each(ctx, func(some []string) error {
		ids = append(ids, some...)
		return nil
	}))
	slices.Sort(ids)
	return ids
}

func TestNotMeansKnownUsers(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	var rows []string
	for i := range 100 {
		rows = append(rows, fmt.Sprintf("%d 2026-01-0%d", i, 4+i/95))
	}
	w.load("active", rows...)
	list := must(w.Audiences.Save(ctx, bitstore.NewAudience{Name: "list", Users: []string{"7", "never seen", "7"}}))
	check(w.Presence.Heartbeat(ctx, "only online"))
	same(t, "not active", w.count(bitstore.Not(bitstore.Did("active", w.Today(), w.Today()))), 95)
	same(t, "the list", w.members(list.Users()), []string{"7", "never seen"})
}

func TestAWeeklyPointOpensToItsUsers(t *testing.T) {
	w := newWorld(t, "UTC", "2026-02-01T09:00:00Z")
	rows, want := []string{"before 2026-01-04", "after 2026-01-12"}, []string{}
	for i := range 83 {
		want = append(want, fmt.Sprintf("u%02d", i))
		rows = append(rows, fmt.Sprintf("%s 2026-01-%02d..2026-01-11", want[i], 5+i%7))
	}
	w.load("active", rows...)
	report := must(w.Reports.Active(ctx, bitstore.Query{Period: bitstore.Weekly, From: day("2026-01-07"), To: day("2026-01-07")}))
	same(t, "point", report.Points[0].Users, 83)
	same(t, "users", w.members(report.Users(report.Points[0].Start)), want)
	same(t, "the week before", must(w.Reports.Active(ctx, report.Before())).Points, []bitstore.Point{{Start: day("2025-12-29"), Users: 1}})
}

func TestUnionAndIntersectionAcrossShards(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.load("active", "1 2026-01-01", "2 2026-01-01..2026-01-02", "3 2026-01-02")
	days := []bitstore.Rule{{Op: "did", Name: "active", Last: 1, Ago: 4}, {Op: "did", Name: "active", Last: 1, Ago: 3}}
	same(t, "union and intersection", []int{w.count(bitstore.Rule{Op: "or", Of: days}), w.count(bitstore.AllOf(days...))}, []int{3, 1})
}

func TestRulesPastTheLimitsAreRefused(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	known := bitstore.Rule{Op: bitstore.OpKnown}
	deep := known
	for range 7 {
		deep = bitstore.Not(deep)
	}
	saved := must(w.Audiences.Save(ctx, bitstore.NewAudience{Name: "deep", Rule: &deep})).Users()
	same(t, "at the limit", w.count(bitstore.AllOf(known, saved)), 0)
	refused(t, errOf(w.Audiences.Save(ctx, bitstore.NewAudience{Name: "deeper", Rule: &saved})), bitstore.Invalid, "8 deep")
	for mentions, rule := range map[string]bitstore.Rule{
		"12 deep":       bitstore.Not(bitstore.Not(bitstore.Not(bitstore.Not(saved)))),
		"80 conditions": bitstore.AllOf(slices.Repeat([]bitstore.Rule{known}, 81)...),
		`"purchse"`:     {Op: "did", Name: "purchse", Last: 7},
		"at most 7":     {Op: "did", Name: "active", Last: 7, Min: 8},
		"needs from":    {Op: "did", Name: "active"},
		`"gift"`:        {Op: "mark", Name: "gift"},
		"at least one":  {Op: "and"},
	} {
		refused(t, errOf(w.Audiences.Count(ctx, rule)), bitstore.Invalid, mentions)
	}
}

func TestDeletingAnEvent(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.load("buy", "a 2026-01-01..2026-01-03")
	saved := must(w.Audiences.Save(ctx, bitstore.NewAudience{Name: "buyers", Rule: &bitstore.Rule{Op: "did", Name: "buy", Last: 9}}))
	same(t, "buyers", w.count(saved.Users()), 1)
	refused(t, w.Activity.Delete(ctx, "buy"), bitstore.Conflict, "buyers")
	refused(t, w.Activity.Delete(ctx, "active"), bitstore.Invalid, "built in")
	check(w.Audiences.Delete(ctx, saved.ID))
	for start, back := range map[string]string{"buy": "active", "active": "buy"} {
		report := must(w.Reports.Retention(ctx, bitstore.RetentionQuery{Query: bitstore.Query{Event: start}, ReturnEvent: back}))
		retained := must(w.Audiences.Save(ctx, bitstore.NewAudience{Name: "retained", Rule: new(report.MeanUsers(1))}))
		refused(t, w.Activity.Delete(ctx, "buy"), bitstore.Conflict, "retained")
		check(w.Audiences.Delete(ctx, retained.ID))
	}
	check(w.Activity.Delete(ctx, "buy"))
	w.load("buy", "b 2026-01-02")
	same(t, "buyers afterwards", w.members(*saved.Rule), []string{"b"})
	same(t, "summary", must(w.Activity.Summary(ctx, "buy")),
		bitstore.EventSummary{Name: "buy", FirstDay: day("2026-01-02"), LastDay: day("2026-01-02"), UserDays: 1})
}

func TestAMarkIsFirstOnce(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	var firsts atomic.Int32
	var wg sync.WaitGroup
	for _, server := range slices.Repeat([]*bitstore.Store{w.Store, w.secondServer()}, 10) {
		wg.Go(func() {
			if must(server.Marks.Set(ctx, "a", "gift")) {
				firsts.Add(1)
			}
		})
	}
	wg.Wait()
	same(t, "firsts", firsts.Load(), 1)
	same(t, "marks", must(w.Marks.List(ctx)), []bitstore.Mark{{Name: "gift", Users: 1}})
	same(t, "a's marks", must(w.Marks.Of(ctx, "a")), []string{"gift"})
	for i := 1; i < bitstore.MaxMarkNames; i++ {
		must(w.Marks.Set(ctx, "a", fmt.Sprint(i)))
	}
	refused(t, errOf(w.Marks.Set(ctx, "a", "one too many")), bitstore.Invalid, "200 mark names")
	check(w.Marks.Delete(ctx, "gift"))
	same(t, "has it after deletion", must(w.Marks.Has(ctx, "a", "gift")), false)
}

func TestPresence(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	online := func() string {
		return fmt.Sprint(must(w.Presence.Online(ctx, "a")), w.count(bitstore.Rule{Op: bitstore.OpOnline}))
	}
	check(w.Presence.Heartbeat(ctx, "a"))
	w.clock.Advance(100 * time.Second)
	same(t, "at 100 s", online(), "true 1")
	w.clock.Advance(20 * time.Second)
	check(w.Presence.Heartbeat(ctx, "a"))
	w.clock.Advance(150 * time.Second)
	same(t, "as the window ends", online(), "true 1")
	w.clock.Advance(30 * time.Second)
	same(t, "a slice later", online(), "false 0")

	w.clock.Set("2026-01-05T09:20:00Z")
	check(w.Presence.Heartbeat(ctx, "a"))
	check(w.Presence.Heartbeat(ctx, "b"))
	check(w.Presence.SignOff(ctx, "a"))
	same(t, "signed off", online(), "false 1")
	quarters := must(w.Presence.LastDay(ctx))
	same(t, "the last quarters", fmt.Sprint(quarters[93].Users, quarters[94].Users, quarters[95].Users), "0 1 2")
	same(t, "a quarter's users", w.members(bitstore.Rule{Op: bitstore.OpOnline, At: quarters[94].Start.Unix()}), []string{"a"})
}
