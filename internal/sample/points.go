package sample

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/paging"
)

// payPoints makes the recent check-ins, and pays the leaders for their imported days too.
func (a *app) payPoints(ctx context.Context) error {
	if err := a.checkIn(ctx, a.today-1); err != nil {
		return err
	}
	if err := a.checkIn(ctx, a.today); err != nil {
		return err
	}
	leaders := map[string]bool{}
	for _, board := range []board.Name{board.CurrentStreak, board.LongestStreak} {
		top, err := a.store.Boards.Top(ctx, board, paging.Page{Limit: 50})
		if err != nil {
			return err
		}
		for _, entry := range top {
			leaders[entry.User] = true
		}
	}
	users, err := a.store.Users.GetAll(ctx, slices.Sorted(maps.Keys(leaders)))
	if err != nil {
		return err
	}
	balances := map[string]int{}
	for _, u := range users {
		balances[u.ID] = u.TotalDays*10 - u.Points
	}
	a.goBack(days / 2)
	defer a.goBack(0)
	_, err = a.store.Points.Import(asStaff(ctx), balances)
	return err
}

func (a *app) checkIn(ctx context.Context, day civil.Day) error {
	a.goBack(int(a.today - day))
	var calls errgroup.Group
	calls.SetLimit(32)
	for _, in := range a.recent {
		if in.Date == day {
			calls.Go(func() error {
				_, err := a.store.Checkins.CheckIn(ctx, in)
				return err
			})
		}
	}
	return calls.Wait()
}
