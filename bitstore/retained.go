package bitstore

import (
	"cmp"
	"context"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

// Return says what it takes to have been retained, as a retention report counts it.
type Return struct {
	Event  string     `json:"event"`
	Period Period     `json:"period" enum:"day,week,month"`
	After  int        `json:"after" doc:"How many periods after the cohort's."`
	Cohort CohortKind `json:"cohort,omitempty" enum:"first,recurring" doc:"first by default."`
	Mode   ReturnMode `json:"mode,omitempty" enum:"on,on-or-after" doc:"on by default."`
}

// MeanUsers selects the retained behind the mean of period n, which must have one. Someone who is in several
// recurring cohorts counts in the mean for each, and is selected once.
func (r RetentionReport) MeanUsers(n int) Rule {
	lastComplete := min(r.To, r.Period.Add(r.today, -n)-1)
	return r.within(Rule{Op: OpRetained, Name: r.Event, From: r.From, To: lastComplete, Return: &Return{r.ReturnEvent, r.Period, n, r.Cohort, r.Mode}})
}

func (c *compiler) retained(r Rule) (selector, error) {
	if r.Return == nil {
		return nil, invalid("return", "a rule on the retained needs return")
	}
	today := DayOf(c.now)
	span, err := r.span(today)
	q, badQuery := RetentionQuery{ReturnEvent: r.Return.Event, Periods: &r.Return.After, Cohort: r.Return.Cohort, Mode: r.Return.Mode}.checked()
	cohorts := gridOver(r.Return.Period, span.Start, span.End)
	returns := grid{cohorts.period, cohorts.at(*q.Periods).Start, cohorts.n}
	err = cmp.Or(err, badQuery, r.Return.Period.check(), cohorts.check(),
		c.config.checkEvent("name", r.Name), c.config.checkEvent("return", q.ReturnEvent),
		c.config.checkKept("from", r.Name, cohorts.start, today), c.config.checkKept("from", q.ReturnEvent, returns.start, today))
	return func(ctx context.Context, sh *shard) (users bitset.Set, err error) {
		started, err := cohorts.gather(ctx, eventSeries(r.Name), sh.starters(q.Cohort))
		if err != nil {
			return nil, err
		}
		returned, err := sh.returned(ctx, q, returns, today)
		for i := range returned {
			users.Merge(bitset.And(started[i], returned[i]))
		}
		return users, err
	}, err
}
