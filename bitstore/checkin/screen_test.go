package checkin_test

import (
	"fmt"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/paging"
)

func TestTheScreenTakesTwoRoundTrips(t *testing.T) {
	t.Parallel()
	direct, w, proxy := WithProxy(t, "2026-01-20T09:00:00Z")
	direct.Load("checkin", "ada 2025-12-01..2026-01-18")
	Must(direct.Checkins.CheckIn(ctx, checkin.Checkin{User: "ada", Note: "early", TimeZone: "Asia/Tokyo"}))
	direct.MakeUp("ada", "2026-01-19")
	Check(direct.Maintenance.Pack(ctx))
	Must(w.Checkins.Status(ctx, "ada")) // Redis learns the scripts
	direct.CheckIn("bob")
	proxy.Record()
	s := Must(w.Checkins.Status(ctx, "ada"))
	Same(t, "round trips, streak, rank and days of the month",
		[]int{proxy.RoundTrips(), s.Streak.Current, s.Rank, s.Calendar.Count}, []int{2, 51, 1, 20})
}

func TestBoardsAmongFriendsAndWithinAnAudience(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-20T09:00:00Z")
	for n := range 12 {
		w.Load("checkin", fmt.Sprintf("u%02d 2026-01-%02d..2026-01-19", n, 1+n/2))
	}
	w.Load("buy", "u03 2026-01-05", "u06 2026-01-05", "u07 2026-01-05", "u11 2026-01-05", "idle 2026-01-05")
	Same(t, "among", Must(w.Boards.Among(ctx, board.CurrentStreak, []string{"u07", "stranger", "u03", "u06", "u07"})),
		[]board.Entry{{Rank: 1, User: "u03", Days: 18}, {Rank: 2, User: "u06", Days: 16},
			{Rank: 2, User: "u07", Days: 16}, {User: "stranger"}})
	Refused(t, ErrOf(w.Boards.Among(ctx, board.CurrentStreak, make([]string, 1001))), fault.Invalid, "1000")

	entries, size, err := w.Boards.Within(ctx, board.LongestStreak,
		activity.Did("buy", Day("2026-01-05"), Day("2026-01-05")), paging.Page{Offset: 2, Limit: 5})
	Check(err)
	Same(t, "within", entries, []board.Entry{{Rank: 2, User: "u07", Days: 16}, {Rank: 4, User: "u11", Days: 14}})
	Same(t, "its size", size, 4)
}
