package board

import (
	"context"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// maxDaysAhead is how far a user's date can be ahead of the store's.
const maxDaysAhead = 2

// ofMonthEnd is a month's board while some users are ahead: they have a day of the next month, so their records count that one.
// Their days of this month are read from the bits.
type ofMonthEnd struct {
	ofDays
	b     *Boards
	month civil.Run
}

func (b *Boards) ofMonth(ctx context.Context, o ofDays, today civil.Day) (source, error) {
	o.Board = ranking.MonthOf(today)
	month := civil.Span(civil.Monthly.Start(today), civil.Monthly.End(today))
	if today+maxDaysAhead <= month.End {
		return o, nil
	}
	counts, err := o.ranks.Counts(ctx)
	if err != nil || counts.AtLeast(ranking.MonthOf(month.End+1), 1) == 0 {
		return o, err
	}
	return ofMonthEnd{ofDays: o, b: b, month: month}, nil
}

func (o ofMonthEnd) series() series.Name { return series.Event(streak.EventOf(o.program)) }

// daysAhead returns the month's days of those who are ahead.
func (o ofMonthEnd) daysAhead(ctx context.Context, sh *keyspace.Shard) (days bitset.Tally, err error) {
	reader := o.b.env.Selector.Days
	ahead, err := reader.Union(ctx, sh, o.series(), civil.Span(o.month.End+1, o.month.End+maxDaysAhead))
	if err != nil || ahead.Count() == 0 {
		return nil, err
	}
	blocked, err := member.BlockedIn(ctx, sh)
	if err != nil {
		return nil, err
	}
	ahead = bitset.AndNot(ahead, blocked)
	err = reader.EachDay(ctx, sh, o.series(), o.month, func(_ civil.Day, users bitset.Set) { days.Add(bitset.And(users, ahead)) })
	return days, err
}

// countsAhead is how many of those who are ahead have each number of days.
type countsAhead struct {
	month  civil.Run
	byDays []int
	until  time.Time
}

func (c *countsAhead) above(value int) (users int) {
	for _, n := range c.byDays[min(value+1, len(c.byDays)):] {
		users += n
	}
	return users
}

// usersPerSecondKept lets a large store, where counting is slow, keep its counts for some seconds.
const usersPerSecondKept = 100_000

func (o ofMonthEnd) countAhead(ctx context.Context) (*countsAhead, error) {
	if found, isFound := o.b.countedAhead.Load(o.program); isFound {
		if kept := found.(*countsAhead); kept.month == o.month && time.Now().Before(kept.until) {
			return kept, nil
		}
	}
	const maxDays = 31
	byDays, err := o.b.env.Space.Sum(ctx, maxDays+1, func(ctx context.Context, sh *keyspace.Shard, byDays []int) error {
		days, err := o.daysAhead(ctx, sh)
		for _, n := range days {
			byDays[n]++
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	counts := &countsAhead{month: o.month, byDays: byDays}
	offsets := byDays[0] + counts.above(0)
	counts.until = time.Now().Add(time.Duration(offsets/usersPerSecondKept) * time.Second)
	o.b.countedAhead.Store(o.program, counts)
	return counts, nil
}

func (o ofMonthEnd) above(ctx context.Context, value int) (int, error) {
	ahead, err := o.countAhead(ctx)
	if err != nil {
		return 0, err
	}
	others, err := o.ofDays.above(ctx, value)
	return others + ahead.above(value), err
}

func (o ofMonthEnd) top(ctx context.Context, depth int) ([]ranking.Leader, error) {
	others, err := o.ofDays.top(ctx, depth)
	if err != nil {
		return nil, err
	}
	lowest := 1
	if len(others) == depth {
		lowest = others[depth-1].Value
	}
	tops := make([][]Entry, len(o.b.env.Space.Shards))
	err = o.b.env.Space.EachShard(ctx, func(ctx context.Context, sh *keyspace.Shard) (err error) {
		tops[sh.Number], err = o.topAhead(ctx, sh, lowest, depth)
		return err
	})
	if err != nil {
		return nil, err
	}
	days := map[string]int{} // one who has gone ahead meanwhile is in both lists
	for _, leader := range others {
		days[leader.User] = leader.Value
	}
	for _, entry := range slices.Concat(tops...) {
		days[entry.User] = entry.Days
	}
	var entries []Entry
	for user, n := range days {
		entries = append(entries, o.entry(user, n))
	}
	var top []ranking.Leader
	for _, entry := range ranked(entries)[:min(depth, len(entries))] {
		top = append(top, ranking.Leader{User: entry.User, Value: entry.Days})
	}
	return top, nil
}

func (o ofMonthEnd) topAhead(ctx context.Context, sh *keyspace.Shard, lowest, depth int) (top []Entry, err error) {
	days, err := o.daysAhead(ctx, sh)
	if err != nil {
		return nil, err
	}
	if len(days) >= depth {
		lowest = max(lowest, int(slices.Sorted(slices.Values(days))[len(days)-depth]))
	}
	var offsets []int
	for offset, n := range days {
		if int(n) >= lowest {
			offsets = append(offsets, offset)
		}
	}
	err = directory.EachName(ctx, sh, offsets, func(offset int, id string) { top = append(top, o.entry(id, int(days[offset]))) })
	return ranked(top)[:min(depth, len(top))], err
}

func (o ofMonthEnd) valuesOf(ctx context.Context, sh *keyspace.Shard, users []member.Stored) ([]int, error) {
	values, err := o.ofDays.valuesOf(ctx, sh, users)
	if err != nil {
		return nil, err
	}
	var ahead []int
	for _, u := range users {
		if u.Record.Last > o.month.End && !u.Record.IsBlocked {
			ahead = append(ahead, u.Offset)
		}
	}
	days, err := o.series().DaysOf(ctx, sh, o.month, ahead)
	for i, u := range users {
		values[i] = max(values[i], len(days[u.Offset]))
	}
	return values, err
}

func (o ofMonthEnd) values(ctx context.Context, sh *keyspace.Shard) ([]int, error) {
	values, err := o.ofDays.values(ctx, sh)
	if err != nil {
		return nil, err
	}
	days, err := o.daysAhead(ctx, sh)
	for offset := range min(len(values), len(days)) {
		values[offset] = max(values[offset], int(days[offset]))
	}
	return values, err
}
