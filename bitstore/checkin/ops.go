package checkin

import (
	"cmp"
	"context"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// The operations on a program, which Name gives; the default one if it is empty.
const (
	// OpStreak selects those who have a current streak of Min days or more.
	OpStreak rule.Op = "streak"
	// OpProgram selects those of whom a Fact is true.
	OpProgram rule.Op = "program"
)

// The facts of [OpProgram].
const (
	FactJoined  = "joined"  // has a day
	FactReached = "reached" // has had a streak of Min days
	FactStopped = "stopped" // their latest streak ended at exactly Min days
	FactEarned  = "earned"  // has been paid points
	FactMadeUp  = "made_up" // has made a day up
	FactFrozen  = "frozen"  // has used a freeze, on the day From if that is given
	FactWon     = "won"     // has won the Prize
)

func refToProgram(r rule.Rule) []selector.Ref { return []selector.Ref{member.ProgramRef(r.Name)} }

// setupFor returns the program that a rule names.
func setupFor(c *selector.Compiler, r rule.Rule) (setup, error) {
	s, err := newSetup(c.Config, r.Name, c.Now.Location(), member.ZonesByCode(c.Config))
	if err != nil {
		return s, fault.Input("name", "rule_program_not_found", "no program has the key %.80q", r.Name)
	}
	return s, nil
}

var _ = ops.Add(selector.Op{Name: OpStreak, Refs: refToProgram, Compile: func(c *selector.Compiler, r rule.Rule) (selector.Func, error) {
	s, err := setupFor(c, r)
	now := member.MomentOf(c.Now)
	return func(ctx context.Context, sh *keyspace.Shard) (users bitset.Set, err error) {
		standings, err := member.Standings(ctx, sh, s.Key)
		for offset, standing := range standings {
			if standing.Streak(now) >= max(r.Min, 1) {
				users.Add(offset)
			}
		}
		return users, err
	}, cmp.Or(err, valid.Range("min", "the streak", r.Min, 0, member.MaxStreak))
}})

var _ = ops.Add(selector.Op{Name: OpProgram, Refs: refToProgram, Compile: func(c *selector.Compiler, r rule.Rule) (selector.Func, error) {
	s, err := setupFor(c, r)
	count, exists := facts[r.Fact]
	if !exists {
		return nil, fault.Input("fact", "fact_unknown", "%.40q is not a fact about a program", r.Fact)
	}
	now := member.MomentOf(c.Now)
	return func(ctx context.Context, sh *keyspace.Shard) (users bitset.Set, err error) {
		members, err := s.allMembers(ctx, sh, c.Now)
		for i := range members {
			if count(&members[i], &r, now) > 0 {
				users.Add(members[i].offset)
			}
		}
		return users, err
	}, err
}})

// facts says how often each fact is true of a member.
var facts = map[string]func(m *mbr, r *rule.Rule, now member.Moment) int{
	FactJoined:  func(m *mbr, _ *rule.Rule, _ member.Moment) int { return m.record.Total },
	FactReached: func(m *mbr, r *rule.Rule, _ member.Moment) int { return oneIf(m.record.Longest >= max(r.Min, 1)) },
	FactStopped: func(m *mbr, r *rule.Rule, now member.Moment) int {
		return oneIf(m.record.Run == max(r.Min, 1) && m.record.Streak(now) == 0)
	},
	FactEarned: func(m *mbr, _ *rule.Rule, _ member.Moment) int {
		// Format 1 kept staff's adjustments in the record.
		return m.record.Points - m.sum(func(c *storedChange) int { return c.Points * oneIf(c.Kind == Adjusted && !c.InBalance) })
	},
	FactMadeUp: func(m *mbr, _ *rule.Rule, _ member.Moment) int {
		return m.sum(func(c *storedChange) int { return oneIf(c.Kind == MadeUp) })
	},
	FactFrozen: func(m *mbr, r *rule.Rule, _ member.Moment) int {
		return m.sum(func(c *storedChange) int { return oneIf(c.Kind == Frozen && (r.From == 0 || c.Date == r.From)) })
	},
	FactWon: func(m *mbr, r *rule.Rule, _ member.Moment) (n int) {
		for _, prize := range m.prizes() {
			n += oneIf(prize == r.Prize)
		}
		return n
	},
}

func (m *mbr) sum(of func(*storedChange) int) (n int) {
	for i := range m.changes {
		n += of(&m.changes[i])
	}
	return n
}

func (m *mbr) prizes() (names []string) {
	for _, c := range m.changes {
		if c.Prize != "" {
			names = append(names, strings.Split(c.Prize, prizeSeparator)...)
		}
	}
	return names
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
