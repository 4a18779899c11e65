package checkin

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// BrokeOn selects the users whose streaks in the default program broke on exactly day: they have the day before, and not
// that one. It leaves out those from whom staff revoked it. [Checkins.BrokeOn] also knows of freezes.
func BrokeOn(day civil.Day) rule.Rule { return brokeOn(NewProgram(DefaultProgram), day) }

// BrokeOn is the function [BrokeOn] for any program. It includes those who used a freeze for day, or for the day before.
func (c *Checkins) BrokeOn(ctx context.Context, day civil.Day) (rule.Rule, error) {
	p, err := c.e.program(ctx, c.key)
	if err != nil {
		return rule.Rule{}, err
	}
	return brokeOn(p.Program, day), nil
}

func brokeOn(p Program, day civil.Day) rule.Rule {
	wasLive, revoked := activity.Did(p.Days(), day-1, day-1), rule.Rule{Op: OpRevoked, From: day, To: day}
	if p.Key != DefaultProgram {
		revoked.Name = p.Key
	}
	if p.MaxFreezes > 0 {
		wasLive = rule.Rule{Op: rule.OpOr, Of: []rule.Rule{wasLive, {Op: OpProgram, Name: p.Key, Fact: FactFrozen, From: day - 1}}}
	}
	return rule.AllOf(wasLive, rule.Not(activity.Did(p.Days(), day, day)), rule.Not(revoked))
}

// Repair grants day to everyone in [Checkins.BrokeOn] it, and returns how many they were. A freeze that the day used is given back.
// It leaves out users for whom the day has not ended. It goes on if ctx is cancelled. If it fails part of the way,
// calling it again does the rest.
func (c *Checkins) Repair(ctx context.Context, day civil.Day, reason string) (int, error) {
	fix := Correction{Kind: Granted, Date: day, Reason: reason}
	if err := fix.check(); err != nil {
		return 0, err
	}
	p, err := c.e.program(ctx, c.key)
	if err == nil {
		err = cmp.Or(p.checkDay(fix, p.today()), checkPast(day, p.today()))
	}
	if err != nil {
		return 0, err
	}
	broken, err := p.rules.Compile(ctx, brokeOn(p.Program, day))
	if err != nil {
		return 0, err
	}
	entry := audit.Entry{Action: "day.repair", Subject: day.String(), Reason: reason, Before: audit.State("not_done")}
	draft, err := p.log.Begin(ctx, entry)
	if err != nil {
		return 0, err
	}
	granted, err := p.grantAll(context.WithoutCancel(ctx), fix, broken)
	entry.After = slices.Concat(audit.Value("granted_to", granted), audit.Value("complete", err == nil))
	if entry = p.inProgram(entry); granted > 0 {
		draft.Finish(ctx, &entry)
	} else if err == nil {
		draft.Finish(ctx, nil)
	}
	return granted, err
}

func (p *program) grantAll(ctx context.Context, fix Correction, users selector.Func) (int, error) {
	a := p.amendmentFor(ctx, fix)
	grant := a.decide
	a.decide = func(h *history) (*verdict, error) {
		if h.lastChange(fix.Date) == Revoked || fix.Date >= h.clock.At(a.at) { // the first, since the users were selected
			return nil, nil
		}
		return grant(h)
	}
	var granted atomic.Int64
	err := p.space.EachShard(ctx, func(ctx context.Context, sh *keyspace.Shard) error {
		set, err := users(ctx, sh)
		if err != nil {
			return err
		}
		// A repair that is repeated selects nobody whom the first one has reached.
		if err := sh.Confirm(ctx); err != nil {
			return err
		}
		return directory.EachBatch(ctx, sh, set, func(ids []string) error {
			outcomes, err := p.amend(ctx, sh, a, ids)
			for _, o := range outcomes {
				if o.applied {
					granted.Add(1)
				}
			}
			return err
		})
	})
	return int(granted.Load()), err
}
