package bitstore

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

// TrailingReport counts, for each day, the users of that day and of the 7 and 30 days that end on it.
type TrailingReport struct {
	Query
	Points []TrailingPoint `json:"points"`
}

// TrailingPoint is one day.
type TrailingPoint struct {
	Date   Day     `json:"date"`
	Users  int     `json:"users"`
	Last7  int     `json:"last_7_days"`
	Last30 int     `json:"last_30_days"`
	Ratio  float64 `json:"dau_mau" doc:"users over last_30_days, or 0."`
}

// Users selects those who did the event within the given number of days that end on day.
func (r TrailingReport) Users(day Day, days int) Rule {
	return r.within(Did(r.Event, day-Day(days-1), day))
}

// Trailing reports by day, whatever the query's period.
func (r *Reports) Trailing(ctx context.Context, q Query) (TrailingReport, error) {
	const lead = 29
	q.Period = Daily
	p, err := r.plan(ctx, q, r.lastMonth(lead))
	if err != nil {
		return TrailingReport{}, err
	}
	sums, err := r.s.sumShards(ctx, p.n*3, func(ctx context.Context, sh *shard, counts []int) error {
		days, err := p.users(ctx, sh, grid{Daily, p.start - lead, p.n + lead}, sh.eachDay)
		if err != nil {
			return err
		}
		four := widen(widen(days, 1), 2)
		for column, windows := range [][]bitset.Set{days, widen(four, 3), widen(widen(widen(four, 4), 8), 14)} {
			for i, users := range windows[lead:] {
				counts[i*3+column] = users.Count()
			}
		}
		return nil
	})
	if err != nil {
		return TrailingReport{}, err
	}
	report := TrailingReport{Query: p.Query, Points: make([]TrailingPoint, p.n)}
	for i := range report.Points {
		users, last7, last30 := sums[i*3], sums[i*3+1], sums[i*3+2]
		report.Points[i] = TrailingPoint{p.start + Day(i), users, last7, last30, float64(users) / float64(max(last30, 1))}
	}
	return report, nil
}

// widen lengthens each window by joining it with the one that ends some days earlier.
// Doubling like this reaches 30 days in five unions.
func widen(windows []bitset.Set, days int) []bitset.Set {
	wider := make([]bitset.Set, len(windows))
	for i := range windows {
		wider[i] = bitset.Or(windows[i], windows[max(i-days, 0)])
	}
	return wider
}
