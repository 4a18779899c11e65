package bitstore

import (
	"cmp"
	"context"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

// Reports counts users. Every figure is exact, and a report stops when its context is cancelled.
type Reports struct{ s *Store }

// Query says what a report covers. Each report returns it with the defaults filled in.
type Query struct {
	Event  string `json:"event"`  // [ActiveEvent] by default
	Period Period `json:"period"` // [Daily] by default
	// From and To are inclusive and widen to whole periods; periods that have not begun are left out.
	// By default the range ends where the event's data does.
	From Day `json:"from"`
	To   Day `json:"to"`
	// Filter, when set, counts only the users whom it selects.
	Filter *Rule `json:"filter,omitempty"`
}

const (
	maxPeriods   = 1100
	maxRangeDays = 7400 // twenty years
)

// grid divides a range into periods.
type grid struct {
	period Period
	start  Day
	n      int
}

func gridOver(period Period, from, to Day) grid {
	return grid{period, period.Start(from), period.between(from, to) + 1}
}

func (g grid) at(i int) Run    { return Run{g.period.Add(g.start, i), g.period.Add(g.start, i+1) - 1} }
func (g grid) span() Run       { return Run{g.start, g.at(g.n - 1).End} }
func (g grid) index(d Day) int { return g.period.between(g.start, d) }

func (g grid) check() error {
	if span := g.span(); g.n > maxPeriods || span.Days() > maxRangeDays {
		return invalid("from", "%s to %s is too long a range: the limit is %d %ss and 20 years", span.Start, span.End, maxPeriods, g.period)
	}
	return nil
}

// plan is a checked query.
type plan struct {
	Query
	grid
	config *config
	series series
	today  Day
	filter selector // nil for everyone
}

// opening says what a query without a range opens on.
type opening struct {
	data func(ctx context.Context, event string) (Run, error) // zeros if there is none
	days int                                                  // how many, by day
	lead int                                                  // how many periods before the range the report reads
}

func (r *Reports) lastMonth(lead int) opening { return opening{r.daysWithData, 30, lead} }

func (r *Reports) daysWithData(ctx context.Context, event string) (Run, error) {
	summary, err := r.s.Activity.Summary(ctx, event)
	return Run{summary.FirstDay, summary.LastDay}, err
}

func (r *Reports) plan(ctx context.Context, q Query, open opening) (*plan, error) {
	q.Event, q.Period = cmp.Or(q.Event, ActiveEvent), cmp.Or(q.Period, Daily)
	if err := q.Period.check(); err != nil {
		return nil, err
	}
	c, err := r.s.freshConfig(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.checkEvent("event", q.Event); err != nil {
		return nil, err
	}
	p := &plan{config: c, series: eventSeries(q.Event), today: r.s.Today()}
	if q.Filter != nil {
		if p.filter, err = c.compile(*q.Filter, r.s.Now(), queryLimits); err != nil {
			return nil, err
		}
	}
	if q.From == 0 || q.To == 0 {
		found, err := open.data(ctx, q.Event)
		if err != nil {
			return nil, err
		}
		from, to := q.defaultRange(found, open.days, p.today)
		if floor := c.floor(q.Event, p.today); floor > 0 && q.From == 0 { // open on whole periods that are kept
			from = max(from, min(q.Period.Add(floor-1, 1+open.lead), p.today))
			to = cmp.Or(q.To, max(from, to))
		}
		q.From, q.To = from, to
	}
	if err := cmp.Or(checkOrder(q.From, q.To), checkHappened("from", q.From, p.today)); err != nil {
		return nil, err
	}
	p.grid = gridOver(q.Period, q.From, min(q.To, p.today))
	if err := p.check(); err != nil {
		return nil, err
	}
	q.From, q.To = p.span().Start, p.span().End
	p.Query = q
	return p, c.checkKept("from", q.Event, p.at(-open.lead).Start, p.today)
}

func (q Query) defaultRange(data Run, days int, today Day) (from, to Day) {
	from, to = q.From, q.To
	if to == 0 {
		to = max(cmp.Or(data.End, today), from)
	}
	if from == 0 {
		periods := map[Period]int{Daily: days, Weekly: 26, Monthly: 24}[q.Period]
		from = max(q.Period.Add(min(to, today), 1-periods), 1)
		if data.Start <= to && q.Period != Daily {
			from = max(from, data.Start)
		}
	}
	return from, to
}

// within narrows rules to the query's filter.
func (q Query) within(rules ...Rule) Rule {
	if q.Filter != nil {
		rules = append(rules, *q.Filter)
	}
	return AllOf(rules...)
}

// Users selects those who did the query's event in the period that holds day.
func (q Query) Users(day Day) Rule {
	return q.within(Did(q.Event, q.Period.Start(day), q.Period.End(day)))
}

// Everyone selects those who did the query's event anywhere in its range. Its defaults must be filled in.
func (q Query) Everyone() Rule { return q.within(Did(q.Event, q.From, q.To)) }

// Before returns the query for as many periods just before these. Its defaults must be filled in.
func (q Query) Before() Query {
	q.From, q.To = q.Period.Add(q.From, -q.Period.between(q.From, q.To)-1), q.Period.Start(q.From)-1
	return q
}

// users returns a shard's users in each period of g who pass the plan's filter.
func (p *plan) users(ctx context.Context, sh *shard, g grid, each dayVisitor) ([]bitset.Set, error) {
	sets, err := g.gather(ctx, p.series, each)
	if err != nil || p.filter == nil {
		return sets, err
	}
	allowed, err := p.filter(ctx, sh)
	for i := range sets {
		sets[i] = bitset.And(sets[i], allowed)
	}
	return sets, err
}

// dayVisitor is [shard.eachDay] or [shard.eachNewcomers].
type dayVisitor func(context.Context, series, Run, func(Day, bitset.Set)) error

// gather returns the users of each period. The sets may be shared: do not modify them.
func (g grid) gather(ctx context.Context, s series, each dayVisitor) ([]bitset.Set, error) {
	sets := make([]bitset.Set, g.n)
	return sets, each(ctx, s, g.span(), func(day Day, users bitset.Set) {
		if g.period == Daily {
			sets[day-g.start] = users
		} else {
			sets[g.index(day)].Merge(users)
		}
	})
}
