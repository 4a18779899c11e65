package report

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

const maxPeriods = 1100

// grid divides a range into periods.
type grid struct {
	period civil.Period
	start  civil.Day
	n      int
}

func gridOver(period civil.Period, from, to civil.Day) grid {
	return grid{period: period, start: period.Start(from), n: civil.Between(period, from, to) + 1}
}

func (g grid) at(i int) civil.Run {
	return civil.Span(g.period.Add(g.start, i), g.period.Add(g.start, i+1)-1)
}

func (g grid) span() civil.Run { return civil.Span(g.start, g.at(g.n-1).End) }

func (g grid) index(d civil.Day) int { return civil.Between(g.period, g.start, d) }

func (g grid) check() error {
	if span := g.span(); g.n > maxPeriods || span.Days() > valid.MaxRangeDays {
		return fault.Input("from", "range_too_long",
			"%s to %s is too long a range: the limit is %d %ss and 20 years", span.Start, span.End, maxPeriods, g.period)
	}
	return nil
}

// gather returns a shard's users of each period. The sets may be shared: do not modify them.
func (g grid) gather(ctx context.Context, sh *keyspace.Shard, name series.Name, each series.Visitor) ([]bitset.Set, error) {
	sets := make([]bitset.Set, g.n)
	return sets, each(ctx, sh, name, g.span(), func(day civil.Day, users bitset.Set) {
		if g.period == civil.Daily {
			sets[day-g.start] = users
		} else {
			sets[g.index(day)].Merge(users)
		}
	})
}
