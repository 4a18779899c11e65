package rollout

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/stats"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// PlanQuery asks how long a rollout needs to show an effect on the next day.
type PlanQuery struct {
	Event    string  // "active" by default
	Percent  float64 // of the users who get the flag
	Effect   float64 // in percentage points
	Variants int     // of equal weight; 1 by default
}

// Forecast assumes that every active user evaluates the flag, and that the coming weeks are like the last.
type Forecast struct {
	Baseline float64 `json:"baseline" doc:"The share of the users of one day who did the event on the next, on the latest complete days."`
	Users    int     `json:"users" doc:"How many are needed in all, to see the effect 8 times in 10."`
	Days     int     `json:"days,omitempty" doc:"Until their results are in. It is absent if the last 60 days had fewer users."`
}

// Forecast says how many days a rollout needs.
func (f *Flags) Forecast(ctx context.Context, q PlanQuery) (found Forecast, err error) {
	const reach = 60
	q.Event = cmp.Or(q.Event, events.Active)
	q.Variants = cmp.Or(q.Variants, 1)
	c, err := f.catalog.Fresh(ctx)
	if err != nil {
		return found, err
	}
	err = valid.All(
		events.CheckExists(c, "event", q.Event),
		valid.Range("variants", "the number of variants", q.Variants, 1, maxVariants),
	)
	if err != nil {
		return found, err
	}
	if !(q.Effect >= 0.01 && q.Effect < 100 && q.Percent >= 0.01 && (q.Percent < 100 || q.Percent == 100 && q.Variants > 1)) {
		return found, fault.Input("effect", "plan_impossible", "the percentage and the effect must each be from 0.01 to under 100")
	}
	complete, err := f.selector.Complete(ctx, c)
	if err != nil {
		return found, err
	}
	pairs, _ := complete.Latest(civil.AllDays, 1)
	latest := pairs.End + 1
	sums, err := f.space.Sum(ctx, reach+2, func(ctx context.Context, sh *keyspace.Shard, counts []int) error {
		var days [reach]bitset.Set
		var seen bitset.Set
		span := civil.Span(latest-reach+1, latest)
		err := f.days.EachDay(ctx, sh, events.ActiveSeries, span, func(day civil.Day, users bitset.Set) { days[latest-day] = users })
		if err != nil {
			return err
		}
		did, err := f.days.Union(ctx, sh, events.SeriesOf(c, q.Event), civil.Span(latest, latest))
		if err != nil {
			return err
		}
		for ago, users := range &days {
			seen.Merge(users)
			counts[ago] = seen.Count()
		}
		counts[reach] = days[1].Count()
		counts[reach+1] = bitset.AndCount(days[1], did)
		return nil
	})
	if err != nil {
		return found, err
	}
	found.Baseline = float64(sums[reach+1]) / float64(max(sums[reach], 1))
	rate := min(max(found.Baseline, q.Effect/100), 1-q.Effect/200) // so that an event which nobody did yet has some variance
	each := q.Percent / 100 / float64(q.Variants)
	control := 1 - q.Percent/100
	comparisons := q.Variants
	if control == 0 { // then it is the first variant
		control = each
		comparisons = q.Variants - 1
	}
	found.Users = sort.Search(math.MaxInt, func(n int) bool {
		with, without := float64(n)*each, float64(n)*control
		reach := stats.Widening(with, without, falseVerdicts/float64(comparisons)) + stats.Quantile(0.2)
		return min(with, without) >= smallestGroup && reach*math.Sqrt(rate*(1-rate)*(1/with+1/without)) <= q.Effect/100
	})
	if days := slices.IndexFunc(sums[:reach], func(users int) bool { return users >= found.Users }); days >= 0 {
		found.Days = days + 2
	}
	return found, nil
}
