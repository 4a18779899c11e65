package ranking

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

// Group is the users of a board who leave it together. A board reads only the groups that are live, so a streak leaves
// it at its deadline with no job to run.
type Group struct{ board, number int }

const (
	current = iota // streaks with the usual deadline, by the day at whose start they are lost
	longest
	month
	timed // other streaks, by the quarter of an hour of their deadline
)

// Groups picks the groups of a board.
type Groups func(Group) bool

// Longest is everyone, by their longest streak.
func Longest(g Group) bool { return g.board == longest }

// Current is the streaks whose deadline has not come.
func Current(now member.Moment) Groups {
	return func(g Group) bool {
		return g.board == current && g.number > int(now.Today) || g.board == timed && g.number > now.Quarter
	}
}

// Ending is the streaks, current or just lost, whose deadline keep accepts. It is given a standing with only that.
func Ending(keep func(member.Standing) bool) Groups {
	return func(g Group) bool {
		return g.board == current && keep(member.Standing{Last: civil.Day(g.number - 2)}) || g.board == timed && keep(member.Standing{Deadline: int32(g.number)})
	}
}

// MonthOf is those whose last check-in is in the month of day, by their days in it.
func MonthOf(day civil.Day) Groups {
	return func(g Group) bool { return g == Group{month, civil.MonthNumber(day)} }
}

type place struct {
	Group
	value int
}

func placesOf(s member.Standing) [3]place {
	streak := Group{current, int(s.Last + 2)}
	if s.Deadline != 0 {
		streak = Group{timed, int(s.Deadline)}
	}
	return [3]place{{streak, int(s.Run)}, {Group{longest, 0}, int(s.Longest)}, {Group{month, civil.MonthNumber(s.Last)}, int(s.MonthDays)}}
}

// state is a shard's tables after some entries of its log. It is not modified once it is shared.
type state struct {
	version string // of the summary
	entries int
	last    string    // of those entries
	from    civil.Day // groups that were no longer live on this day are left out
	tables  map[Group]*table
}

func (s *state) keeps(p place) bool {
	switch {
	case p.value == 0:
		return false
	case p.board == current:
		return p.number > int(s.from)
	case p.board == timed:
		return p.number > civil.QuarterOf(s.from.Time().Add(-14*time.Hour)) // no zone is further ahead
	}
	return p.board == longest || p.number >= civil.MonthNumber(s.from-1) // a program's day may start late
}

// change is an entry of the log.
type change struct {
	before, after member.Standing
	user          string
	offset        int
}

func parseChange(entry string) (c change, ok bool) {
	size := member.StandingSize
	if len(entry) < 2*size {
		return c, false
	}
	offset, user, _ := strings.Cut(entry[2*size:], " ")
	c = change{before: member.ParseStanding([]byte(entry[:size])), after: member.ParseStanding([]byte(entry[size : 2*size])), user: user}
	n, err := strconv.ParseUint(offset, 10, 32)
	c.offset = int(n)
	return c, err == nil
}

// after returns the state after more entries, or nil if they do not fit it.
func (s *state) after(entries []string, mostLeaders int) *state {
	if s == nil || len(entries) == 0 {
		return s
	}
	next := &state{s.version, s.entries + len(entries), entries[len(entries)-1], s.from, maps.Clone(s.tables)}
	own := func(g Group) *table {
		if next.tables[g] == s.tables[g] {
			next.tables[g] = cmp.Or(s.tables[g], &table{}).clone()
		}
		return next.tables[g]
	}
	for _, entry := range entries {
		c, ok := parseChange(entry)
		before, after := placesOf(c.before), placesOf(c.after)
		for i := 0; i < len(before) && ok; i++ {
			if before[i] == after[i] {
				continue
			}
			if s.keeps(before[i]) {
				ok = own(before[i].Group).remove(Leader{c.user, before[i].value})
			}
			if s.keeps(after[i]) {
				own(after[i].Group).add(Leader{c.user, after[i].value}, mostLeaders)
			}
		}
		if !ok {
			return nil
		}
	}
	return next
}

// afterOverlapping is after for entries that start with the state's last one, if it has any.
func (s *state) afterOverlapping(entries []string, mostLeaders int) *state {
	if s.entries == 0 {
		return s.after(entries, mostLeaders)
	}
	if len(entries) == 0 || entries[0] != s.last { // a failover has lost the end of the log
		return nil
	}
	return s.after(entries[1:], mostLeaders)
}

// summarized returns the state as a new summary, without the groups that are not live from a day on.
func (s *state) summarized(from civil.Day) *state {
	next := &state{version: codec.NewToken(), from: max(s.from, from), tables: maps.Clone(s.tables)}
	maps.DeleteFunc(next.tables, func(g Group, t *table) bool { return !next.keeps(place{g, t.atLeast(1)}) })
	return next
}

// encode returns the version, and then uvarints: from, and for each table its group, its counts and its leaders.
func (s *state) encode() []byte {
	b := []byte(s.version)
	put := func(numbers ...int) {
		for _, n := range numbers {
			b = binary.AppendUvarint(b, uint64(n))
		}
	}
	put(int(s.from))
	for g, t := range s.tables {
		put(g.board, g.number, len(t.counts), len(t.leaders))
		for _, n := range t.counts {
			put(int(n))
		}
		for _, l := range t.leaders {
			put(l.Value, len(l.User))
			b = append(b, l.User...)
		}
	}
	return b
}

// parseState returns nil if there is no usable summary.
func parseState(summary string) *state {
	if len(summary) <= codec.TokenLength {
		return nil
	}
	b, at, ok := []byte(summary), codec.TokenLength, true
	next := func(most int) int {
		n, width := binary.Uvarint(b[at:])
		if ok = ok && width > 0 && n <= uint64(most); !ok {
			return 0
		}
		at += width
		return int(n)
	}
	s := &state{version: summary[:at], tables: map[Group]*table{}}
	for s.from = civil.Day(next(math.MaxUint16)); ok && at < len(b); {
		g := Group{next(timed), next(math.MaxInt32)}
		t := &table{make([]int32, next(member.MaxStreak+1)), make([]Leader, next(Depth))}
		for i := range t.counts {
			t.counts[i] = int32(next(math.MaxInt32))
		}
		for i := range t.leaders {
			value := next(member.MaxStreak)
			size := next(max(len(b)-at-1, 0))
			t.leaders[i], at = Leader{User: summary[at:min(at+size, len(b))], Value: value}, min(at+size, len(b))
		}
		s.tables[g] = t
	}
	if !ok {
		return nil
	}
	return s
}
