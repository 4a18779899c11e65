package bitstore_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/lift"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/prize"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// This file lists every kind of write. The tests of outages, failovers and backups make them all, so a new kind is added only here.

// write is one call. A client may repeat it until it is acknowledged.
type write struct {
	name string
	do   func(writer) error
}

// writer is a server of a store that [prepareWrites] has filled.
type writer struct {
	*World
	// lastSummer is a server whose clock is two quarters behind. The points that it gives have expired for the others.
	lastSummer *bitstore.Store
}

const (
	writingBegins = "2026-01-05T12:00:00Z"
	mugsInStock   = 100_000
)

// regulars are in an audience, to which staff do things.
var regulars = []string{"ada", "bob", "eve", "mei", "tom", "zoe"}

func newWriter(w *World) writer {
	o := w.Options
	o.Now = redistest.NewClock("2025-07-05T12:00:00Z").Now
	return writer{World: w, lastSummer: redistest.Open(w.T, o)}
}

// prepareWrites makes codes for so many users.
func prepareWrites(w *World, coupons int) writer {
	wr := newWriter(w)
	Check(wr.lastSummer.UpdateSettings(ctx, func(s *bitstore.Settings) { s.PointsExpiry = wallet.Quarterly }))
	Must(w.Prizes.Save(ctx, prize.Prize{Key: "mug", Stock: new(mugsInStock)}))
	Must(w.Prizes.Save(ctx, prize.Prize{Key: "coupon"}))
	Must(w.Prizes.Save(ctx, prize.Prize{Key: "pin"}))
	var codes []string
	for n := range coupons {
		codes = append(codes, fmt.Sprint("code ", n))
	}
	Must(w.Prizes.AddCodes(ctx, "coupon", codes))

	late, frozen, quiz := streak.NewProgram("late"), streak.NewProgram("frozen"), streak.NewProgram("quiz")
	late.MakeupCost = 20
	late.Milestones = []streak.Milestone{{Days: 1, Prize: "coupon"}}
	frozen.MaxFreezes = 2
	frozen.FreezeCost = 5
	frozen.Milestones = []streak.Milestone{{Days: 1, Prize: "mug"}}
	quiz.Milestones = []streak.Milestone{{Days: 1, Prize: "pin"}}
	for _, p := range []streak.Program{late, frozen, quiz} {
		Check(ErrOf2(w.Programs.Save(ctx, p)))
	}
	Must(w.Tests.Start(ctx, "frozen", sameRewards))

	Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "regulars", Users: regulars}))
	for _, user := range regulars {
		Must(w.Checkins.In("quiz").CheckIn(ctx, checkin.Checkin{User: user, Date: w.Today() - 3}))
	}
	Check(ErrOf2(w.Properties.Declare(ctx, activity.Property{Name: "city"})))
	Check(w.Activity.Change(ctx, "buy", activity.EventChange{SplitBy: new("plan")}))
	cameLate := rule.Rule{Op: checkin.OpProgram, Name: "late", Fact: checkin.FactJoined}
	Check(ErrOf2(w.WinBacks.Start(ctx, lift.Offer{Key: "w", Rule: cameLate, Points: 1, HeldOut: 20, Standing: true, DailyBudget: 1e6})))
	Must(w.Webhooks.Set(ctx, "http://127.0.0.1:1/hook"))
	return wr
}

var sameRewards = lift.NewTest{Percent: 50, Arms: map[string]streak.Rewards{"same": {DailyPoints: new(10)}}}

func cityOf(user int) string { return fmt.Sprint("city ", user%300) }

// hasTwoAccounts picks only some users, as merges are made one at a time.
func hasTwoAccounts(user int) bool { return user%4 == 1 }

func transfer(s *bitstore.Store, user, id string, points int) error {
	return ErrOf(s.Points.Transfer(ctx, wallet.Transfer{User: user, ID: id, Points: points}))
}

// writesOfUser returns what is done for a new user, in order. Users are numbered from 1.
func writesOfUser(n int) []write {
	user := fmt.Sprint(n)
	phone, old := "phone "+user, "old "+user
	fromApp := activity.WithApp(ctx, activity.App{Key: "app", DailyNewIDs: 1e6})
	all := []write{
		{"points that expire", func(w writer) error { return transfer(w.lastSummer, user, "old gift", 4000) }},
		{"a check-in with a zone", func(w writer) error {
			return ErrOf(w.Checkins.CheckIn(ctx, checkin.Checkin{User: user, TimeZone: "Europe/London"}))
		}},
		{"a gift", func(w writer) error { return transfer(w.Store, user, "gift", 100) }},
		{"a spend", func(w writer) error { return transfer(w.Store, user, "order", -30) }},
		{"a block", func(w writer) error {
			return ErrOf(w.Users.SetBlock(ctx, user, checkin.BlockChange{Blocked: true, Reason: "a doubt"}))
		}},
		{"the end of a block", func(w writer) error { return ErrOf(w.Users.SetBlock(ctx, user, checkin.BlockChange{})) }},
		{"a visitor's event from an app", func(w writer) error {
			batch := activity.Batch{Events: []activity.Event{{Visitor: phone, Name: "visit"}}}
			return ErrOf(w.Activity.Collect(fromApp, batch, time.Time{}))
		}},
		{"a link", func(w writer) error { return w.Activity.Track(ctx, activity.Event{Visitor: phone, User: user}) }},
		{"a check-in in a test, which wins from a stock", func(w writer) error {
			return ErrOf(w.Checkins.In("frozen").CheckIn(ctx, checkin.Checkin{User: user}))
		}},
		{"a freeze", func(w writer) error {
			return ErrOf(w.Checkins.In("frozen").BuyFreeze(ctx, checkin.Order{User: user, ID: "freeze"}))
		}},
		// This streak ends tonight, so it is due a reminder.
		{"a make-up, which wins a code", func(w writer) error {
			return ErrOf(w.Checkins.In("late").CheckIn(ctx, checkin.Checkin{User: user, Date: w.Today() - 1}))
		}},
		{"a property", func(w writer) error {
			return w.Properties.Set(ctx, activity.Profile{User: user, Values: map[string]string{"city": cityOf(n)}})
		}},
		{"an earlier value of the property", func(w writer) error {
			earlier := activity.Profile{User: user, Values: map[string]string{"city": "Oslo"}, Time: w.Now().AddDate(0, 0, -1)}
			return ErrOf(w.Activity.Collect(ctx, activity.Batch{Profiles: []activity.Profile{earlier}}, time.Time{}))
		}},
		// An old day is packed again after each such write.
		{"a late event that is split", func(w writer) error {
			plan := map[string]string{"plan": "pro"}
			return w.Activity.Track(ctx, activity.Event{User: user, Name: "buy", Time: w.Now().AddDate(0, 0, -9), Properties: plan})
		}},
	}
	if !hasTwoAccounts(n) {
		return all
	}
	return append(all, []write{
		{"a gift to another account", func(w writer) error { return transfer(w.Store, old, "welcome", 500) }},
		{"a correction with an ID", func(w writer) error {
			correction := streak.Correction{User: old, Kind: streak.Adjusted, Points: 200, Reason: "sorry", ID: "7"}
			return ErrOf(w.Checkins.Correct(ctx, correction))
		}},
		{"a grant", func(w writer) error {
			return ErrOf(w.Checkins.Correct(ctx, streak.Correction{User: old, Kind: streak.Granted, Date: w.Today() - 3, Reason: "sorry"}))
		}},
		{"a merge", func(w writer) error { return ErrOf(w.Users.Merge(ctx, old, user)) }},
	}...)
}

// onlyOnce makes a call whose repeat is refused with some ID. A refusal is no acknowledgement, so a change of nothing goes first:
// it waits until the replicas have what an earlier try has written.
func onlyOnce(refusal string, call func(writer) error) func(writer) error {
	return func(w writer) error {
		if err := w.UpdateSettings(ctx, func(*bitstore.Settings) {}); err != nil {
			return err
		}
		if err := call(w); err != nil && fault.Explain(err).ID != refusal {
			return err
		}
		return nil
	}
}

// writesOfStaff returns one round of what staff do, in order. Rounds are numbered from 1, and do not overlap.
func writesOfStaff(round int) []write {
	key := fmt.Sprint("round-", round)
	addCodes := func(codes ...string) func(writer) error {
		for i := range codes {
			codes[i] += key
		}
		return func(w writer) error { return ErrOf(w.Prizes.AddCodes(ctx, key, codes)) }
	}
	return slices.Concat(writesOfFlag(key), []write{
		{"a new prize", func(w writer) error { return ErrOf(w.Prizes.Save(ctx, prize.Prize{Key: key})) }},
		{"its first codes", addCodes("a", "b", "c")},
		{"their removal", func(w writer) error { return ErrOf(w.Prizes.RemoveCodes(ctx, key)) }},
		{"other codes", addCodes("d", "e")},
		{"a prize that is sent", func(w writer) error {
			winners, _, err := w.Prizes.Winners(ctx, "pin", paging.Page{})
			if err != nil {
				return err
			}
			return w.Prizes.MarkSent(ctx, "pin", winners[0].ID, round%2 == 1)
		}},
		{"the start of a test", onlyOnce("test_running", func(w writer) error { return ErrOf(w.Tests.Start(ctx, "quiz", sameRewards)) })},
		{"the end of a test", onlyOnce("test_not_found", func(w writer) error { return ErrOf(w.Tests.Keep(ctx, "quiz", "", "same")) })},
		{"a block of an audience", func(w writer) error { return w.blockRegulars(checkin.BlockChange{Blocked: true, Reason: "a farm"}) }},
		{"the end of that block", func(w writer) error { return w.blockRegulars(checkin.BlockChange{}) }},
		{"a win-back", func(w writer) error {
			inQuiz := rule.Rule{Op: checkin.OpProgram, Name: "quiz", Fact: checkin.FactJoined}
			return ErrOf2(w.WinBacks.Start(ctx, lift.Offer{Key: key, Rule: inQuiz, Points: 1000, HeldOut: 1}))
		}},
		// Only the first round finds anyone.
		{"a repair that pays", func(w writer) error {
			return ErrOf(w.Checkins.In("quiz").Repair(ctx, checkin.Repair{Date: w.Today() - 2, Reason: "an outage", Pay: true}))
		}},
		{"an import with a link", func(w writer) error {
			im := w.NewImport()
			Check(im.Add("tablet "+key, key, w.Today()-20))
			Check(im.Add("ada", key, w.Today()-19))
			Check(im.Link("tablet "+key, "ada", w.Today()-19))
			return ErrOf(im.Commit(ctx, nil))
		}},
		{"an event's settings", func(w writer) error { return w.Activity.Change(ctx, key, activity.EventChange{Hidden: new(true)}) }},
	})
}

func (w writer) blockRegulars(change checkin.BlockChange) error {
	audiences, err := w.Audiences.List(ctx)
	if err != nil {
		return err
	}
	return ErrOf(w.Users.SetBlocks(ctx, audiences[0].ID, change))
}

func writesOfFlag(key string) []write {
	asking := rollout.WithReason(access.WithActor(ctx, "ada"), "it is ready")
	judging := access.WithActor(ctx, "bob")
	asked := func(err error) error {
		if _, waits := errors.AsType[*rollout.Waiting](err); waits {
			return nil
		}
		return err
	}
	judge := func(verdict func(*rollout.Flags, string) error) func(writer) error {
		return onlyOnce("request_not_found", func(w writer) error {
			requests, err := w.Flags.Requests(ctx, key)
			if err != nil || len(requests) == 0 {
				return err
			}
			return verdict(w.Flags, requests[0].ID)
		})
	}
	return []write{
		{"a file of flags", func(w writer) error {
			flag := rollout.FileFlag{Key: key, Enabled: new(true), Percent: new(1.0), Protected: true}
			return ErrOf(w.Flags.Apply(asking, rollout.Application{File: rollout.File{Flags: []rollout.FileFlag{flag}}}))
		}},
		{"a request for a flag", func(w writer) error {
			return asked(ErrOf(w.Flags.Update(asking, key, nil, func(s *rollout.FlagSettings) { s.Percent = 100 })))
		}},
		{"a rejection", judge(func(f *rollout.Flags, id string) error { return f.Reject(judging, id) })},
		{"a request for a ramp", func(w writer) error {
			plan := rollout.RampPlan{Steps: []rollout.RampStep{{Percent: 10, Hours: 100}, {Percent: 20, Hours: 100}}}
			return asked(ErrOf(w.Flags.PlanRamp(asking, key, plan)))
		}},
		{"an approval", judge(func(f *rollout.Flags, id string) error { return f.Approve(judging, id) })},
		{"the pause of a ramp", func(w writer) error { return ErrOf(w.Flags.Steer(asking, key, rollout.Pause, nil)) }},
	}
}

// writesOfJobs finish what the others have left. Once points have expired for all, [writer.lastSummer] must give no more.
var writesOfJobs = []write{
	{"the moves", func(w writer) error { return w.Maintenance.FinishMoves(ctx) }},
	{"a standing win-back", func(w writer) error { return w.WinBacks.RunStanding(ctx) }},
	{"the prizes that are held", func(w writer) error { return w.Programs.SettlePrizes(ctx) }},
	{"the expiry of points", func(w writer) error { return w.Points.Expire(ctx) }},
}

// hasEachWriteOnce runs the jobs, and compares the store with what some users and some rounds of staff have written.
func (w writer) hasEachWriteOnce(users, rounds int) {
	w.Clock.Advance(2 * time.Minute) // so that what is held can be settled
	for _, job := range writesOfJobs {
		Check(job.do(w))
	}
	w.hasWritesOfUsers(users)
	w.hasWritesOfStaff(rounds)
	Same(w.T, "users, without their visitors and old accounts", Must(w.Users.Count(ctx)), users+len(regulars))
	Same(w.T, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
}

func (w writer) giftsOf(winBack string) map[string]int {
	gifts := map[string]int{}
	for _, user := range w.Members(rule.Rule{Op: lift.OpWinBack, Name: winBack, On: true}) {
		gifts[user] = 1
	}
	return gifts
}

func (w writer) hasWritesOfUsers(users int) {
	t, gifts := w.T, w.giftsOf("w")
	Same(t, "users of the standing win-back", len(gifts)+w.Count(rule.Rule{Op: lift.OpWinBack, Name: "w"}), users)
	for n := 1; n <= users; n++ {
		user := fmt.Sprint(n)
		days, points := 1, 3*10+100-30-5-20+gifts[user]
		if hasTwoAccounts(n) {
			days++
			points += 500 + 200
			Same(t, "the account of old "+user, w.User("old "+user).ID, user)
		}
		u := w.User(user)
		late := Must(w.Checkins.In("late").Status(ctx, user))
		frozen := Must(w.Checkins.In("frozen").Status(ctx, user))
		Same(t, "the days, points and freezes of "+user,
			[]int{u.TotalDays, late.TotalDays, frozen.TotalDays, u.Points, frozen.Freezes}, []int{days, 1, 1, points, 1})
		Same(t, "the prizes of "+user, slices.Concat(late.Prizes, frozen.Prizes), []string{"coupon", "mug"})
		Same(t, "the city of "+user, Must(w.Properties.Of(ctx, user))["city"], cityOf(n))
	}
	for _, event := range []string{"visit", "buy", "buy[plan=pro]"} {
		Same(t, event, Must(w.Activity.Summary(ctx, event)).UserDays, users)
	}
	Same(t, "points that have expired", Must(w.Points.Report(ctx, 0, 0)).Expired, 4000*users)
	Same(t, "users who are blocked", w.Members(rule.Rule{Op: checkin.OpBlocked}), nil)

	Same(t, "mugs that are left", *Must(w.Prizes.Get(ctx, "mug")).Left, mugsInStock-users)
	coupons := Must(w.Prizes.Get(ctx, "coupon"))
	Same(t, "coupons that are gone", coupons.Codes-*coupons.Left, users)
	winners, codes := map[string]bool{}, map[string]bool{}
	Check(w.Prizes.EachWinner(ctx, "coupon", func(winner prize.Winner) error {
		winners[winner.User] = true
		codes[winner.Code] = true
		return nil
	}))
	Same(t, "winners of coupons, and their codes", []int{len(winners), len(codes)}, []int{users, users})
}

func (w writer) hasWritesOfStaff(rounds int) {
	t, gifts := w.T, map[string]int{}
	for round := 1; round <= rounds; round++ {
		key := fmt.Sprint("round-", round)
		flag, ramp := Must(w.Flags.Get(ctx, key)), Must(w.Flags.Ramp(ctx, key))
		Same(t, "the revision, the percentage and the ramp of "+key, fmt.Sprintf("%d %v %s", flag.Revision, flag.Percent, ramp.State),
			"2 10 paused")
		Same(t, "the codes of "+key, Must(w.Prizes.Get(ctx, key)).Left, new(2))
		given := w.giftsOf(key)
		Same(t, "users of the win-back "+key, len(given)+w.Count(rule.Rule{Op: lift.OpWinBack, Name: key}), len(regulars))
		for user := range given {
			gifts[user]++
		}
		Same(t, "who did "+key, w.Members(activity.Did(key, 1, w.Today())), []string{"ada"})
		Same(t, "the days of "+key, Must(w.Activity.Summary(ctx, key)).UserDays, 2)
		Same(t, key+" is hidden", Must(w.Activity.Summary(ctx, key)).Hidden, true)
	}
	for _, user := range regulars {
		u := Must(w.Users.In("quiz").Get(ctx, user))
		Same(t, "the days and points of "+user, []int{u.TotalDays, w.User(user).Points}, []int{2, 2*10 + 1000*gifts[user]})
	}
	Same(t, "requests", Must(w.Flags.Requests(ctx, "")), nil)
	winners, _, err := w.Prizes.Winners(ctx, "pin", paging.Page{})
	Check(err)
	Same(t, "the pin is sent", !winners[0].SentAt.IsZero(), rounds%2 == 1)
	Same(t, "the test of the quiz", Must(w.Programs.Get(ctx, "quiz")).Test, nil)
	for _, flag := range Must(w.Flags.List(ctx)) {
		if strings.HasPrefix(flag.Key, "rewards-quiz-") {
			Same(t, flag.Key+" is archived", flag.Archived, true)
		}
	}
}
