// Package storetest has what the tests of all subjects share.
package storetest

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

var ctx = context.Background()

// World is a new store with a clock that the test moves.
type World struct {
	*bitstore.Store
	T       redistest.T
	Clock   *redistest.Clock
	Options bitstore.Options
}

// NewWorld opens a new store whose clock shows an RFC 3339 time.
func NewWorld(t redistest.T, zone, now string) *World {
	t.Helper()
	w := &World{T: t, Clock: redistest.NewClock(now), Options: redistest.Options()}
	w.Options.TimeZone = zone
	w.Options.Now = w.Clock.Now
	w.Store = redistest.Open(t, w.Options)
	return w
}

// SecondServer opens the same store again.
func (w *World) SecondServer() *bitstore.Store { return redistest.Open(w.T, w.Options) }

// NextDay moves the clock on by 24 hours.
func (w *World) NextDay() { w.Clock.Advance(24 * time.Hour) }

// CheckIn checks a user in today.
func (w *World) CheckIn(user string) streak.Receipt {
	return Must(w.Checkins.CheckIn(ctx, checkin.Checkin{User: user}))
}

// MakeUp checks a user in on a date.
func (w *World) MakeUp(user, date string) streak.Receipt {
	return Must(w.Checkins.CheckIn(ctx, checkin.Checkin{User: user, Date: Day(date)}))
}

// Correct grants or revokes a date.
func (w *World) Correct(user string, kind streak.ChangeKind, date string) {
	Must(w.Checkins.Correct(ctx, streak.Correction{User: user, Kind: kind, Date: Day(date), Reason: "test"}))
}

// Load imports rows such as "ada 2026-01-05" or "ada 2026-01-05..2026-01-09".
func (w *World) Load(event string, rows ...string) {
	im := w.NewImport()
	for _, row := range rows {
		user, dates, _ := strings.Cut(row, " ")
		from, to, isRange := strings.Cut(dates, "..")
		if !isRange {
			to = from
		}
		for d := Day(from); d <= Day(to); d++ {
			Check(im.Add(user, event, d))
		}
	}
	Must(im.Commit(ctx, nil))
}

// User returns a known user's standing.
func (w *World) User(id string) checkin.User { return Must(w.Users.Get(ctx, id)) }

// Streaks returns a user's current and longest streak.
func (w *World) Streaks(id string) [2]int {
	u := w.User(id)
	return [2]int{u.Streak.Current, u.Streak.Longest}
}

// Top returns a board's first page.
func (w *World) Top(board board.Name) []board.Entry {
	return Must(w.Boards.Top(ctx, board, paging.Page{}))
}

// Rewards replaces the milestones.
func (w *World) Rewards(milestones ...bitstore.Milestone) {
	Check(w.UpdateSettings(ctx, func(s *bitstore.Settings) { s.Milestones = milestones }))
}

// Count returns how many users a rule selects.
func (w *World) Count(rule rule.Rule) int { return Must(w.Audiences.Count(ctx, rule)) }

// Members returns the sorted IDs that a rule selects.
func (w *World) Members(rule rule.Rule) (ids []string) {
	Check(Must(w.Audiences.Select(ctx, rule)).Each(ctx, func(some []string) error {
		ids = append(ids, some...)
		return nil
	}))
	slices.Sort(ids)
	return ids
}

// SaveFlag creates or replaces a flag.
func (w *World) SaveFlag(key string, settings rollout.FlagSettings) rollout.Flag {
	saved, _, err := w.Flags.Save(ctx, rollout.FlagChange{Key: key, Settings: settings})
	Check(err)
	return saved
}

// Decide evaluates the flag f.
func (w *World) Decide(user string) rollout.Decision {
	return Must(w.Flags.Evaluate(ctx, rollout.Evaluation{User: user, Flag: "f"}))[0]
}
