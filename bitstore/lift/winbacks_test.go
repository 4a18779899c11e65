package lift_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/lift"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

const now = "2026-01-05T09:00:00Z"

var comeBack = lift.Offer{Key: "back", Rule: activity.Did("checkin", Day("2025-12-01"), Day("2025-12-01")), Points: 50, HeldOut: 30}

func loadUsers(w *World, prefix string, users int, dates string) {
	var rows []string
	for n := range users {
		rows = append(rows, fmt.Sprint(prefix, n, " ", dates))
	}
	w.Load("checkin", rows...)
}

func group(w *World, isGiven bool) []string {
	return w.Members(rule.Rule{Op: lift.OpWinBack, Name: "back", On: isGiven})
}

func hasPaidOnce(w *World, users int) {
	given, heldOut := group(w, true), group(w, false)
	Same(w.T, "users", len(given)+len(heldOut), users)
	for _, u := range Must(w.Users.GetAll(ctx, slices.Concat(given, heldOut))) {
		Same(w.T, u.ID, u.Points, map[bool]int{true: 50}[slices.Contains(given, u.ID)])
	}
	Same(w.T, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
}

func listen(w *World) {
	Must(w.Webhooks.Set(ctx, "http://127.0.0.1:1/hook"))
	Must(w.Webhooks.Subscribe(ctx, func(s *wallet.Subscription) { s.Types = []string{wallet.WinBackGiven} }))
}

func told(w *World) (users []string) {
	var mu sync.Mutex
	post := func(_ context.Context, _ wallet.Webhook, m wallet.Message) error {
		mu.Lock()
		defer mu.Unlock()
		users = append(users, m.User)
		return nil
	}
	for sent := 1; sent > 0; {
		sent = Must(w.Webhooks.DeliverRewards(ctx, post))
	}
	slices.Sort(users)
	return users
}

func TestAWinBackPaysWhatItShowedAndComparesWhoCameBack(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", now)
	loadUsers(w, "u", 601, "2025-12-01")
	listen(w)
	Must(w.Users.SetBlock(ctx, "u600", checkin.BlockChange{Blocked: true, Reason: "a farm"}))
	total := Must(w.WinBacks.Preview(ctx, comeBack))
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() { Check(ErrOf2(w.SecondServer().WinBacks.Start(ctx, comeBack))) })
	}
	wg.Wait()
	hasPaidOnce(w, 600)
	given, heldOut := group(w, true), group(w, false)
	Same(t, "the total", total, lift.Total{Given: len(given), HeldOut: len(heldOut), Amount: 50 * len(given)})
	Same(t, "who is told", told(w), given)

	w.NextDay()
	for _, id := range slices.Concat(given[:200], heldOut[:20]) {
		Check(w.Activity.Track(ctx, activity.Event{User: id, Name: "open"}))
	}
	Same(t, "before the day is over", Must(w.WinBacks.Report(ctx, "back", lift.Query{Day: 1})).Arms[1].Effect.Verdict, lift.TooEarly)
	w.NextDay()
	got := Must(w.WinBacks.Report(ctx, "back", lift.Query{Day: 1})).Arms[1]
	price := 50 / (200/float64(len(given)) - 20/float64(len(heldOut)))
	Same(t, "paid, and price", fmt.Sprintf("%d %.6f", got.Paid, got.Effect.Price.Value), fmt.Sprintf("%d %.6f", total.Amount, price))

	restored := Restored(t, AnyShards(), w.Backup())
	Check(ErrOf2(restored.WinBacks.Start(ctx, comeBack)))
	hasPaidOnce(restored, 600)
	Check(w.Users.Erase(ctx, given[0]))
	Must(w.Users.Merge(ctx, given[1], "new"))
	Same(t, "after an erasure and a merge", group(w, true), append([]string{"new"}, given[2:]...))
	Check(w.WinBacks.Delete(ctx, "back"))
	Same(t, "leftovers", w.Leftovers(), nil)
	Same(t, "keys with its sums", w.KeysWith("win-back:"+Must(restored.WinBacks.List(ctx))[0].Birth), nil)
}

func TestAWinBackThatIsKilledAnywhereResumes(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	redistest.NeedOwn(t)
	for spared := 0; ; spared += 2 {
		var failure error
		t.Run(fmt.Sprint(spared), func(t *testing.T) {
			w, dying, proxy := ShardsWithProxy(t, now, 2)
			loadUsers(w, "u", 20, "2025-12-01")
			listen(w)
			Check(dying.Ping(ctx))
			proxy.CutOffAfter(spared)
			failure = ErrOf2(dying.WinBacks.Start(ctx, comeBack))
			if len(Must(w.WinBacks.List(ctx))) == 0 {
				return
			}
			w.Clock.Advance(25 * time.Hour)
			Check(w.WinBacks.Resume(ctx))
			hasPaidOnce(w, 20)
			Same(t, "who is told", told(w), group(w, true))
			Same(t, "state", Must(w.WinBacks.List(ctx))[0].State, lift.Done)
		})
		if failure == nil || t.Failed() {
			Same(t, "there were steps to be killed at", spared > 20, true)
			return
		}
	}
}

var lostYesterday = rule.Rule{Op: "program", Name: "checkin", Fact: checkin.FactLost, Min: 7, Last: 1, Ago: 1}

func TestAStandingWinBackKeepsToItsRuleAndItsBudget(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", now)
	loadUsers(w, "today", 10, "2025-12-28..2026-01-03")
	loadUsers(w, "short", 10, "2025-12-29..2026-01-03")
	loadUsers(w, "early", 10, "2025-12-20..2026-01-02")
	loadUsers(w, "tomorrow", 100, "2025-12-20..2026-01-04")
	loadUsers(w, "later", 10, "2025-12-20..2026-01-05")
	offer := lift.Offer{Key: "back", Rule: lostYesterday, Points: 50, HeldOut: 30, Standing: true, DailyBudget: 1020}
	Check(ErrOf2(w.WinBacks.Start(ctx, offer)))
	hasPaidOnce(w, 10)
	before := len(group(w, true))
	w.NextDay()
	var wg sync.WaitGroup
	for range 3 {
		wg.Go(func() { Check(w.SecondServer().WinBacks.RunStanding(ctx)) })
	}
	wg.Wait()
	Same(t, "the gifts within the budget", len(group(w, true))-before, 20)
	taken := len(group(w, true)) + len(group(w, false))
	Check(w.WinBacks.Stop(ctx, "back"))
	w.NextDay()
	Check(w.WinBacks.RunStanding(ctx))
	hasPaidOnce(w, taken)
}

func TestAWinBackGivesAFreeze(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", now)
	loadUsers(w, "u", 20, "2025-12-01")
	offer := comeBack
	offer.Freeze = true
	Refused(t, ErrOf2(w.WinBacks.Start(ctx, offer)), fault.Invalid, "either points or a freeze")
	offer.Points = 0
	Must(w.Programs.Update(ctx, "checkin", func(p *streak.Program, _ bool) error {
		p.MaxFreezes = 2
		return nil
	}))
	Check(ErrOf2(w.WinBacks.Start(ctx, offer)))
	for n := range 20 {
		id := fmt.Sprint("u", n)
		Same(t, id, Must(w.Checkins.Status(ctx, id)).Freezes, map[bool]int{true: 1}[slices.Contains(group(w, true), id)])
	}
	Refused(t, ErrOf2(w.WinBacks.Start(ctx, comeBack)), fault.Conflict, "another win-back")
}

func TestAnErasureGivesNoBudgetBack(t *testing.T) {
	t.Parallel()
	w, offer := NewWorld(t, "UTC", now), comeBack
	loadUsers(w, "u", 30, "2025-12-01")
	offer.Standing = true
	offer.DailyBudget = 200
	Check(ErrOf2(w.WinBacks.Start(ctx, offer)))
	Check(w.Users.Erase(ctx, group(w, true)[0]))
	Check(w.WinBacks.RunStanding(ctx))
	Same(t, "users with the gift", len(group(w, true)), 3)
	Same(t, "paid", Must(w.WinBacks.Report(ctx, "back", lift.Query{})).Arms[1].Paid, 200)
}

func TestAUserWithNoRoomForAFreezeIsInNeitherGroup(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", now)
	loadUsers(w, "u", 40, "2025-12-01")
	Must(w.Programs.Update(ctx, "checkin", func(p *streak.Program, _ bool) error {
		p.MaxFreezes = 1
		return nil
	}))
	offer := lift.Offer{Key: "back", Rule: comeBack.Rule, Freeze: true, HeldOut: 30}
	Check(ErrOf2(w.WinBacks.Start(ctx, offer)))
	offer.Key = "again"
	total := Must(w.WinBacks.Preview(ctx, offer))
	Same(t, "users of the second", total.Given+total.HeldOut, len(group(w, false)))
	Check(ErrOf2(w.WinBacks.Start(ctx, offer)))
	Same(t, "freezes of the second", Must(w.WinBacks.Report(ctx, "again", lift.Query{})).Arms[1].Paid, total.Given)
}
