package bitstore

import (
	"cmp"
	"context"
	"math"
)

// Month is a user's figures for one month.
type Month struct {
	User    string  `json:"user"`
	Days    []Day   `json:"days" doc:"The days done, made-up and granted ones included."`
	Count   int     `json:"count"`
	Longest int     `json:"longest" doc:"The longest run within the month."`
	Rate    float64 `json:"rate" doc:"The days done over the days of the month so far."`
	MadeUp  []Day   `json:"made_up" doc:"Those of the days that were made up or granted."`
	Streak  int     `json:"streak" doc:"The user's current streak, whatever the month."`
	Expired bool    `json:"expired,omitempty" doc:"Some or all of the month is past the history limit, and is not counted."`
}

const maxMonths = 1000

// monthAround returns the month that holds day, or this month for no day.
func (c *Checkins) monthAround(day Day) Run {
	day = cmp.Or(day, c.s.Today())
	return Run{Monthly.Start(day), Monthly.End(day)}
}

func (m member) month(span Run, days []Day, today, floor Day) Month {
	month := Month{
		User: m.id, Days: append([]Day{}, days...), Count: len(days), Longest: longestOf(runsOf(days)),
		MadeUp: []Day{}, Streak: m.record.streak(today), Expired: span.Start < floor,
	}
	if elapsed := min(today, span.End) - max(span.Start, floor) + 1; elapsed > 0 {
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
func (c *Checkins) Months(ctx context.Context, users []string, day Day) ([]Month, error) {
	err := checkRange("users", "the number of users", len(users), 0, maxMonths)
	for _, user := range users {
		err = cmp.Or(err, checkUser(user))
	}
	if err != nil {
		return nil, err
	}
	cfg, err := c.s.recentConfig(ctx)
	if err != nil {
		return nil, err
	}
	span, today := c.monthAround(day), c.s.Today()
	floor := cfg.floor(CheckinEvent, today)
	groups, found := c.s.byShard(users), make([][]Month, len(c.s.shards))
	err = c.s.eachShard(ctx, func(ctx context.Context, sh *shard) error {
		members, err := sh.lookup(ctx, groups[sh.number])
		if err != nil {
			return err
		}
		days, err := sh.daysOf(ctx, checkinSeries, Run{max(span.Start, floor), span.End}, members)
		for _, m := range members {
			found[sh.number] = append(found[sh.number], m.month(span, days[m.offset], today, floor))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return inOrderOf(c.s, users, found), nil
}
