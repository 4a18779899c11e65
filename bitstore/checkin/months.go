package checkin

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// Month is a user's figures for one month.
type Month struct {
	User    string      `json:"user"`
	Days    []civil.Day `json:"days" doc:"The days done, made-up and granted ones included."`
	Count   int         `json:"count"`
	Longest int         `json:"longest" doc:"The longest run within the month."`
	Rate    float64     `json:"rate" doc:"The days done over the days of the month so far."`
	MadeUp  []civil.Day `json:"made_up" doc:"Those of the days that were made up or granted."`
	Streak  int         `json:"streak" doc:"The user's current streak, whatever the month."`
	Expired bool        `json:"expired,omitempty" doc:"Some or all of the month is past the history limit, and is not counted."`
}

const maxMonths = 1000

// monthAround returns the month that holds day, or the member's present one for no day.
func (m mbr) monthAround(day civil.Day, now time.Time) civil.Run {
	day = cmp.Or(day, m.clock.At(now))
	return civil.Span(civil.Monthly.Start(day), civil.Monthly.End(day))
}

func (p *program) month(m mbr, span civil.Run, days []civil.Day, now time.Time) Month {
	today, floor := m.clock.At(now), p.floor(now)
	month := Month{
		User: m.id, Days: append([]civil.Day{}, days...), Count: len(days), Longest: civil.Longest(civil.RunsOf(days)),
		MadeUp: []civil.Day{}, Streak: m.record.Streak(member.MomentOf(now)), Expired: span.Start < floor,
	}
	if elapsed := min(today, span.End, cmp.Or(p.To, today)) - max(span.Start, floor, p.From) + 1; elapsed > 0 {
		month.Rate = math.Min(1, float64(len(days))/float64(elapsed))
	}
	for _, day := range days {
		if kind := m.lastChange(day); kind == MadeUp || kind == Granted {
			month.MadeUp = append(month.MadeUp, day)
		}
	}
	return month
}

// Months returns the figures of up to 1,000 users, in their order, for the month that holds day, or for this
// month if day is 0. Users who were never seen have no days.
func (c *Checkins) Months(ctx context.Context, users []string, day civil.Day) ([]Month, error) {
	if err := cmp.Or(valid.Range("users", "the number of users", len(users), 0, maxMonths), valid.Users(users)); err != nil {
		return nil, err
	}
	p, err := c.e.program(ctx, c.key)
	if err != nil {
		return nil, err
	}
	now := p.clock.Now()
	span := mbr{clock: p.daysIn(nil)}.monthAround(day, now)
	return keyspace.ForUsers(ctx, p.space, users, func(ctx context.Context, sh *keyspace.Shard, users []string) (months []Month, err error) {
		members, err := p.lookup(ctx, sh, users)
		if err != nil {
			return nil, err
		}
		days, err := daysOf(ctx, sh, p.series, civil.Span(max(span.Start, p.floor(now)), span.End), members...)
		for _, m := range members {
			months = append(months, p.month(m, span, days[m.offset], now))
		}
		return months, err
	})
}
