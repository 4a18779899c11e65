package ranking

import (
	"bytes"
	"encoding/gob"
	"maps"
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// summary is what a shard stores beside its sorted sets.
type summary struct {
	// At is when it was made. The sorted sets leave out the streaks that were lost by then. The counts keep them for a day, for reminders.
	At     streak.Moment
	Room   int // how many leaders a contest keeps; 0 if the summary has not been built
	Counts map[group]counts
	// Cuts has the last leader of each contest that has been cut. The sorted set has all who come no later,
	// with their present scores. What it has beyond a cut is left over, and does not count.
	Cuts map[group]Leader
}

// counts is how many users of a group have each value.
type counts []int32

func (c counts) plus(value int, change int32) counts {
	if value >= len(c) {
		c = append(c, make(counts, value+1-len(c))...)
	}
	c[value] += change
	return c
}

func (c counts) atLeast(value int) int {
	users := 0
	for _, n := range c[min(value, len(c)):] {
		users += int(n)
	}
	return users
}

// state is a shard's summary after some entries of its log. It is not modified once it is shared.
type state struct {
	summary
	version   string
	entries   int
	lastEntry string
}

func (s *summary) isBuilt() bool { return s.Room > 0 }

func (s *summary) keeps(p place) bool { return p.value > 0 && p.isLiveFrom(s.At.Today-1) }

// mayLead is true of a place that is on a board, or will be.
func (s *summary) mayLead(p place) bool { return s.keeps(p) && !p.isLostAt(s.At) }

func (s *summary) atLeast(board Board, value int) int {
	users := 0
	for g, c := range s.Counts {
		if board.has(g) {
			users += c.atLeast(value)
		}
	}
	return users
}

// leads reports whether a user with a place belongs in the sorted set.
func (s *summary) leads(p place, user string) bool {
	cut, isCut := s.Cuts[p.contest()]
	return s.mayLead(p) && (!isCut || compare(Leader{User: user, Value: p.value}, cut) <= 0)
}

// after returns the state after more entries. If they do not fit it, the result is not built.
func (s *state) after(entries []string) *state {
	if len(entries) == 0 {
		return s
	}
	next := *s
	next.entries += len(entries)
	next.lastEntry = entries[len(entries)-1]
	if s.isBuilt() && !next.count(entries) {
		next.Room = 0
	}
	return &next
}

// count copies only the counts that change, and reports whether the entries fit.
func (s *summary) count(entries []string) bool {
	changed := map[group]counts{}
	add := func(p place, change int32) bool {
		if !s.keeps(p) {
			return true
		}
		if changed[p.group] == nil {
			changed[p.group] = slices.Clone(s.Counts[p.group])
		}
		changed[p.group] = changed[p.group].plus(p.value, change)
		return changed[p.group][p.value] >= 0
	}
	for _, entry := range entries {
		m, ok := parseMove(entry)
		if !ok {
			return false
		}
		for board := range boards {
			if !add(m.before[board], -1) {
				return false
			}
			add(m.after[board], 1)
		}
	}
	all := map[group]counts{}
	maps.Copy(all, s.Counts)
	maps.Copy(all, changed)
	s.Counts = all
	return true
}

// renewed returns the state as a new summary, without the groups that are over.
func (s *state) renewed(now streak.Moment) *state {
	if now.Quarter < s.At.Quarter { // another server's clock is ahead
		now = s.At
	}
	next := &state{version: codec.NewToken()}
	next.summary = summary{At: now, Room: s.Room, Counts: map[group]counts{}, Cuts: map[group]Leader{}}
	for g, c := range s.Counts {
		if g.isLiveFrom(now.Today-1) && c.atLeast(1) > 0 {
			next.Counts[g] = c
		}
	}
	for g, cut := range s.Cuts {
		if g.Board == current || g.isLiveFrom(now.Today-1) {
			next.Cuts[g] = cut
		}
	}
	return next
}

func (s *state) encode() ([]byte, error) {
	b := bytes.NewBufferString(s.version)
	err := gob.NewEncoder(b).Encode(s.summary)
	return b.Bytes(), err
}

// parseState returns a state that is not built if the summary is missing or damaged.
func parseState(stored string) *state {
	s := &state{version: stored[:min(len(stored), codec.TokenLength)]}
	if err := gob.NewDecoder(strings.NewReader(stored[len(s.version):])).Decode(&s.summary); err != nil {
		s.summary = summary{}
	}
	return s
}
