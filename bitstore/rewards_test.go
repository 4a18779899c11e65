package bitstore_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
)

func TestAMakeupJoinsTwoRuns(t *testing.T) {
	w := newWorld(t, "UTC", "2025-12-02T09:00:00Z")
	w.load("checkin", "a 2025-11-01..2025-11-30")
	w.checkIn("a")
	same(t, "before", w.streaks("a"), [2]int{1, 30})
	same(t, "receipt", w.makeUp("a", "2025-12-01"), bitstore.Receipt{Date: day("2025-12-01"), First: true, Streak: 32, Points: 10})
	same(t, "after", w.streaks("a"), [2]int{32, 32})
	same(t, "board", w.top(bitstore.CurrentStreak)[0].Days, 32)
	same(t, "DAU", must(w.Reports.Active(ctx, bitstore.Query{From: day("2025-12-01"), To: day("2025-12-01")})).Points[0].Users, 0)
}

func TestMilestonesPayOnceARun(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-01T09:00:00Z")
	w.rewards(bitstore.Milestone{Days: 2, Points: 100}, bitstore.Milestone{Days: 3, Points: 1000, Repeat: true})
	var paid []int
	for _, present := range []bool{true, true, true, false, true, true} {
		if present {
			paid = append(paid, w.checkIn("a").Points)
		}
		w.nextDay()
	}
	same(t, "check-ins", paid, []int{10, 110, 1010, 10, 110})
	same(t, "joining 3 and 2 days pays for 6 alone", w.makeUp("a", "2026-01-04").Points, 1010)
	for _, date := range []string{"2026-01-04", "2026-01-05", "2026-01-06"} {
		w.correct("a", bitstore.Revoked, date)
	}
	for _, date := range []string{"2026-01-06", "2026-01-05", "2026-01-04"} {
		same(t, "doing a revoked day again", w.makeUp("a", date).Points, 0)
	}
	same(t, "points", w.user("a").Points, 2260)
}

func TestCorrectionsAreAudited(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.checkIn("a")
	staff := bitstore.WithActor(ctx, "mei")
	fix := bitstore.Correction{User: "a", Kind: bitstore.Adjusted, Points: -11, Reason: "abuse"}
	refused(t, errOf(w.Checkins.Correct(staff, fix)), bitstore.Invalid, "has 10 points")
	fix.Points = -4
	must(w.Checkins.Correct(staff, fix))
	fix.Reason = " "
	refused(t, errOf(w.Checkins.Correct(staff, fix)), bitstore.Invalid, "reason")
	entries, total, err := w.Audit.List(ctx, bitstore.Page{})
	check(err)
	same(t, "log", entries[:total], []bitstore.AuditEntry{{
		ID: entries[0].ID, At: w.Now(), Actor: "mei", Action: "user.points", User: "a", Before: "points: 10", After: "points: 6", Reason: "abuse",
	}})
}

func TestRepairGrantsOnlyThoseWhoBrokeThatDay(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-10T09:00:00Z")
	w.load("checkin", "came-back 2026-01-01..2026-01-07", "came-back 2026-01-09", "stayed-away 2026-01-07",
		"unbroken 2026-01-07..2026-01-09", "broke-earlier 2026-01-06", "began-later 2026-01-09")
	same(t, "granted", must(w.Checkins.Repair(ctx, day("2026-01-08"), "outage")), 2)
	same(t, "granted again", must(w.Checkins.Repair(ctx, day("2026-01-08"), "outage")), 0)
	for user, want := range map[string][2]int{"came-back": {9, 9}, "stayed-away": {0, 2}, "broke-earlier": {0, 1}, "began-later": {1, 1}} {
		same(t, user, w.streaks(user), want)
	}
	same(t, "points", w.user("came-back").Points, 0)
}

func TestGrantsAreRetriedWithBackOffUnderOneID(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.checkIn("before the webhook")
	must(w.Webhooks.Set(ctx, "http://127.0.0.1/hook"))
	w.rewards(bitstore.Milestone{Days: 1, Points: 5})
	w.checkIn("a")
	began, outcome := w.Now(), errors.New("refused")
	var tries []time.Duration
	var grants []bitstore.Grant
	deliver := func() int {
		return must(w.Webhooks.Deliver(ctx, func(_ context.Context, _ bitstore.Webhook, g bitstore.Grant) error {
			tries, grants = append(tries, w.Now().Sub(began)/time.Second), append(grants, g)
			return outcome
		}))
	}
	for range 75 {
		deliver()
		w.clock.Advance(time.Second)
	}
	same(t, "backlog", must(w.Webhooks.Backlog(ctx)), bitstore.Backlog{Waiting: 1, Oldest: began, LastFailure: "refused"})
	outcome = nil
	same(t, "delivered", deliver(), 1)
	same(t, "seconds of each try", tries, []time.Duration{0, 5, 15, 35, 75})
	same(t, "grant", grants[4], bitstore.Grant{ID: grants[0].ID, User: "a", Date: day("2026-01-05"), At: began, Points: 15, Bonus: 5, Streak: 1})
	same(t, "backlog", must(w.Webhooks.Backlog(ctx)), bitstore.Backlog{})

	w.makeUp("a", "2026-01-04")
	same(t, "a make-up's grant", []int{deliver(), grants[5].Points, grants[5].Streak}, []int{1, 10, 2})
}

func TestSkippingADayEarnsNoExtraCycle(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-01T09:00:00Z")
	w.rewards(bitstore.Milestone{Days: 3, Points: 100, Repeat: true})
	for day := range 7 {
		if w.checkIn("steady"); day != 3 {
			w.checkIn("skipper")
		}
		if day == 6 {
			w.makeUp("skipper", "2026-01-04")
		}
		w.nextDay()
	}
	same(t, "points", []int{w.user("steady").Points, w.user("skipper").Points}, []int{270, 270})
}

func TestARevocationOutlastsImportsAndRepairs(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-10T09:00:00Z")
	w.load("checkin", "a 2026-01-05..2026-01-09")
	w.correct("a", bitstore.Revoked, "2026-01-07")
	w.load("checkin", "a 2026-01-05..2026-01-09")
	same(t, "repaired", must(w.Checkins.Repair(ctx, day("2026-01-07"), "outage")), 0)
	same(t, "streaks", w.streaks("a"), [2]int{2, 2})
}
