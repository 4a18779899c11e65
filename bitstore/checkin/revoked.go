package checkin

import (
	"cmp"
	"context"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// OpRevoked selects those from whom staff took a day of the range in the program Name, and who do not have it back.
const OpRevoked rule.Op = "revoked"

var _ = ops.Add(selector.Op{Name: OpRevoked, Refs: refToProgram, Compile: func(c *selector.Compiler, r rule.Rule) (selector.Func, error) {
	s, missing := setupFor(c, r)
	span, err := c.Range(r)
	if err = cmp.Or(missing, err); err != nil {
		return nil, err
	}
	return func(ctx context.Context, sh *keyspace.Shard) (users bitset.Set, err error) {
		revoked, err := s.revokedWithin(ctx, sh, span)
		if err == nil && len(revoked) > 0 { // checking in again on the day itself leaves no change
			err = c.Days.EachDay(ctx, sh, s.series, span, func(day civil.Day, done bitset.Set) { revoked[day] = bitset.AndNot(revoked[day], done) })
		}
		for _, set := range revoked {
			users.Merge(set)
		}
		return users, err
	}, events.CheckKept(c.Config, "from", s.Days(), span.Start, c.Today)
}})

// revokedWithin returns, by day, the users whose last change to that day was a revocation.
func (s *setup) revokedWithin(ctx context.Context, sh *keyspace.Shard, span civil.Run) (map[civil.Day]bitset.Set, error) {
	revoked := map[civil.Day]bitset.Set{}
	all, err := s.changesWith(ctx, sh, Revoked)
	for offset, changes := range all {
		for _, c := range changes {
			if span.Holds(c.Date) && (mbr{changes: changes}).lastChange(c.Date) == Revoked {
				users := revoked[c.Date]
				users.Add(offset)
				revoked[c.Date] = users
			}
		}
	}
	return revoked, err
}

const dayLockedID = "day_locked"

// checkUnlocked refuses a day that staff have revoked and locked.
func (m mbr) checkUnlocked(day civil.Day) error {
	if m.changeOf(day).Locked {
		return fault.Input("date", dayLockedID, "staff have revoked and locked %s, so only they can give it back", day)
	}
	return nil
}
