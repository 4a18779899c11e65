package streak

import (
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// MakeUp decides on a user's wish to add an earlier day. The days before firstKept have expired.
func (u User) MakeUp(w Write, day, firstKept civil.Day) (Decision, error) {
	if err := u.checkMakeupWindow(w.At, day, firstKept); err != nil {
		return Decision{}, err
	}
	if err := u.checkEligible(); err != nil {
		return Decision{}, err
	}
	if u.History == nil {
		return Decision{}, ErrNeedsHistory
	}
	d := u.begin(w, day)
	if u.isDone(day) {
		return d.unchanged(), nil
	}
	if err := u.checkUnlocked(day); err != nil {
		return Decision{}, err
	}
	if u.MakeupsLeft(w.At) == 0 {
		return Decision{}, fault.Input("date", "makeup_quota", "this user has used all %d make-ups of this month", u.Terms.MakeupQuota)
	}
	cost := u.Terms.MakeupCost
	if err := CheckBalance(cost, u.Balance); err != nil {
		return Decision{}, err
	}

	g := d.addDay()
	g.place = 1 // a make-up counts as the first day of the cycle
	reward := d.collect(u.Terms.rewardFor(g))
	change := reward.asChange(MadeUp, day)
	change.Actor = w.Actor
	change.Cost = cost
	return d.finish(Decision{Effect: AddsDay, Reward: reward, Change: change, Spent: cost}), nil
}

func (u User) checkMakeupWindow(at time.Time, day, firstKept civil.Day) error {
	today := u.Days().At(at)
	if day > today && u.Zone != nil {
		return fault.Input("date", "day_in_users_future", "%s is in the future; today is %s for this user", day, today)
	}
	if err := valid.All(valid.Happened("date", day, today), u.Terms.CheckOpen(today, at), u.Terms.CheckOpen(day, at)); err != nil {
		return err
	}
	if u.Terms.MakeupDays == 0 {
		return fault.Input("date", "makeups_off", "make-ups are switched off, so only today, %s, can be checked in", today)
	}
	earliest := max(today-civil.Day(u.Terms.MakeupDays), firstKept)
	if day < earliest {
		return fault.Input("date", "makeup_window", "%s is outside the make-up window; the earliest day is %s", day, earliest)
	}
	return nil
}

// MakeupsLeft returns how many more make-ups the user may make in their present month, or -1 for any number.
func (u User) MakeupsLeft(now time.Time) int {
	left := u.Terms.MakeupQuota
	if left == 0 {
		return -1
	}
	month := civil.MonthNumber(u.Days().At(now))
	for _, c := range u.Changes {
		if c.Kind == MadeUp && civil.MonthNumber(u.Days().At(c.At)) == month {
			left--
		}
	}
	return max(left, 0)
}
