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
		why, err := f.whyStale(ctx, flag)
		if err != nil {
			return nil, err
		}
		if why != "" {
			stale = append(stale, Staleness{Flag: flag.Key, Why: why})
		}
	}
	return stale, nil
}

func (f *Flags) whyStale(ctx context.Context, flag *Flag) (why string, err error) {
	const days = 30
	since := f.clock.Today() - days
	isForEveryone := len(flag.Targeting) == 0 && flag.decideForAnyone(&userState{}).On
	if isForEveryone {
		isOld, err := f.wasSavedBy(ctx, flag, flag.Phase, since)
		if err != nil {
			return "", err
		}
		if isOld {
			return "everyone", nil
		}
	}
	isOld, err := f.wasSavedBy(ctx, flag, 1, since)
	if err != nil || !isOld {
		return "", err
	}
	exposure := series.AnyOf(series.Exposure(flag.Key, 0, true), series.Exposure(flag.Key, 0, false))
	served, _, err := exposure.Extent(ctx, f.space, civil.Span(since+1, since+days))
	if err != nil || served.End != 0 {
		return "", err
	}
	return "not_evaluated", nil
}

// wasSavedBy reports whether a revision was saved on a day or before it.
func (f *Flags) wasSavedBy(ctx context.Context, flag *Flag, revision int, day civil.Day) (bool, error) {
	if civil.DayOf(flag.ChangedAt) <= day {
		return true, nil
	}
	if revision >= flag.Revision {
		return false, nil
	}
	earlier, err := f.Revision(ctx, flag.Key, revision)
	if err != nil {
		return false, err
	}
	return civil.DayOf(earlier.ChangedAt) <= day, nil
}
