package activity

import (
	"cmp"
	"context"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// EventDays is the days on which a user did an event.
type EventDays struct {
	Name string      `json:"name"`
	Days []civil.Day `json:"days"`
}

// OfUser returns what a user did in the month of a day, or with 0 in this month. It has only events that they did, by name.
func (a *Activity) OfUser(ctx context.Context, user string, month civil.Day) ([]EventDays, error) {
	if err := valid.User(user); err != nil {
		return nil, err
	}
	c, err := a.catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	sh, today := a.space.ShardOf(user), a.clock.Today()
	offset, err := directory.Offset(ctx, sh, user)
	if err != nil || offset == directory.NoOffset {
		return []EventDays{}, err
	}
	month = cmp.Or(month, today)
	done := []EventDays{}
	for _, name := range events.Section.Names(c) {
		span := civil.Span(max(civil.Monthly.Start(month), events.Floor(c, name, today)), civil.Monthly.End(month))
		if span.Start > span.End {
			continue
		}
		days, err := series.Event(name).DaysOf(ctx, sh, span, []int{offset})
		if err != nil {
			return nil, err
		}
		if len(days[offset]) > 0 {
			done = append(done, EventDays{name, days[offset]})
		}
	}
	return done, nil
}
