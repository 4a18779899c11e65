package checkin

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/calendar"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/paging"
	"github.com/punchcard-app/punchcard/bitstore/internal/record"
)

// Boards ranks users. Ties share a rank (1, 1, 3) and are listed by ID.
type Boards struct {
	space *keyspace.Space
	clock *calendar.Clock
}

// Board names a leaderboard.
type Board string

// The leaderboards.
const (
	CurrentStreak Board = "current"
	LongestStreak Board = "longest"
	DaysThisMonth Board = "month"
)

var allBoards = [3]Board{CurrentStreak, LongestStreak, DaysThisMonth}

// A board's users, by their scores.
var boardKey = kinds.Add(keyspace.Kind{
	Name: "board", Type: keyspace.SortedSet, Backup: keyspace.NotCopied, Erase: keyspace.RemoveMember, Usage: keyspace.CountedAs("Leaderboards"),
	List: keyspace.Known(func(keyspace.View) []string {
		return []string{string(CurrentStreak), string(LongestStreak), string(DaysThisMonth)}
	}),
})

func (b Board) key(sh *keyspace.Shard) string { return boardKey.Named(sh, string(b)) }

// BoardDepth is how far down a board can be listed. Ranks are exact at any depth.
const BoardDepth = 1000

// Entry is a user's place on a board.
type Entry struct {
	Rank int
	User string
	Days int // the streak, or the days of this month
}

// score puts a group (the run's last day, or the month) above the value. A board reads only the groups that
// are live, so a streak leaves it at its deadline with no job to run. lua/checkin.lua scores alike.
func score(group, value int) int { return group<<16 + record.MaxStreak - value }

func (b Board) liveGroups(today civil.Day) ([]int, error) {
	switch b {
	case CurrentStreak:
		// Tomorrow is there for check-ins through a server whose clock is ahead.
		return []int{int(today - 1), int(today), int(today + 1)}, nil
	case LongestStreak:
		return []int{0}, nil
	case DaysThisMonth:
		return []int{calendar.MonthNumber(today)}, nil
	}
	return nil, fault.Input("board", "board_unknown", "the boards are current, longest and month, not %.40q", b)
}

// value returns what a record counts for on the board today.
func (b Board) value(r record.Record, today civil.Day) int {
	switch {
	case b == CurrentStreak:
		return r.Streak(today)
	case b == LongestStreak:
		return r.Longest
	case calendar.MonthNumber(r.Last) == calendar.MonthNumber(today):
		return r.MonthDays
	}
	return 0
}

// boardScores returns a record's scores in the order of allBoards, with "" where it is off a board.
func boardScores(r record.Record, today civil.Day) (scores [3]string) {
	groups := [3]int{int(r.Last), 0, calendar.MonthNumber(r.Last)}
	for i, b := range allBoards {
		if value := b.value(r, today); value > 0 {
			scores[i] = strconv.Itoa(score(groups[i], value))
		}
	}
	return scores
}

// eachRange queues, for every shard and live group of a board, a read of the values of least and above.
func (b *Boards) eachRange(ctx context.Context, board Board, least int, queue func(p redis.Pipeliner, key, from, to string)) error {
	groups, err := board.liveGroups(b.clock.Today())
	if err != nil {
		return err
	}
	return b.space.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for _, sh := range b.space.Shards {
			for _, group := range groups {
				queue(p, board.key(sh), strconv.Itoa(score(group, record.MaxStreak)), strconv.Itoa(score(group, least)))
			}
		}
	})
}

// Top returns a page of a board's first [BoardDepth] entries.
func (b *Boards) Top(ctx context.Context, board Board, page paging.Page) ([]Entry, error) {
	page, err := paging.Checked(page)
	if err != nil {
		return nil, err
	}
	if page.Offset >= BoardDepth {
		return nil, fault.Input("offset", "board_too_deep", "a board lists its top %d; ask for a user's rank to see further", BoardDepth)
	}
	depth := min(page.Offset+page.Limit, BoardDepth)
	var tops []*redis.ZSliceCmd
	err = b.eachRange(ctx, board, 1, func(p redis.Pipeliner, key, from, to string) {
		tops = append(tops, p.ZRangeByScoreWithScores(ctx, key, &redis.ZRangeBy{Min: from, Max: to, Count: int64(depth)}))
	})
	if err != nil {
		return nil, err
	}
	best := map[string]int{} // someone who checks in between two reads shows in both groups
	for _, top := range tops {
		for _, z := range top.Val() {
			user := z.Member.(string)
			best[user] = max(best[user], record.MaxStreak-int(z.Score)&record.MaxStreak)
		}
	}
	entries := make([]Entry, 0, len(best))
	for user, days := range best {
		entries = append(entries, Entry{User: user, Days: days})
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(b.Days-a.Days, cmp.Compare(a.User, b.User)) })
	entries = entries[:min(depth, len(entries))]
	for i := range entries {
		entries[i].Rank = i + 1
		if i > 0 && entries[i].Days == entries[i-1].Days {
			entries[i].Rank = entries[i-1].Rank
		}
	}
	return entries[min(page.Offset, len(entries)):], nil
}

// Size returns how many users are on a board.
func (b *Boards) Size(ctx context.Context, board Board) (int, error) { return b.atLeast(ctx, board, 1) }

// Rank returns a user's place on a board. Its Rank is 0 if they are not on it.
func (b *Boards) Rank(ctx context.Context, board Board, user string) (Entry, error) {
	if _, err := board.liveGroups(b.clock.Today()); err != nil {
		return Entry{}, err
	}
	m, err := knownMember(ctx, b.space, user)
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{User: user, Days: board.value(m.record, b.clock.Today())}
	if entry.Days > 0 {
		entry.Rank, err = b.atLeast(ctx, board, entry.Days+1)
		entry.Rank++
	}
	return entry, err
}

func (b *Boards) atLeast(ctx context.Context, board Board, days int) (users int, err error) {
	var counts []*redis.IntCmd
	err = b.eachRange(ctx, board, days, func(p redis.Pipeliner, key, from, to string) {
		counts = append(counts, p.ZCount(ctx, key, from, to))
	})
	for _, count := range counts {
		users += int(count.Val())
	}
	return users, err
}
