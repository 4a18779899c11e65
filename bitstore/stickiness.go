package bitstore

import "context"

// StickinessReport counts users by the number of days of a range on which they did an event.
type StickinessReport struct {
	Query
	Buckets []Bucket `json:"buckets" doc:"From 1 day up to the most that anyone has."`
}

// Bucket is the users who did the event on exactly so many days.
type Bucket struct {
	Days  int `json:"days"`
	Users int `json:"users"`
}

// Users selects those who did the event on exactly so many days.
func (r StickinessReport) Users(days int) Rule {
	return r.within(Rule{Op: OpDid, Name: r.Event, From: r.From, To: r.To, Min: days, Max: days})
}

// Stickiness counts days, whatever the query's period; that only widens the range.
func (r *Reports) Stickiness(ctx context.Context, q Query) (StickinessReport, error) {
	p, err := r.plan(ctx, q, r.lastMonth(0))
	if err != nil {
		return StickinessReport{}, err
	}
	sums, err := r.s.sumShards(ctx, p.span().Days()+1, func(ctx context.Context, sh *shard, buckets []int) error {
		days, err := p.users(ctx, sh, gridOver(Daily, p.From, p.To), sh.eachDay)
		var counts dayCounts
		for _, users := range days {
			counts.add(users)
		}
		for _, n := range counts {
			buckets[n]++
		}
		return err
	})
	if err != nil {
		return StickinessReport{}, err
	}
	for len(sums) > 1 && sums[len(sums)-1] == 0 {
		sums = sums[:len(sums)-1]
	}
	report := StickinessReport{Query: p.Query, Buckets: []Bucket{}}
	for days := 1; days < len(sums); days++ {
		report.Buckets = append(report.Buckets, Bucket{days, sums[days]})
	}
	return report, nil
}
