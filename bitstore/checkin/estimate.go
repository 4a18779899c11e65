package checkin

import (
	"cmp"
	"context"
	"sync"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
)

// Estimate is what some rules would have given over some days of real history. It is exact for that history.
// It counts freezes that are earned, and no make-ups or purchases.
type Estimate struct {
	Event   string    `json:"event" doc:"Whose history it is."`
	From    civil.Day `json:"from,omitempty"`
	To      civil.Day `json:"to,omitempty"`
	Carried bool      `json:"carried" doc:"Streaks and totals from before these days count, as the history is the program's own."`
	New     Cost      `json:"new"`
	Present *Cost     `json:"present,omitempty" doc:"Under the program's saved rules, or else those of the program whose history it is."`
}

// Cost is what one set of rules gives.
type Cost struct {
	Users    int            `json:"users"`
	Checkins int            `json:"checkins"`
	Points   int            `json:"points"`
	Freezes  int            `json:"freezes"`
	Prizes   map[string]int `json:"prizes"`
}

func (c *Cost) add(other Cost) {
	c.Users, c.Checkins, c.Points, c.Freezes = c.Users+other.Users, c.Checkins+other.Checkins, c.Points+other.Points, c.Freezes+other.Freezes
	for prize, n := range other.Prizes {
		c.Prizes[prize] += n
	}
}

const estimatedDays = 30

// Estimate applies a program's rules to the last 30 days that have data of an event, such as checkin or checkin:KEY.
// A shorter campaign gets as many whole days as it lasts, unless the history is its own. The program need not be saved.
func (ps *Programs) Estimate(ctx context.Context, rules Program, event string) (Estimate, error) {
	e, rules := ps.e, rules.Normalised()
	cfg, err := e.catalog.Fresh(ctx)
	if err == nil {
		err = cmp.Or(rules.Check(), events.CheckExists(cfg, "history", event))
	}
	if err != nil {
		return Estimate{}, err
	}
	result := Estimate{Event: event, Carried: event == rules.Days() || event == rules.Event}
	candidates := []Program{rules}
	owner, isProgram := member.ProgramOf(cfg, event)
	if member.ProgramSection.Has(cfg, rules.Key) {
		owner, isProgram = rules.Key, true
	}
	if present, _ := member.GetProgram(cfg, owner); isProgram {
		candidates = append(candidates, present.Program)
	}
	history, _, err := events.SeriesOf(cfg, event).Extent(ctx, e.space, events.Kept(cfg, event, e.clock.Today()))
	days := civil.Day(estimatedDays)
	if length := rules.To - rules.From + 1; rules.From != 0 && rules.To != 0 && length < days && event != rules.Days() {
		days, history.End = length, max(min(history.End, e.clock.Today()-1), history.Start)
	}
	result.From, result.To = max(history.Start, history.End-days+1), history.End
	if !result.Carried {
		history.Start = result.From
	}
	costs := make([]Cost, len(candidates))
	for i := 0; i < len(costs) && err == nil; i++ {
		costs[i], err = e.cost(ctx, cfg, candidates[i], events.SeriesOf(cfg, event), history, result.From)
	}
	if result.New = costs[0]; len(costs) > 1 {
		result.Present = &costs[1]
	}
	return result, err
}

// cost walks through the days of history, and adds up what those from a day on give.
func (e *engine) cost(ctx context.Context, cfg *config.Config, rules Program, name series.Name, history civil.Run, from civil.Day) (Cost, error) {
	var mu sync.Mutex
	sum := Cost{Prizes: map[string]int{}}
	p := &program{engine: e, setup: setup{StoredProgram: member.StoredProgram{Program: rules}, cfg: cfg}}
	err := e.space.Report(ctx, func(ctx context.Context, sh *keyspace.Shard) (err error) {
		var eligible bitset.Set
		if rules.Audience != "" {
			if eligible, err = p.eligible(ctx, sh); err != nil {
				return err
			}
		}
		cost, walkers := Cost{Prizes: map[string]int{}}, []walker{}
		err = e.rules.Days.EachDay(ctx, sh, name, history, func(day civil.Day, users bitset.Set) {
			if rules.Audience != "" {
				users = bitset.And(users, eligible)
			}
			for offset := range users.All() {
				walkers = append(walkers, make([]walker, max(offset+1-len(walkers), 0))...)
				isFirst := walkers[offset].last < from
				if r := walkers[offset].checkIn(day, &rules); day >= from {
					cost.count(r, isFirst)
				}
			}
		})
		mu.Lock()
		defer mu.Unlock()
		sum.add(cost)
		return err
	})
	return sum, err
}

func (c *Cost) count(r reward, isNewUser bool) {
	if c.Checkins, c.Points, c.Freezes = c.Checkins+1, c.Points+r.Points, c.Freezes+r.Freezes; isNewUser {
		c.Users++
	}
	for _, prize := range r.Prizes {
		c.Prizes[prize]++
	}
}

// walker is one user on the way through their history.
type walker struct {
	last                civil.Day
	run, total, freezes int
}

func (w *walker) checkIn(day civil.Day, rules *Program) reward {
	if w.freezes -= int(day - w.last - 1); w.freezes < 0 {
		w.run, w.freezes = 0, 0
	}
	w.last, w.run, w.total = day, w.run+1, w.total+1
	r := step{true, w.run, w.run, []int{w.run - 1}, w.total}.reward(*rules)
	r.Freezes = min(r.Freezes, rules.MaxFreezes-w.freezes)
	w.freezes += r.Freezes
	return r
}
