package checkin

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// BrokeOn is [Checkins.BrokeOn] for the default program, if it has no freezes.
func BrokeOn(day civil.Day) rule.Rule {
	s := setup{StoredProgram: member.StoredProgram{Program: streak.NewProgram(streak.DefaultProgram)}}
	return s.brokeOn(day)
}

// BrokeOn selects the users whose streaks broke on exactly day: they have the day before, and not that one.
// It includes those who used a freeze for either day, and leaves out those from whom staff revoked day.
func (c *Checkins) BrokeOn(ctx context.Context, day civil.Day) (rule.Rule, error) {
	p, err := c.e.program(ctx, c.key)
	if err != nil {
		return rule.Rule{}, err
	}
	return p.brokeOn(day), nil
}

func (s *setup) brokeOn(day civil.Day) rule.Rule {
	wasLive := activity.Did(s.Days(), day-1, day-1)
	if s.MaxFreezes > 0 {
		wasFrozen := rule.Rule{Op: OpProgram, Name: s.Key, Fact: FactFrozen, From: day - 1}
		wasLive = rule.Rule{Op: rule.OpOr, Of: []rule.Rule{wasLive, wasFrozen}}
	}
	revoked := rule.Rule{Op: OpRevoked, Name: s.keyUnlessDefault(), From: day, To: day}
	return rule.AllOf(wasLive, rule.Not(activity.Did(s.Days(), day, day)), rule.Not(revoked))
}

// Repair grants day to everyone in [Checkins.BrokeOn] it, and returns how many they were. A freeze that the day used is given back.
// It leaves out users for whom the day has not ended. It goes on if ctx is cancelled. If it fails part of the way,
// calling it again does the rest.
func (c *Checkins) Repair(ctx context.Context, day civil.Day, reason string) (int, error) {
	fix := streak.Correction{Kind: streak.Granted, Date: day, Reason: reason}
	if err := fix.Check(); err != nil {
		return 0, err
	}
	p, err := c.e.program(ctx, c.key)
	if err != nil {
		return 0, err
	}
	if err := valid.All(p.checkDay(fix, p.today()), streak.CheckPast(day, p.today())); err != nil {
		return 0, err
	}
	broken, err := p.selector.Compile(ctx, p.brokeOn(day))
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
	switch {
	case granted > 0:
		draft.Finish(ctx, new(p.inProgram(entry)))
	case err == nil:
		draft.Finish(ctx, nil)
	}
	return granted, err
}

func (p *program) grantAll(ctx context.Context, fix streak.Correction, selects selector.Func) (int, error) {
	w := p.newWrite(ctx, func(u user, w streak.Write) (streak.Decision, error) {
		isRevoked := u.Changes.To(fix.Date).Kind == streak.Revoked // since the users were selected
		if isRevoked || fix.Date >= u.Days().At(w.At) {
			return streak.Decision{}, nil
		}
		return u.Correct(w, fix)
	})
	w.Actor = audit.ActorOrDefault(ctx)
	var granted atomic.Int64
	err := p.space.EachShard(ctx, func(ctx context.Context, sh *keyspace.Shard) error {
		users, err := selects(ctx, sh)
		if err != nil {
			return err
		}
		// A repair that is repeated selects nobody whom the first one has reached.
		if err := sh.Confirm(ctx); err != nil {
			return err
		}
		return directory.EachBatch(ctx, sh, users, func(ids []string) error {
			changed, err := p.writeAll(ctx, sh, w, ids)
			granted.Add(int64(changed))
			return err
		})
	})
	return int(granted.Load()), err
}
