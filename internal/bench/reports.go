package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

func (l *lab) reports(ctx context.Context) error {
	large, small := l.options("large"), l.options("small")
	return steps(
		func() error { return fill(ctx, large, l.users) },
		func() error { return fill(ctx, small, l.users/10) },
		func() error { return l.smallRetention(ctx) },
		func() error { return l.retention(ctx, large) },
		func() error { return l.pages(ctx, large, small) },
		func() error { return l.underLoad(ctx, large) },
		func() error { return l.serverMemory(ctx, large) },
		func() error { return l.history(ctx, large) },
	)
}

// history times first-time cohorts before and after 335 older days are added. Those belong to some of the
// first cohort, so that the other cohorts, and the work of counting them, stay the same.
func (l *lab) history(ctx context.Context, o bitstore.Options) error {
	var cells [2][][]int
	var times [2][]time.Duration
	measure := func(i int) (err error) {
		times[i], err = race(2*rounds+1, func(int) error {
			return with(ctx, o, func(store *bitstore.Store) (err error) {
				cells[i], err = table(ctx, store, l.lastMonth("rare", rule.FirstTime))
				return err
			})
		})
		return err
	}
	older := func(store *bitstore.Store) error {
		return load(ctx, store, l.users, func(user int, did func(string, int)) {
			for daysAgo := tableDays + user%5; daysAgo < 365 && chance(user, tableDays-1) < 3; daysAgo += 5 {
				did("rare", daysAgo)
			}
		})
	}
	if err := steps(func() error { return measure(0) }, func() error { return with(ctx, o, older) }, func() error { return measure(1) }); err != nil {
		return err
	}
	l.row("First-time cohorts, cold: 365 days of history, and 30", ms(times[1][0]), ms(times[0][0]), over(times[1][0], times[0][0]), "≤ 1.5×")
	return agree("the later cohorts", fmt.Sprint(cells[1][1:]), fmt.Sprint(cells[0][1:]))
}
