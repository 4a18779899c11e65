package sample

import (
	"context"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
)

// campaignDays is how long the campaign has run.
const campaignDays = 9

// Campaign is the key of a program, and Visitor a user who has not yet checked in to it today.
const (
	Campaign = "festival"
	Visitor  = "visitor"
)

var userZones = []string{"Asia/Shanghai", "America/New_York", "Europe/Berlin", "Asia/Kolkata", "Australia/Sydney"}

// runPrograms adds a habit on an event, and plays a campaign through with some of those who were here on each day.
func (a *app) runPrograms(ctx context.Context) error {
	staff := asStaff(ctx)
	habit := streak.NewProgram("study")
	habit.Name, habit.Event, habit.DayStartsAt, habit.MaxFreezes, habit.FreezeCost = "Study streak", "lesson finished", 4, 2, 100
	habit.Milestones = []streak.Milestone{{Days: 7, Freezes: 1, Repeat: true}, {Days: 50, Prize: "Certificate", Total: true}}
	campaign := streak.NewProgram(Campaign)
	campaign.Name, campaign.From, campaign.To = "Festival", a.today-campaignDays, a.today+7
	campaign.Cycle, campaign.MakeupCost, campaign.MaxFreezes, campaign.FreezeCost = []int{5, 5, 10, 10, 20, 20, 100}, 10, 1, 30
	campaign.Milestones = []streak.Milestone{{Days: 2, Freezes: 1}, {Days: 3, Prize: "Coupon"}, {Days: 7, Prize: "Gift box", Total: true}}
	_, _, err := a.store.Programs.Save(staff, campaign)
	for ago := campaignDays; ago >= 0 && err == nil; ago-- {
		a.goBack(ago)
		err = a.campaignDay(ctx, a.here[ago], ago)
	}
	if err == nil {
		_, _, err = a.store.Programs.Save(staff, habit)
	}
	return err
}

func (a *app) campaignDay(ctx context.Context, here []string, ago int) error {
	festival := a.store.Checkins.In(Campaign)
	var calls errgroup.Group
	calls.SetLimit(32)
	if slices.Contains([]int{8, 7, 5, 4, 2, 1}, ago) { // one missed day is frozen, and one is left to make up
		calls.Go(func() error {
			_, err := festival.CheckIn(ctx, checkin.Checkin{User: Visitor})
			return err
		})
	}
	for _, user := range here {
		n, _ := strconv.Atoi(user) // the IDs are numbers
		if n%6 != 0 {
			continue
		}
		calls.Go(func() error {
			receipt, err := festival.CheckIn(ctx, checkin.Checkin{User: user, TimeZone: userZones[n/6%len(userZones)]})
			if err == nil && receipt.Streak == 1 && (n/6+ago)%4 == 0 {
				_, err = festival.CheckIn(ctx, checkin.Checkin{User: user, Date: receipt.Date - 1})
			}
			if err == nil && (n/6+ago)%3 == 0 {
				_, err = a.store.Points.Transfer(ctx, wallet.Transfer{User: user, ID: strconv.Itoa(n*10 + ago), Points: -15, Reason: "Sticker pack"})
			}
			if fault.CodeOf(err) == fault.Invalid { // it had not begun in their zone, or they cannot pay
				return nil
			}
			return err
		})
	}
	return calls.Wait()
}
