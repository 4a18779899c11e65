package bitstore_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestMain(m *testing.M) { redistest.Main(m) }

var ctx = context.Background()

// world is a new store with a clock that the test moves.
type world struct {
	*bitstore.Store
	t       redistest.T
	clock   *redistest.Clock
	options bitstore.Options
}

func newWorld(t redistest.T, zone, now string) *world {
	t.Helper()
	w := &world{t: t, clock: redistest.NewClock(now), options: redistest.Options()}
	w.options.TimeZone, w.options.Now = zone, w.clock.Now
	w.Store = redistest.Open(t, w.options)
	return w
}

// secondServer opens the same store again.
func (w *world) secondServer() *bitstore.Store { return redistest.Open(w.t, w.options) }

func (w *world) nextDay() { w.clock.Advance(24 * time.Hour) }

func (w *world) checkIn(user string) bitstore.Receipt {
	return must(w.Checkins.CheckIn(ctx, bitstore.Checkin{User: user}))
}

func (w *world) makeUp(user, date string) bitstore.Receipt {
	return must(w.Checkins.CheckIn(ctx, bitstore.Checkin{User: user, Date: day(date)}))
}

func (w *world) correct(user string, kind bitstore.ChangeKind, date string) {
	must(w.Checkins.Correct(ctx, bitstore.Correction{User: user, Kind: kind, Date: day(date), Reason: "test"}))
}

// load imports rows such as "ada 2026-01-05" or "ada 2026-01-05..2026-01-09".
func (w *world) load(event string, rows ...string) {
	im := w.NewImport()
	for _, row := range rows {
		user, dates, _ := strings.Cut(row, " ")
		from, to, isRange := strings.Cut(dates, "..")
		if !isRange {
			to = from
		}
		for d := day(from); d <= day(to); d++ {
			check(im.Add(user, event, d))
		}
	}
	must(im.Commit(ctx, nil))
}

func (w *world) user(id string) bitstore.User { return must(w.Users.Get(ctx, id)) }

func (w *world) streaks(id string) [2]int {
	u := w.user(id)
	return [2]int{u.Streak.Current, u.Streak.Longest}
}

func (w *world) top(board bitstore.Board) []bitstore.Entry {
	return must(w.Boards.Top(ctx, board, bitstore.Page{}))
}

func (w *world) rewards(milestones ...bitstore.Milestone) {
	check(w.UpdateSettings(ctx, func(s *bitstore.Settings) { s.Milestones = milestones }))
}

func day(text string) bitstore.Day { return must(bitstore.ParseDay(text)) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func errOf[T any](_ T, err error) error { return err }

func same[T any](t redistest.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatal(fmt.Sprintf("%s (-want +got):\n%s", what, diff))
	}
}

func refused(t redistest.T, err error, code bitstore.Code, mentions string) {
	t.Helper()
	if bitstore.CodeOf(err) != code || !strings.Contains(err.Error(), mentions) {
		t.Fatal(fmt.Sprintf("got %v (%s), want %s mentioning %q", err, bitstore.CodeOf(err), code, mentions))
	}
}
