package board_test

import (
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/paging"
)

func TestUsersWhoAreInTheNextMonthKeepTheirPlaces(t *testing.T) {
	t.Parallel()
	w, month := NewWorld(t, "UTC", "2025-12-31T23:30:00Z"), board.DaysThisMonth
	w.Load("checkin", "ada 2025-11-25..2025-12-30", "bob 2025-12-29..2025-12-31", "cy 2025-12-01..2025-12-03", "dan 2025-12-31",
		"bot 2025-12-01..2025-12-30")
	for _, user := range []string{"ada", "cy", "bot", "new"} {
		Same(t, "the date", Must(w.Checkins.CheckIn(ctx, checkin.Checkin{User: user, TimeZone: "Europe/Berlin"})).Date, Day("2026-01-01"))
	}
	Must(w.Users.SetBlock(ctx, "bot", checkin.BlockChange{Blocked: true, Reason: "a farm"}))
	want := []board.Entry{
		{Rank: 1, User: "ada", Days: 30}, {Rank: 2, User: "bob", Days: 3}, {Rank: 2, User: "cy", Days: 3}, {Rank: 4, User: "dan", Days: 1},
	}
	Same(t, "the top", w.Top(month), want)
	Same(t, "the second", Must(w.Boards.Top(ctx, month, paging.Page{Offset: 1, Limit: 1})), want[1:2])
	Same(t, "the size", Must(w.Boards.Size(ctx, month)), 4)
	for _, entry := range append(want, board.Entry{User: "bot"}, board.Entry{User: "new"}) {
		Same(t, "the rank", Must(w.Boards.Rank(ctx, month, entry.User)), entry)
	}
	Same(t, "among friends", Must(w.Boards.Among(ctx, month, []string{"bob", "ada"})), want[:2])
	within, _, err := w.Boards.Within(ctx, month, activity.Did("checkin", Day("2025-12-01"), Day("2025-12-31")), paging.Page{})
	Check(err)
	Same(t, "within a rule", within, want)

	w.NextDay()
	Same(t, "the size in January", Must(w.Boards.Size(ctx, month)), 3)
}
