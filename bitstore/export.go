package bitstore

import (
	"cmp"
	"context"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

// Export names what to export. Without From or To, that end of the range is open.
type Export struct {
	Event    string
	From, To Day
}

// Export checks e, and returns what visits every user and day of it, in no particular order.
func (a *Activity) Export(ctx context.Context, e Export) (rows func(visit func(user string, day Day) error) error, err error) {
	span := Run{cmp.Or(e.From, allDays.Start), cmp.Or(e.To, allDays.End)}
	c, err := a.s.freshConfig(ctx)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(a.s.checkExists(ctx), c.checkEvent("event", e.Event), checkOrder(span.Start, span.End)); err != nil {
		return nil, err
	}
	return func(visit func(string, Day) error) error {
		for _, sh := range a.s.shards {
			if err := sh.export(ctx, eventSeries(e.Event), span, visit); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func (sh *shard) export(ctx context.Context, s series, span Run, visit func(string, Day) error) error {
	everyone, err := sh.union(ctx, s, span)
	if err != nil {
		return err
	}
	names := make([]string, len(everyone)*64)
	if err := sh.eachName(ctx, slices.Collect(everyone.All()), func(offset int, id string) { names[offset] = id }); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err = sh.eachDay(ctx, s, span, func(day Day, users bitset.Set) {
		for offset := range bitset.And(users, everyone).All() {
			if names[offset] == "" {
				continue
			}
			if err := visit(names[offset], day); err != nil {
				stop(err)
				return
			}
		}
	})
	return cmp.Or(context.Cause(ctx), err)
}
