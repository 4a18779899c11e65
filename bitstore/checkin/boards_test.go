package checkin_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/murmur3"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// ranked sorts every user's standing, which the model test checks, into a board.
func ranked(w *World, value func(checkin.User) int) (board []checkin.Entry) {
	for _, user := range Must(w.Users.GetAll(ctx, w.Members(rule.Rule{Op: activity.OpKnown}))) {
		if value(user) > 0 {
			board = append(board, checkin.Entry{User: user.ID, Days: value(user)})
		}
	}
	slices.SortStableFunc(board, func(a, b checkin.Entry) int { return b.Days - a.Days })
	for i := range board {
		board[i].Rank = 1 + slices.IndexFunc(board, func(e checkin.Entry) bool { return e.Days == board[i].Days })
	}
	return board
}

func compareBoards(w *World, depth int) {
	for board, value := range map[checkin.Board]func(checkin.User) int{
		checkin.CurrentStreak: func(u checkin.User) int { return u.Streak.Current },
		checkin.LongestStreak: func(u checkin.User) int { return u.Streak.Longest },
		checkin.DaysThisMonth: func(u checkin.User) int { return u.TotalDays }, // these tests stay within a month
	} {
		want := ranked(w, value)
		Same(w.T, string(board), Must(w.Boards.Top(ctx, board, paging.Page{Limit: depth})), want[:min(depth, len(want))])
		Same(w.T, "its size", Must(w.Boards.Size(ctx, board)), len(want))
		for i := 0; i < len(want); i += 97 {
			Same(w.T, "a rank", Must(w.Boards.Rank(ctx, board, want[i].User)), want[i])
		}
	}
}

// All users are in one shard of 256, which keeps 39 leaders, and most of them tie.
func crowdedShard(t *testing.T, users int) (w *World, ids []string) {
	redistest.Slow(t)
	redistest.NeedReal(t)
	w = &World{T: t, Clock: redistest.NewClock("2026-01-05T09:00:00Z"), Options: redistest.Options()}
	w.Options.Shards, w.Options.Now = 256, w.Clock.Now
	w.Store = w.SecondServer()
	for n := 0; len(ids) < users; n++ {
		if id := fmt.Sprint("Ab_"[n%3:], n); murmur3.SeedStringSum32(1, id)%256 == 0 {
			ids = append(ids, id)
		}
	}
	return w, ids
}

func TestBoardsAreExactWithFewLeaders(t *testing.T) {
	t.Parallel()
	w, ids := crowdedShard(t, 400)
	random, other := rand.New(rand.NewPCG(7, 8)), *w
	other.Store = w.SecondServer()
	for day := range 7 {
		for n, at := range random.Perm(len(ids)) {
			if random.Float64() < 0.85 {
				[]*World{w, &other}[n%2].CheckIn(ids[at])
			}
			if n%150 == 20 {
				compareBoards(w, 30)
			}
		}
		for _, leader := range Must(w.Boards.Top(ctx, checkin.CurrentStreak, paging.Page{Limit: day%3*20 + 1})) {
			w.Correct(leader.User, checkin.Revoked, w.Today().String())
		}
		if day == 3 {
			Check(other.Users.Erase(ctx, w.Top(checkin.LongestStreak)[0].User))
		}
		compareBoards(&other, []int{30, 30, 300}[day%3])
		Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
		w.NextDay()
	}
	w.NextDay()
	compareBoards(w, 30)
	Check(w.Maintenance.Pack(ctx))
	w.Clock.Advance(-72 * time.Hour)
	compareBoards(w, 30)
}

func TestBoardsDoNotHoldEveryone(t *testing.T) {
	t.Parallel()
	w, ids := crowdedShard(t, 1100)
	for _, id := range ids {
		w.CheckIn(id)
	}
	Eventually(t, "a summary and a log that have few of the users", func() bool {
		dump := w.Dump()
		held := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !strings.Contains(dump["{0}:ranks"]+dump["{0}:rank-log"], id) })
		return len(held) >= 39 && len(held) <= 39+512
	})
}

func TestCheckinsDuringARebuildCountOnce(t *testing.T) {
	t.Parallel()
	for _, heldAt := range []string{"getrange", "lrange", "\r\n$1\r\n2\r\n"} { // the records, the IDs, and the new summary
		w, reader, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
		w.CheckIn("ada")
		w.CheckIn("bob")
		w.NextDay()
		Check(proxy.HoldNext(heldAt).During(func() error { return ErrOf(reader.Boards.Size(ctx, checkin.CurrentStreak)) }, func() {
			w.CheckIn("bob")
			w.CheckIn("cy")
		}))
		Same(t, heldAt, w.Top(checkin.CurrentStreak), []checkin.Entry{{Rank: 1, User: "bob", Days: 2}, {Rank: 2, User: "ada", Days: 1}, {Rank: 2, User: "cy", Days: 1}})
		Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
	}
}

func TestAnErasureDuringARebuildLeavesNoID(t *testing.T) {
	t.Parallel()
	w, reader, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
	w.CheckIn("stays")
	w.CheckIn("leaves")
	Check(proxy.HoldNext("leaves").During(func() error { return ErrOf(reader.Boards.Size(ctx, checkin.CurrentStreak)) }, func() { Check(w.Users.Erase(ctx, "leaves")) }))
	Same(t, "the board", reader.Top(checkin.CurrentStreak), []checkin.Entry{{Rank: 1, User: "stays", Days: 1}})
	Same(t, "keys with the ID", w.KeysWith("leaves"), nil)
}

func TestBoardsFollowRedisWhenAFailoverLosesCheckins(t *testing.T) {
	t.Parallel()
	w, _, _ := WithProxy(t, "2026-01-05T09:00:00Z")
	w.CheckIn("ada")
	w.Top(checkin.CurrentStreak)
	w.CheckIn("lost")
	w.Top(checkin.CurrentStreak)
	client := redistest.Client(t, w.Options.URL)
	Check(errors.Join(client.RPop(ctx, "pc:{0}:rank-log").Err(), client.SetRange(ctx, "pc:{0}:records", 40, string(make([]byte, 40))).Err()))
	w.CheckIn("bob")
	Same(t, "the board", w.Top(checkin.CurrentStreak), []checkin.Entry{{Rank: 1, User: "ada", Days: 1}, {Rank: 1, User: "bob", Days: 1}})
}

func TestTwoServersShortenALogAtOnce(t *testing.T) {
	t.Parallel()
	w, slow, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
	users := 0
	checkIn := func(more int) {
		for range more {
			w.CheckIn(fmt.Sprint("u", users))
			users++
		}
	}
	checkIn(1)
	slow.Top(checkin.CurrentStreak) // which makes the summary, and empties the log
	checkIn(511)
	client := redistest.Client(t, w.Options.URL)
	isLogEmpty := func() bool { return client.LLen(ctx, "pc:{0}:rank-log").Val() == 0 }
	var isOtherDone atomic.Bool
	Check(proxy.HoldNext("lrange").During(func() error {
		err := ErrOf(slow.Checkins.CheckIn(ctx, checkin.Checkin{User: "the 512th"}))
		Eventually(t, "the slow server's summary", func() bool { return isOtherDone.Load() && isLogEmpty() })
		return err
	}, func() {
		checkIn(512)
		Eventually(t, "the other server's summary", isLogEmpty)
		checkIn(3)
		isOtherDone.Store(true)
	}))
	Same(t, "the users on the board", Must(slow.Boards.Size(ctx, checkin.CurrentStreak)), users+1)
	Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
}
