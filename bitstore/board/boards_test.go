package board_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/twmb/murmur3"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// ranked sorts every user's standing, which the model test checks, into a board.
func ranked(w *World, value func(checkin.User) int) (name []board.Entry) {
	for _, user := range Must(w.Users.GetAll(ctx, w.Members(rule.Rule{Op: activity.OpKnown}))) {
		if value(user) > 0 {
			name = append(name, board.Entry{User: user.ID, Days: value(user)})
		}
	}
	slices.SortStableFunc(name, func(a, b board.Entry) int { return b.Days - a.Days })
	for i := range name {
		name[i].Rank = 1 + slices.IndexFunc(name, func(e board.Entry) bool { return e.Days == name[i].Days })
	}
	return name
}

func compareBoards(w *World, depth int) {
	for name, value := range map[board.Name]func(checkin.User) int{
		board.CurrentStreak: func(u checkin.User) int { return u.Streak.Current },
		board.LongestStreak: func(u checkin.User) int { return u.Streak.Longest },
		board.DaysThisMonth: func(u checkin.User) int { return u.TotalDays }, // these tests stay within a month
	} {
		want := ranked(w, value)
		Same(w.T, string(name), Must(w.Boards.Top(ctx, name, paging.Page{Limit: depth})), want[:min(depth, len(want))])
		Same(w.T, "its size", Must(w.Boards.Size(ctx, name)), len(want))
		for i := 0; i < len(want); i += 97 {
			Same(w.T, "a rank", Must(w.Boards.Rank(ctx, name, want[i].User)), want[i])
		}
	}
}

// All users are in one shard of 256, which keeps 23 leaders, and most of them tie.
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
		for _, leader := range Must(w.Boards.Top(ctx, board.CurrentStreak, paging.Page{Limit: day%3*20 + 1})) {
			w.Correct(leader.User, streak.Revoked, w.Today().String())
		}
		if day == 3 {
			Check(other.Users.Erase(ctx, w.Top(board.LongestStreak)[0].User))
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

// leadersIn returns the members of a sorted set in the first shard.
func leadersIn(t *testing.T, w *World, name string) []string {
	key := w.Options.Prefix + ":{0}:leaders-" + name
	return Must(redistest.Client(t, w.Options.URL).ZRevRange(ctx, key, 0, -1).Result())
}

func TestACheckinPutsItsUserInTheSortedSets(t *testing.T) {
	t.Parallel()
	w, _, _ := WithProxy(t, "2026-01-05T09:00:00Z")
	w.CheckIn("ada")
	w.NextDay()
	w.CheckIn("ada")
	w.CheckIn("bob")
	for _, name := range []string{"current", "longest", "month"} {
		Same(t, name, leadersIn(t, w, name), []string{"ada", "bob"})
	}
}

func TestAPageListsTheSortedSetAndCheckFindsItsFaults(t *testing.T) {
	t.Parallel()
	w, _, _ := WithProxy(t, "2026-01-05T09:00:00Z")
	w.CheckIn("ada")
	want := w.Top(board.LongestStreak)
	client, key := redistest.Client(t, w.Options.URL), "pc:{0}:leaders-longest"
	Check(client.ZAdd(ctx, key, redis.Z{Score: client.ZScore(ctx, key, "ada").Val(), Member: "nobody"}).Err())
	Same(t, "the damaged board", w.Top(board.LongestStreak), append(want, board.Entry{Rank: 1, User: "nobody", Days: 1}))
	Same(t, "the faults", Must(w.Maintenance.Repair(ctx)).Count, 1)
	Same(t, "the repaired board", w.Top(board.LongestStreak), want)
}

func TestSortedSetsDoNotHoldEveryone(t *testing.T) {
	t.Parallel()
	w, ids := crowdedShard(t, 1100)
	for _, id := range ids {
		w.CheckIn(id)
	}
	Eventually(t, "a sorted set that has few of the users", func() bool { return len(leadersIn(t, w, "current")) <= 23+512 })
	Check(w.Maintenance.Pack(ctx))
	Same(t, "the leaders", slices.Sorted(slices.Values(leadersIn(t, w, "current"))), slices.Sorted(slices.Values(ids))[:23])
}

func TestLostStreaksLeaveTheSortedSet(t *testing.T) {
	t.Parallel()
	w, ids := crowdedShard(t, 100)
	for _, id := range ids[1:] {
		w.CheckIn(id)
	}
	Check(w.Maintenance.Pack(ctx))
	w.Clock.Advance(48 * time.Hour)
	Check(w.Maintenance.Pack(ctx))
	Same(t, "after a trim", leadersIn(t, w, "current"), nil)

	w.CheckIn(ids[0])
	Check(w.Users.Erase(ctx, ids[1])) // so that the boards are rebuilt
	Same(t, "the board", w.Top(board.CurrentStreak), []board.Entry{{Rank: 1, User: ids[0], Days: 1}})
	Same(t, "after a rebuild", leadersIn(t, w, "current"), ids[:1])
}

func TestBoardsStayExactWhileTwoServersWriteAndRead(t *testing.T) {
	t.Parallel()
	w, ids := crowdedShard(t, 700)
	servers := []*bitstore.Store{w.Store, w.SecondServer()}
	for day := range 4 {
		var callers sync.WaitGroup
		for caller := range 8 {
			callers.Go(func() {
				random, s := rand.New(rand.NewPCG(uint64(day), uint64(caller))), servers[caller%2]
				for n := caller; n < len(ids); n += 8 {
					if random.IntN(10) > 0 {
						Must(s.Checkins.CheckIn(ctx, checkin.Checkin{User: ids[n]}))
					}
					if random.IntN(60) == 0 { // a page this deep makes the shard refill its sets
						Must(s.Boards.Top(ctx, board.CurrentStreak, paging.Page{Limit: 20 + 40*(day%2)}))
					}
				}
			})
		}
		callers.Wait()
		Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
		compareBoards(w, 30)
		w.NextDay()
	}
}

func TestCheckinsDuringARebuildCountOnce(t *testing.T) {
	t.Parallel()
	for _, heldAt := range []string{"getrange", "lrange", "leaders-month"} { // the records, the IDs, and the new summary
		w, reader, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
		w.CheckIn("ada")
		w.CheckIn("bob")
		w.NextDay()
		Check(proxy.HoldNext(heldAt).During(func() error { return ErrOf(reader.Boards.Size(ctx, board.CurrentStreak)) }, func() {
			w.CheckIn("bob")
			w.CheckIn("cy")
		}))
		Same(t, heldAt, w.Top(board.CurrentStreak),
			[]board.Entry{{Rank: 1, User: "bob", Days: 2}, {Rank: 2, User: "ada", Days: 1}, {Rank: 2, User: "cy", Days: 1}})
		Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
	}
}

func TestAnErasureDuringARebuildLeavesNoID(t *testing.T) {
	t.Parallel()
	w, reader, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
	w.CheckIn("stays")
	w.CheckIn("leaves")
	Check(proxy.HoldNext("leaves").During(
		func() error { return ErrOf(reader.Boards.Size(ctx, board.CurrentStreak)) },
		func() { Check(w.Users.Erase(ctx, "leaves")) }))
	Same(t, "the board", reader.Top(board.CurrentStreak), []board.Entry{{Rank: 1, User: "stays", Days: 1}})
	Same(t, "keys with the ID", w.KeysWith("leaves"), nil)
}

func TestBoardsFollowRedisWhenAFailoverLosesCheckins(t *testing.T) {
	t.Parallel()
	w, _, _ := WithProxy(t, "2026-01-05T09:00:00Z")
	w.CheckIn("ada")
	w.Top(board.CurrentStreak)
	w.CheckIn("lost")
	w.Top(board.CurrentStreak)
	client := redistest.Client(t, w.Options.URL)
	Check(client.RPop(ctx, "pc:{0}:board-log").Err())
	Check(client.SetRange(ctx, "pc:{0}:records", 40, string(make([]byte, 40))).Err())
	for _, name := range []string{"current", "longest", "month"} {
		Check(client.ZRem(ctx, "pc:{0}:leaders-"+name, "lost").Err())
	}
	w.CheckIn("bob")
	w.NextDay()
	w.CheckIn("bob")
	Same(t, "the board", w.Top(board.CurrentStreak), []board.Entry{{Rank: 1, User: "bob", Days: 2}, {Rank: 2, User: "ada", Days: 1}})
	Same(t, "its size", Must(w.Boards.Size(ctx, board.CurrentStreak)), 2)
}

func TestTwoServersTrimALogAtOnce(t *testing.T) {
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
	slow.Top(board.CurrentStreak) // which makes the summary, and empties the log
	checkIn(5)
	client := redistest.Client(t, w.Options.URL)
	isLogEmpty := func() bool { return client.LLen(ctx, "pc:{0}:board-log").Val() == 0 }
	Check(proxy.HoldNext("board-hold").During(func() error { return slow.Maintenance.Pack(ctx) }, func() {
		checkIn(507)
		Eventually(t, "the other server's counts", isLogEmpty)
		checkIn(3)
	}))
	Same(t, "the users on the board", Must(slow.Boards.Size(ctx, board.CurrentStreak)), users)
	Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
}
