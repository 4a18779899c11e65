package bitstore_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
)

func TestAShortDayKeepsTheStreak(t *testing.T) {
	w := newWorld(t, "Europe/Berlin", "2017-03-26T00:30:00+01:00")
	w.checkIn("a")
	w.clock.Set("2017-03-27T00:10:00+02:00")
	same(t, "streak", w.checkIn("a").Streak, 2)
}

func TestDaysFollowTheStoresZone(t *testing.T) {
	w := newWorld(t, "Asia/Shanghai", "2026-01-05T15:59:00Z")
	same(t, "before midnight", w.checkIn("a"), bitstore.Receipt{Date: day("2026-01-05"), First: true, Streak: 1, Points: 10})
	w.clock.Set("2026-01-05T16:01:00Z")
	same(t, "after midnight", w.checkIn("a"), bitstore.Receipt{Date: day("2026-01-06"), First: true, Streak: 2, Points: 10})
	same(t, "lapses", w.user("a").Streak.LapsesAt.Format(time.RFC3339), "2026-01-08T00:00:00+08:00")
}

func TestAStreakLapsesAtAMidnightThatTheClocksSkip(t *testing.T) {
	w := newWorld(t, "America/Sao_Paulo", "2018-11-02T12:00:00-03:00")
	w.checkIn("a")
	same(t, "lapses", w.user("a").Streak.LapsesAt.Format(time.RFC3339), "2018-11-04T01:00:00-02:00")
}

func TestAStreakLivesThroughTheNextDay(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.checkIn("a")
	w.nextDay()
	w.checkIn("a")
	w.clock.Set("2026-01-07T23:59:59Z")
	same(t, "Wednesday", w.streaks("a"), [2]int{2, 2})
	same(t, "Wednesday's board", len(w.top(bitstore.CurrentStreak)), 1)
	w.clock.Advance(time.Second)
	same(t, "Thursday", w.streaks("a"), [2]int{0, 2})
	same(t, "Thursday's board", w.top(bitstore.CurrentStreak), nil)
}

func TestAStreakHasNoCap(t *testing.T) {
	w := newWorld(t, "UTC", "2022-12-01T09:00:00Z")
	for range 799 {
		w.checkIn("a")
		w.nextDay()
	}
	same(t, "the 800th day", w.checkIn("a"), bitstore.Receipt{Date: day("2025-02-07"), First: true, Streak: 800, Points: 10})
	same(t, "points", w.user("a").Points, 8000)
	same(t, "years", must(w.Users.History(ctx, "a")).Years,
		[]bitstore.YearTotal{{Year: 2022, Days: 31}, {Year: 2023, Days: 365}, {Year: 2024, Days: 366}, {Year: 2025, Days: 38}})
}

func TestSimultaneousCallsPayOnce(t *testing.T) {
	for name, date := range map[string]bitstore.Day{"check-in": 0, "make-up": day("2026-01-04")} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
			servers := []*bitstore.Store{w.Store, w.secondServer()}
			receipts := make([]bitstore.Receipt, 20)
			var wg sync.WaitGroup
			for i := range receipts {
				wg.Go(func() {
					receipts[i] = must(servers[i%2].Checkins.CheckIn(ctx, bitstore.Checkin{User: "a", Date: date}))
				})
			}
			wg.Wait()
			firsts, points := 0, 0
			for _, r := range receipts {
				if points += r.Points; r.First {
					firsts++
				}
			}
			same(t, "firsts, points granted and points held", []int{firsts, points, w.user("a").Points}, []int{1, 10, 10})
		})
	}
}

func TestACheckinFromAClockThatIsBehindStillCounts(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-06T00:00:01Z")
	w.checkIn("a")
	w.clock.Set("2026-01-05T23:59:59Z")
	same(t, "receipt", w.checkIn("a"), bitstore.Receipt{Date: day("2026-01-05"), First: true, Streak: 2, Points: 10})
	same(t, "active", must(w.Reports.Active(ctx, bitstore.Query{From: day("2026-01-05"), To: day("2026-01-05")})).Points[0].Users, 1)
}

func TestTheCurrentBoardForgetsABrokenStreak(t *testing.T) {
	w := newWorld(t, "UTC", "2026-06-14T09:00:00Z")
	w.load("checkin", "A 2026-01-01..2026-06-07", "B 2026-06-05..2026-06-14")
	w.checkIn("A")
	same(t, "current", w.top(bitstore.CurrentStreak), []bitstore.Entry{{Rank: 1, User: "B", Days: 10}, {Rank: 2, User: "A", Days: 1}})
	same(t, "longest", w.top(bitstore.LongestStreak)[0], bitstore.Entry{Rank: 1, User: "A", Days: 158})
}

func TestBoardsPageThroughTheTopThousandAndRankBeyond(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	rows := []string{"last 2026-01-05", "best 2026-01-01..2026-01-05"}
	for i := range 1100 {
		rows = append(rows, fmt.Sprintf("u%04d 2026-01-04..2026-01-05", i))
	}
	w.load("checkin", rows...)
	same(t, "the last page", must(w.Boards.Top(ctx, bitstore.CurrentStreak, bitstore.Page{Offset: 998})),
		[]bitstore.Entry{{Rank: 2, User: "u0997", Days: 2}, {Rank: 2, User: "u0998", Days: 2}})
	same(t, "rank", must(w.Boards.Rank(ctx, bitstore.CurrentStreak, "last")).Rank, 1102)
	refused(t, errOf(w.Boards.Top(ctx, bitstore.CurrentStreak, bitstore.Page{Offset: 1000})), bitstore.Invalid, "top 1000")
}

func TestCalendarStates(t *testing.T) {
	w := newWorld(t, "UTC", "2026-02-01T09:00:00Z")
	must(w.Checkins.CheckIn(ctx, bitstore.Checkin{User: "a", Source: "ios", Note: "早"}))
	w.nextDay()
	w.checkIn("a")
	w.clock.Set("2026-02-08T09:00:00Z")
	w.correct("a", bitstore.Revoked, "2026-02-02")
	w.correct("a", bitstore.Granted, "2026-02-03")
	w.makeUp("a", "2026-02-06")
	w.load("buy", "a 2026-02-04")
	cal := must(w.Checkins.Calendar(ctx, "a", 0))
	var states []string
	for _, cell := range cal.Cells[:9] {
		states = append(states, string(cell.State))
	}
	same(t, "states", strings.Join(states, " "), "done missed granted missed open made_up open today future")
	same(t, "first day", cal.Cells[0], bitstore.Cell{Date: day("2026-02-01"), State: "done", Active: true, Source: "ios", Note: "早"})
	same(t, "revoked", cal.Cells[1].Revoked, true)
	same(t, "cells, days active only and rate", []float64{float64(len(cal.Cells)), float64(cal.ActiveOnly), cal.Rate}, []float64{28, 2, 3.0 / 8})
}

func TestMonthsOfManyUsers(t *testing.T) {
	w := newWorld(t, "UTC", "2026-02-10T09:00:00Z")
	users, rows := make([]string, 1000), []string{}
	for i := range users {
		if users[i] = fmt.Sprint(i); i%10 > 0 {
			rows = append(rows, fmt.Sprintf("%d 2026-01-30..2026-02-%02d", i, i%10))
		}
	}
	w.load("checkin", rows...)
	for i, month := range must(w.Checkins.Months(ctx, users, day("2026-02-01"))) {
		same(t, "user and count", fmt.Sprint(month.User, " ", month.Count), fmt.Sprint(i, " ", i%10))
	}
	refused(t, errOf(w.Checkins.Months(ctx, append(users, "x"), 0)), bitstore.Invalid, "1000")
}

func TestBadCheckinsWriteNothing(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	for mentions, in := range map[string]bitstore.Checkin{
		"empty":             {},
		"257 bytes":         {User: strings.Repeat("x", 257)},
		"control character": {User: "a\nb"},
		"UTF-8":             {User: "\xff"},
		"future":            {User: "a", Date: day("2026-01-06")},
		"2026-01-02":        {User: "a", Date: day("2026-01-01")},
		"the note":          {User: "a", Note: strings.Repeat("x", 501)},
	} {
		refused(t, errOf(w.Checkins.CheckIn(ctx, in)), bitstore.Invalid, mentions)
	}
	same(t, "known users", must(w.Users.Count(ctx)), 0)
}
