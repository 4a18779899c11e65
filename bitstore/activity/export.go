package activity

import (
	"cmp"
	"context"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// Export names what to export. Without From or To, that end of the range is open.
type Export struct {
	Event    string
	From, To civil.Day
}

// Export checks e, and returns what visits every user and day of it, in no particular order.
func (a *Activity) Export(ctx context.Context, e Export) (rows func(visit func(user string, day civil.Day) error) error, err error) {
	span := civil.Span(cmp.Or(e.From, civil.AllDays.Start), cmp.Or(e.To, civil.AllDays.End))
	c, err := a.catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.catalog.CheckExists(ctx); err != nil {
		return nil, err
	}
	if err := events.CheckExists(c, "event", e.Event); err != nil {
		return nil, err
	}
	if err := valid.Order(span.Start, span.End); err != nil {
		return nil, err
	}
	return func(visit func(string, civil.Day) error) error {
		for _, sh := range a.space.Shards {
			if err := a.exportShard(ctx, sh, events.SeriesOf(c, e.Event), span, visit); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

func (a *Activity) exportShard(
	ctx context.Context, sh *keyspace.Shard, s series.Name, span civil.Run, visit func(string, civil.Day) error,
) error {
	everyone, err := a.selector.Days.Union(ctx, sh, s, span)
	if err != nil {
		return err
	}
	names := make([]string, len(everyone)*64)
	if err := directory.EachName(ctx, sh, slices.Collect(everyone.All()), func(offset int, id string) { names[offset] = id }); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err = a.selector.Days.EachDay(ctx, sh, s, span, func(day civil.Day, users bitset.Set) {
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
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}
