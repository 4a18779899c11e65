package bitstore_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
)

func span(from, to string) bitstore.Query { return bitstore.Query{From: day(from), To: day(to)} }

func TestAWeekSpansTheNewYear(t *testing.T) {
	w := newWorld(t, "UTC", "2026-02-01T09:00:00Z")
	w.load("active", "a 2025-12-30", "a 2026-01-04")
	q := span("2025-12-30", "2026-01-04")
	q.Period = bitstore.Weekly
	same(t, "points", must(w.Reports.Active(ctx, q)).Points, []bitstore.Point{{Start: day("2025-12-29"), Users: 1}})
}

func TestMeanRetentionIsWeighted(t *testing.T) {
	w := newWorld(t, "UTC", "2026-02-01T09:00:00Z")
	for i := range 4 {
		w.load("active", fmt.Sprint("a", i, " 2026-01-01"), fmt.Sprint("b", i, " 2026-01-02"))
	}
	w.load("active", "a0 2026-01-02")
	// The third cohort is empty.
	report := must(w.Reports.Retention(ctx, bitstore.RetentionQuery{Query: span("2026-01-01", "2026-01-03"), Periods: new(1)}))
	same(t, "mean", report.Mean, []*float64{new(1.0), new(0.125)})
}

func TestTrendComparesHalvesAtTheSameAge(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-07T09:00:00Z")
	// The 3rd has no cohort, and day 1 of the 6th is still running.
	for date, back := range map[string]int{"2026-01-01": 8, "2026-01-02": 12, "2026-01-04": 20, "2026-01-05": 24, "2026-01-06": 40} {
		var rows []string
		for i := range 40 {
			rows = append(rows, fmt.Sprint(date, "/", i, " ", date, "..", day(date)+bitstore.Day(min(1, max(0, back-i)))))
		}
		w.load("active", rows...)
	}
	trend := func(q bitstore.RetentionQuery, n int) string {
		got, found := must(w.Reports.Retention(ctx, q)).Trend(n)
		if !found {
			return "none"
		}
		return fmt.Sprintf("%s..%s %.2f, %s..%s %.2f by %d users: %+.2f, chance %t", got.Earlier.From, got.Earlier.To, *got.Earlier.Mean[n],
			got.Later.From, got.Later.To, *got.Later.Mean[n], must(w.Audiences.Count(ctx, got.Later.MeanUsers(n))), got.Change, got.WithinChance)
	}
	all := bitstore.RetentionQuery{Query: span("2026-01-01", "2026-01-06")}
	same(t, "20 of 80, then 44 of 80", trend(all, 1), "2026-01-01..2026-01-02 0.25, 2026-01-04..2026-01-05 0.55 by 44 users: +0.30, chance false")
	same(t, "8 of 40, then 12 of 40", trend(bitstore.RetentionQuery{Query: span("2026-01-01", "2026-01-02")}, 1),
		"2026-01-01..2026-01-01 0.20, 2026-01-02..2026-01-02 0.30 by 12 users: +0.10, chance true")
	same(t, "one cohort is old enough", trend(all, 5), "none")
	all.Mode = bitstore.OnOrAfter
	same(t, "on or after", trend(all, 1), "none")
}

func TestRetentionModes(t *testing.T) {
	w := newWorld(t, "UTC", "2026-02-01T09:00:00Z")
	w.load("active", "a 2026-01-01..2026-01-02", "b 2026-01-01", "b 2026-01-06", "c 2026-01-01")
	for mode, want := range map[bitstore.ReturnMode][]int{bitstore.On: {3, 1, 0, 0, 0, 1, 0}, bitstore.OnOrAfter: {3, 2, 1, 1, 1, 1, 0}} {
		q := bitstore.RetentionQuery{Query: span("2026-01-01", "2026-01-01"), Periods: new(6), Mode: mode}
		same(t, string(mode), must(w.Reports.Retention(ctx, q)).Cohorts[0].Retained, want)
	}
}

func TestImportOrderDoesNotMatter(t *testing.T) {
	w := newWorld(t, "UTC", "2026-04-01T09:00:00Z")
	sizes := func() (sizes []int) {
		q := bitstore.RetentionQuery{Query: span("2026-01-01", "2026-03-31")}
		q.Period = bitstore.Monthly
		for _, c := range must(w.Reports.Retention(ctx, q)).Cohorts {
			sizes = append(sizes, c.Size)
		}
		return sizes
	}
	w.load("checkin", "a 2026-03-01..2026-03-31", "b 2026-03-05")
	same(t, "March alone", sizes(), []int{0, 0, 2})
	for range 2 {
		w.load("checkin", "a 2026-01-30..2026-02-28")
		same(t, "with January", sizes(), []int{1, 0, 1})
		same(t, "streaks", w.streaks("a"), [2]int{61, 61})
		same(t, "points", w.user("a").Points, 0)
	}
}

func TestRangesOpenWhereTheDataIs(t *testing.T) {
	w := newWorld(t, "UTC", "2026-04-01T09:00:00Z")
	w.load("checkin", "a 1997-01-05", "b 1997-03-25", "a 1998-06-30")
	active := must(w.Reports.Active(ctx, bitstore.Query{Period: bitstore.Monthly}))
	same(t, "active", fmt.Sprint(active.From, active.To), "1997-01-01 1998-06-30")
	retention := must(w.Reports.Retention(ctx, bitstore.RetentionQuery{}))
	same(t, "first-time cohorts", fmt.Sprint(retention.From, retention.To), "1997-01-25 1997-03-25")
}

func TestSilencesAreSixtyDaysOrMore(t *testing.T) {
	w := newWorld(t, "UTC", "2026-04-01T09:00:00Z")
	silences := func() string { return fmt.Sprint(must(w.Activity.Silences(ctx))) }
	same(t, "an empty store", silences(), "[]")
	w.load("buy", "a 1997-01-01", "a 1997-03-02", "a 1997-05-02") // 59 days without, then 60
	same(t, "old history", silences(), "[{1997-03-03 1997-05-01} {1997-05-03 2026-04-01}]")
	w.checkIn("b")
	same(t, "with today's", silences(), "[{1997-03-03 1997-05-01} {1997-05-03 2026-03-31}]")
}

func TestBadQueriesAreRefused(t *testing.T) {
	w := newWorld(t, "UTC", "2026-04-01T09:00:00Z")
	for mentions, q := range map[string]bitstore.Query{
		`"purchse"`: {Event: "purchse"},
		`"year"`:    {Period: "year"},
		"after":     span("2026-02-01", "2026-01-01"),
		"future":    span("2026-04-02", "2026-04-03"),
		"1100 days": span("2020-01-01", "2026-01-01"),
		"20 years":  {Period: bitstore.Monthly, From: day("1990-01-01"), To: day("2026-01-01")},
	} {
		refused(t, errOf(w.Reports.Active(ctx, q)), bitstore.Invalid, mentions)
		refused(t, errOf(w.Reports.Retention(ctx, bitstore.RetentionQuery{Query: q})), bitstore.Invalid, mentions)
	}
	same(t, "two years by day", len(must(w.Reports.Active(ctx, span("2024-01-01", "2025-12-31"))).Points), 731)
	decade := bitstore.Query{Period: bitstore.Monthly, From: day("2016-01-01"), To: day("2025-12-31")}
	same(t, "ten years by month", len(must(w.Reports.Active(ctx, decade)).Points), 120)
}

func TestACancelledReportStops(t *testing.T) {
	w := newWorld(t, "UTC", "2026-04-01T09:00:00Z")
	// The clock is first read after the report has begun, so that is where the request is cancelled.
	request, cancel := context.WithCancel(ctx)
	w.options.Now = func() time.Time { cancel(); return w.clock.Now() }
	_, err := w.secondServer().Reports.Retention(request, bitstore.RetentionQuery{Query: span("2026-01-01", "2026-03-01")})
	same(t, "cancelled", errors.Is(err, context.Canceled), true)
}

func TestABadEventRefusesItsWholeBatch(t *testing.T) {
	w := newWorld(t, "UTC", "2026-04-01T09:00:00Z")
	for mentions, bad := range map[string]bitstore.Event{
		"event 2: the user ID is empty": {},
		"future":                        {User: "b", Time: w.Now().AddDate(0, 0, 1)},
		"1970":                          {User: "b", Time: time.Unix(-1e6, 0)},
		"cannot be tracked":             {User: "b", Name: "checkin"},
	} {
		refused(t, w.Activity.Track(ctx, bitstore.Event{User: "a", Name: "buy"}, bad), bitstore.Invalid, mentions)
	}
	flood := make([]bitstore.Event, bitstore.MaxEventNames)
	for i := range flood {
		flood[i] = bitstore.Event{User: "a", Name: fmt.Sprint("viewed-", i)}
	}
	refused(t, w.Activity.Track(ctx, flood...), bitstore.Invalid, "limit of 200 event names")
	same(t, "known users", must(w.Users.Count(ctx)), 0)
	same(t, "events", must(w.Activity.Names(ctx)), []string{"active", "checkin"})
}
