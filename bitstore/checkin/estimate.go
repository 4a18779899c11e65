package checkin

import (
	"context"
	"sync"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// Estimate is what some rules would have given over some days of real history. It is exact for that history.
// It counts freezes that are earned, and no make-ups or purchases.
type Estimate struct {
	Event   string       `json:"event" doc:"Whose history it is."`
	From    civil.Day    `json:"from,omitempty"`
	To      civil.Day    `json:"to,omitempty"`
	Carried bool         `json:"carried" doc:"Streaks and totals from before these days count, as the history is the program's own."`
	New     streak.Cost  `json:"new"`
	Present *streak.Cost `json:"present,omitempty" doc:"Under the program's saved rules, or else those of the program whose history it is."`
}

const estimatedDays = 30

// Estimate applies a program's rules to the last 30 days that have data of an event, such as checkin or checkin:KEY.
// A shorter campaign gets as many whole days as it lasts, unless the history is its own. The program need not be saved.
func (ps *Programs) Estimate(ctx context.Context, p streak.Program, event string) (Estimate, error) {
	p = p.Normalised()
	cfg, err := ps.e.catalog.Fresh(ctx)
	if err != nil {
		return Estimate{}, err
	}
	if err := valid.All(p.Check(), events.CheckExists(cfg, "history", event)); err != nil {
		return Estimate{}, err
	}
	s, err := ps.e.sampleFor(ctx, cfg, p, event)
	if err != nil {
		return Estimate{}, err
	}
	result := Estimate{Event: event, From: s.from, To: s.history.End, Carried: s.isCarried}
	result.New, err = s.costOf(ctx, p)
	if err != nil {
		return Estimate{}, err
	}
	present, exists := presentRules(cfg, p.Key, event)
	if !exists {
		return result, nil
	}
	cost, err := s.costOf(ctx, present)
	result.Present = &cost
	return result, err
}

// presentRules returns the saved rules of a program or, if it is new, those of the program whose days an event holds.
func presentRules(cfg *config.Config, key, event string) (streak.Program, bool) {
	if owner, isProgram := member.ProgramOf(cfg, event); isProgram && !member.ProgramSection.Has(cfg, key) {
		key = owner
	}
	stored, err := member.GetProgram(cfg, key)
	return stored.Program, err == nil
}

// sample is the history that an estimate plays.
type sample struct {
	*engine
	cfg       *config.Config
	series    series.Name
	history   civil.Run
	from      civil.Day // earlier days only build streaks
	isCarried bool
}

func (e *engine) sampleFor(ctx context.Context, cfg *config.Config, p streak.Program, event string) (sample, error) {
	s := sample{engine: e, cfg: cfg, series: events.SeriesOf(cfg, event), isCarried: event == p.Days() || event == p.Event}
	today := e.clock.Today()
	history, _, err := s.series.Extent(ctx, e.space, events.Kept(cfg, event, today))
	if err != nil {
		return sample{}, err
	}
	days := civil.Day(estimatedDays)
	if length := p.To - p.From + 1; p.From != 0 && p.To != 0 && length < days && event != p.Days() {
		days = length
		history.End = max(min(history.End, today-1), history.Start)
	}
	s.from = max(history.Start, history.End-days+1)
	if !s.isCarried {
		history.Start = s.from
	}
	s.history = history
	return s, nil
}

func (s sample) costOf(ctx context.Context, p streak.Program) (streak.Cost, error) {
	var mu sync.Mutex
	sum := streak.Cost{Prizes: map[string]int{}}
	err := s.space.Report(ctx, func(ctx context.Context, sh *keyspace.Shard) error {
		cost, err := s.costInShard(ctx, sh, p)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		sum.Add(cost)
		return nil
	})
	return sum, err
}

func (s sample) costInShard(ctx context.Context, sh *keyspace.Shard, p streak.Program) (streak.Cost, error) {
	ofAudience, err := s.audienceFilter(ctx, sh, s.cfg, p.Audience)
	if err != nil {
		return streak.Cost{}, err
	}
	trial := streak.NewTrial(p, s.from)
	err = s.selector.Days.EachDay(ctx, sh, s.series, s.history, func(day civil.Day, users bitset.Set) {
		for offset := range ofAudience(users).All() {
			trial.CheckIn(offset, day)
		}
	})
	return trial.Cost, err
}
