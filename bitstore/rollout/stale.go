package rollout

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
)

// Staleness says why a flag can probably be removed.
type Staleness struct {
	Flag string `json:"flag"`
	Why  string `json:"why" enum:"everyone,not_evaluated"`
}

// Stale lists the flags that have been the same for everyone at 100%, or have not been evaluated, for 30 days.
func (f *Flags) Stale(ctx context.Context) ([]Staleness, error) {
	c, err := f.catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	stale := []Staleness{}
	for flag := range liveFlags(c) {
		if why, err := f.whyStale(ctx, flag); err != nil {
			return nil, err
		} else if why != "" {
			stale = append(stale, Staleness{flag.Key, why})
		}
	}
	return stale, nil
}

func (f *Flags) whyStale(ctx context.Context, flag *Flag) (why string, err error) {
	const days = 30
	since := f.clock.Today() - days
	isOld := func(revision int) bool {
		earlier := *flag
		if revision < flag.Revision && civil.DayOf(flag.ChangedAt) > since && err == nil {
			earlier, err = f.Revision(ctx, flag.Key, revision)
		}
		return err == nil && civil.DayOf(earlier.ChangedAt) <= since
	}
	if len(flag.Targeting) == 0 && flag.decideForAnyone(&userState{}).On && isOld(flag.Phase) {
		return "everyone", nil
	}
	if !isOld(1) {
		return "", err
	}
	served, _, err := series.AnyOf(series.Exposure(flag.Key, 0, true), series.Exposure(flag.Key, 0, false)).Extent(ctx, f.space, civil.Span(since+1, since+days))
	if served.End == 0 {
		return "not_evaluated", err
	}
	return "", err
}
