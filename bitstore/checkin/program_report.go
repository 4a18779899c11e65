package checkin

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// Report says how a program has gone, over its whole life.
type Report struct {
	Checkins  Figure        `json:"checkins"`
	Points    Figure        `json:"points"`
	Makeups   Figure        `json:"makeups"`
	Freezes   Figure        `json:"freezes" doc:"Those that were used."`
	Prizes    []Figure      `json:"prizes" doc:"By name, which is in the rule."`
	Lengths   []Length      `json:"lengths" doc:"For streaks of 1, 2, … days, up to 60."`
	Retention ReturnsByWeek `json:"retention"`
}

// Figure is how much there was of something, and for how many users.
type Figure struct {
	Count int       `json:"count"`
	Users int       `json:"users"`
	Rule  rule.Rule `json:"rule" doc:"It selects those users."`
}

// Length is how many users got a streak of some days, and how many stopped there.
type Length struct {
	Days    int    `json:"days"`
	Reached Figure `json:"reached"`
	Stopped Figure `json:"stopped" doc:"Their latest streak ended at this length."`
}

// ReturnsByWeek splits the users who were active in one week by whether they took part then, and counts who was active
// in the next. Keen users both take part and return, so the difference is not the program's effect.
type ReturnsByWeek struct {
	From         civil.Day `json:"from" doc:"The first day of the first week."`
	Participants Returned  `json:"participants"`
	Others       Returned  `json:"others"`
}

// Returned is a group, and those of it who came back.
type Returned struct {
	Group    Figure `json:"group"`
	Returned Figure `json:"returned"`
}

const longestReported = 60

// Report reads every participant's record.
func (ps *Programs) Report(ctx context.Context, key string) (Report, error) {
	p, err := ps.e.program(ctx, key)
	if err != nil {
		return Report{}, err
	}
	about := func(fact string, days int) Figure {
		return Figure{Rule: rule.Rule{Op: OpProgram, Name: p.Key, Fact: fact, Min: days}}
	}
	r := Report{Checkins: about(FactJoined, 0), Points: about(FactEarned, 0), Makeups: about(FactMadeUp, 0), Freezes: about(FactFrozen, 0), Prizes: []Figure{}}
	for days := 1; days <= longestReported; days++ {
		r.Lengths = append(r.Lengths, Length{days, about(FactReached, days), about(FactStopped, days)})
	}
	var mu sync.Mutex
	now := p.clock.Now()
	err = p.space.Report(ctx, func(ctx context.Context, sh *keyspace.Shard) error {
		members, err := p.allMembers(ctx, sh, now)
		mu.Lock()
		defer mu.Unlock()
		r.count(members, member.MomentOf(now), about(FactWon, 0))
		return err
	})
	r.Lengths = slices.DeleteFunc(r.Lengths, func(l Length) bool { return l.Reached.Users == 0 })
	slices.SortFunc(r.Prizes, func(a, b Figure) int { return strings.Compare(a.Rule.Prize, b.Rule.Prize) })
	if err == nil {
		r.Retention, err = p.returns(ctx)
	}
	return r, err
}

func (r *Report) count(members []mbr, now member.Moment, won Figure) {
	for i := range members {
		m := &members[i]
		count := func(figures ...*Figure) {
			for _, f := range figures {
				if n := facts[f.Rule.Fact](m, &f.Rule, now); n > 0 {
					f.Count, f.Users = f.Count+n, f.Users+1
				}
			}
		}
		count(&r.Checkins, &r.Points, &r.Makeups, &r.Freezes)
		for n := range min(m.record.Longest, len(r.Lengths)) {
			count(&r.Lengths[n].Reached, &r.Lengths[n].Stopped)
		}
		for _, prize := range slices.Compact(slices.Sorted(slices.Values(m.prizes()))) {
			at := slices.IndexFunc(r.Prizes, func(f Figure) bool { return f.Rule.Prize == prize })
			if won.Rule.Prize = prize; at < 0 {
				at, r.Prizes = len(r.Prizes), append(r.Prizes, won)
			}
			count(&r.Prizes[at])
		}
	}
}

// returns takes the latest week of the program whose next week is over.
func (p *program) returns(ctx context.Context) (ReturnsByWeek, error) {
	const week = 7
	last := p.clock.Today() - week - 1
	if p.To != 0 {
		last = min(last, p.To)
	}
	r := ReturnsByWeek{From: last - week + 1}
	active, tookPart := activity.Did(events.Active, r.From, last), activity.Did(p.Days(), r.From, last)
	for group, rules := range map[*Returned][]rule.Rule{&r.Participants: {active, tookPart}, &r.Others: {active, rule.Not(tookPart)}} {
		group.Group.Rule, group.Returned.Rule = rule.AllOf(rules...), rule.AllOf(append(rules, activity.Did(events.Active, last+1, last+week))...)
		for _, f := range []*Figure{&group.Group, &group.Returned} {
			if err := p.countUsers(ctx, f); fault.CodeOf(err) == fault.Invalid { // those days have expired
				return r, nil
			} else if err != nil {
				return r, err
			}
		}
	}
	return r, nil
}

func (p *program) countUsers(ctx context.Context, f *Figure) error {
	selects, err := p.rules.CompileIn(p.cfg, f.Rule, selector.QueryLimits)
	if err != nil {
		return err
	}
	sum, err := p.space.Sum(ctx, 1, func(ctx context.Context, sh *keyspace.Shard, n []int) error {
		users, err := selects(ctx, sh)
		n[0] = users.Count()
		return err
	})
	f.Count, f.Users = sum[0], sum[0]
	return err
}
