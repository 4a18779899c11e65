package bitstore

import (
	"context"
	"maps"
	"slices"
)

// shortestSilence is longer than a holiday, or a month in which a small store happens to see nobody.
const shortestSilence = 60

// Silences returns the times of 60 days or more in which no user was active, oldest first. They lie between
// the first day that has data and today. An import of old history leaves one.
func (a *Activity) Silences(ctx context.Context) ([]Run, error) {
	c, err := a.s.recentConfig(ctx)
	if err != nil {
		return nil, err
	}
	today := a.s.Today()
	counts, err := a.s.dailyCounts(ctx, activeSeries, Run{max(1, c.floor(ActiveEvent, today)), today})
	days := append(slices.Sorted(maps.Keys(counts)), today+1)
	var silences []Run
	for i, next := range days[1:] {
		if gap := (Run{days[i] + 1, next - 1}); gap.Days() >= shortestSilence {
			silences = append(silences, gap)
		}
	}
	return silences, err
}
