package checkin

import (
	"context"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

const notEligibleID = "not_eligible"

// checkOpen refuses what a user does at an instant, on their day, if the program did not run then.
func (s *setup) checkOpen(day civil.Day, at time.Time) error {
	if !s.Holds(day) || s.Deleting || s.Ended && at.UnixMilli() >= s.EndedAt {
		return member.ClosedOn(s.Program, day)
	}
	return nil
}

// eligible selects those who may join a program that has an audience.
func (p *program) eligible(ctx context.Context, sh *keyspace.Shard) (bitset.Set, error) {
	selects, err := p.rules.CompileIn(p.cfg, rule.Rule{Op: selector.OpAudience, Name: p.Audience}, selector.QueryLimits)
	if err != nil {
		return nil, err
	}
	return selects(ctx, sh)
}

// admit refuses someone who has not joined the program, and may not. One who has joined stays,
// as checking in would otherwise take them out of an audience such as "not active for 30 days".
func (p *program) admit(ctx context.Context, m mbr) error {
	if p.Audience == "" || m.record.Settled != 0 {
		return nil
	}
	if m.offset != directory.NoOffset {
		if users, err := p.eligible(ctx, p.space.ShardOf(m.id)); err != nil || users.Has(m.offset) {
			return err
		}
	}
	return fault.Input("user", notEligibleID, "user %q is not in the audience of the program %q", m.id, p.Name)
}

// unlessRefused drops the refusals that nobody is waiting to hear: of an event, or of a check-in that waited in an outage.
func unlessRefused(err error) error {
	if err != nil && slices.Contains([]string{member.ClosedID, notEligibleID, dayLockedID, "program_not_found", "history_expired"}, fault.Explain(err).ID) {
		return nil
	}
	return err
}
