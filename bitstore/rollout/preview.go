package rollout

import (
	"cmp"
	"context"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// Preview says exactly what saving new settings would do to the known users.
type Preview struct {
	Known      int `json:"known"`
	After      int `json:"after" doc:"Those who would have the flag."`
	Gain       int `json:"gain"`
	Lose       int `json:"lose"`
	GainActive int `json:"gain_active" doc:"Those who gain it and were active in the last 7 days."`
	LoseActive int `json:"lose_active"`
	// Unknown users are in none of the figures above but Known.
	Unknown int `json:"unknown,omitempty" doc:"Those for whom it depends on an attribute that only a request can give, now or afterwards."`
}

// Preview evaluates a flag, which need not exist yet, for every known user: as it is, and with settings.
func (f *Flags) Preview(ctx context.Context, key string, settings FlagSettings) (Preview, error) {
	c, err := f.catalog.Fresh(ctx)
	if err != nil {
		return Preview{}, err
	}
	today := f.clock.Today()
	current, _ := flagSection.Get(c, key)
	next, err := settings.filledFrom(current.FlagSettings).normalised(key)
	if err != nil {
		return Preview{}, err
	}
	if err := checkTargets(c, Flag{FlagSettings: next}); err != nil {
		return Preview{}, err
	}
	n, err := f.space.Sum(ctx, 7, func(ctx context.Context, sh *keyspace.Shard, counts []int) error {
		known, err := directory.KnownUsers(ctx, sh)
		if err != nil {
			return err
		}
		active, err := f.days.Union(ctx, sh, events.ActiveSeries, civil.Span(today-6, today))
		if err != nil {
			return err
		}
		holders, unknown, err := f.holders(ctx, c, sh, known, current.FlagSettings, next)
		if err != nil {
			return err
		}
		gain, lose := bitset.AndNot(holders[1], holders[0]), bitset.AndNot(holders[0], holders[1])
		copy(counts, []int{
			known.Count(),
			holders[1].Count(),
			gain.Count(),
			lose.Count(),
			bitset.AndCount(gain, active),
			bitset.AndCount(lose, active),
			unknown,
		})
		return nil
	})
	return Preview{Known: n[0], After: n[1], Gain: n[2], Lose: n[3], GainActive: n[4], LoseActive: n[5], Unknown: n[6]}, err
}

// holders returns, for each of settings, those of users whom it gives the flag.
// It counts and leaves out those for whom any cannot be told.
func (f *Flags) holders(
	ctx context.Context, c *config.Config, sh *keyspace.Shard, users bitset.Set, settings ...FlagSettings,
) (holders []bitset.Set, unknown int, err error) {
	s := &userState{config: c, now: f.clock.Now(), facts: &userFacts{streaks: map[string]int{}, properties: map[string]string{}}}
	var needed factList
	for i := range settings {
		needed.add(&settings[i], s)
	}
	fill, err := f.factsOfShard(ctx, sh, needed, s)
	if err != nil {
		return nil, 0, err
	}
	holders = make([]bitset.Set, len(settings))
	gets := make([]bool, len(settings))
	err = directory.EachName(ctx, sh, slices.Collect(users.All()), func(offset int, id string) {
		s.user = id
		fill(offset)
		for i, candidate := range settings {
			on, isSure := candidate.surelyGives(s)
			if !isSure {
				unknown++
				return
			}
			gets[i] = on
		}
		for i := range gets {
			if gets[i] {
				holders[i].Add(offset)
			}
		}
	})
	return holders, unknown, err
}

// surelyGives tries each percentage that the user could get, whatever a request adds to what the store knows of them.
func (f FlagSettings) surelyGives(s *userState) (on, isSure bool) {
	rules := f.Targeting
	var mayBeOn, mayBeOff bool
	f.Targeting = nil
	try := func(percent float64) {
		f := f
		f.Percent = percent
		if f.decide(s).On {
			mayBeOn = true
		} else {
			mayBeOff = true
		}
	}
	for _, r := range rules {
		mayHold, mustHold := true, true
		for _, c := range r.Conditions {
			holds, _ := s.meets(c)
			_, inContext := s.inContext(c.Attribute)
			isKnown := c.Op == audienceOp || inContext || s.facts.properties[c.Attribute] != ""
			mayHold = mayHold && (holds || !isKnown)
			mustHold = mustHold && holds && isKnown
		}
		if mayHold {
			try(r.Percent)
		}
		if mustHold {
			return mayBeOn, mayBeOff != mayBeOn
		}
	}
	try(f.Percent)
	return mayBeOn, mayBeOff != mayBeOn
}

// factsOfShard returns what gives s the facts of an offset.
func (f *Flags) factsOfShard(ctx context.Context, sh *keyspace.Shard, l factList, s *userState) (fill func(offset int), err error) {
	var fills []func(offset int)
	for _, program := range l.programs {
		all, err := member.Standings(ctx, sh, cmp.Or(program, streak.DefaultProgram))
		if err != nil {
			return nil, err
		}
		now := streak.MomentOf(s.now)
		fills = append(fills, func(offset int) {
			s.facts.streaks[program] = 0
			if offset < len(all) {
				s.facts.streaks[program] = all[offset].Streak(now)
			}
		})
	}
	for _, p := range l.properties {
		codes, err := p.CodesIn(ctx, sh)
		if err != nil {
			return nil, err
		}
		values, err := f.selector.Values.Read(ctx, s.config, p)
		if err != nil {
			return nil, err
		}
		fills = append(fills, func(offset int) { s.facts.properties[p.Name] = values.Text(codes.At(offset)) })
	}
	for _, id := range l.audiences {
		selects, unusable := f.selector.CompileIn(s.config, selector.Audience{ID: id}.Users(), selector.QueryLimits)
		if unusable != nil { // the flag as it is saved may name one that has been deleted
			continue
		}
		members, err := selects(ctx, sh)
		if err != nil {
			return nil, err
		}
		fills = append(fills, func(offset int) {
			if members.Has(offset) {
				s.facts.audiences = append(s.facts.audiences, id)
			}
		})
	}
	return func(offset int) {
		s.facts.audiences = s.facts.audiences[:0]
		for _, fill := range fills {
			fill(offset)
		}
	}, nil
}
