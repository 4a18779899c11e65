package bench

import (
	"context"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore"
)

func (l *lab) reports(ctx context.Context) error {
	large, small := l.options("large"), l.options("small")
	return steps(
		func() error { return fill(ctx, large, l.users) },
		func() error { return fill(ctx, small, l.users/10) },
		func() error { return l.retention(ctx, large, bitstore.ActiveEvent) },
		func() error { return l.retention(ctx, large, "rare") },
		func() error { return l.pages(ctx, large, small) },
		func() error { return l.underLoad(ctx, large) },
		func() error { return l.serverMemory(ctx, large) },
		func() error { return l.history(ctx, large) },
	)
}

// table returns the cells of the last 30 days' retention.
func table(ctx context.Context, store *bitstore.Store, event string, kind bitstore.CohortKind) (cells [][]int, err error) {
	report, err := store.Reports.Retention(ctx, bitstore.RetentionQuery{
		Query: bitstore.Query{Event: event, From: store.Today() - tableDays + 1, To: store.Today()}, Cohort: kind,
	})
	for _, cohort := range report.Cohorts {
		cells = append(cells, cohort.Retained)
	}
	return cells, err
}

func (l *lab) retention(ctx context.Context, o bitstore.Options, event string) error {
	for daysAgo := range tableDays {
		bitmap := make([]byte, (l.users+7)/8)
		for user := range l.users {
			if chance(user, daysAgo) < perMille[event] {
				bitmap[user/8] |= 0x80 >> (user % 8)
			}
		}
		if err := l.redis.Set(ctx, fmt.Sprint("dau:", daysAgo), bitmap, 0).Err(); err != nil {
			return err
		}
	}
	return with(ctx, o, func(warm *bitstore.Store) error {
		var ours, theirs [][]int
		report := func(store *bitstore.Store) (err error) {
			ours, err = table(ctx, store, event, bitstore.Recurring)
			return err
		}
		times, err := race(2*rounds+1, func(int) error { return report(warm) }, func(int) error { return with(ctx, o, report) },
			func(int) (err error) { theirs, err = l.usualTable(ctx); return })
		if err != nil {
			return err
		}
		name := fmt.Sprintf("30 × 30 retention, %d%% active", perMille[event]/10)
		if event == "rare" {
			l.row(name, ms(times[0]), ms(times[2]), over(times[2], times[0]), "≥ 4×")
		} else {
			l.row(name, ms(times[0]), ms(times[2]), over(times[2], times[0]), "≥ 10×")
			l.row(name+", cold cache", ms(times[1]), ms(times[2]), over(times[2], times[1]), "≥ 2×")
		}
		return agree("the table", fmt.Sprint(ours), fmt.Sprint(theirs))
	})
}

func (l *lab) usualTable(ctx context.Context) ([][]int, error) {
	counts := make([][]*redis.IntCmd, tableDays)
	_, err := l.redis.Pipelined(ctx, func(p redis.Pipeliner) error {
		for i := range counts {
			start := fmt.Sprint("dau:", tableDays-1-i)
			counts[i] = append(counts[i], p.BitCount(ctx, start, nil))
			for daysAgo := tableDays - 2 - i; daysAgo >= 0; daysAgo-- {
				p.BitOpAnd(ctx, "both", start, fmt.Sprint("dau:", daysAgo))
				counts[i] = append(counts[i], p.BitCount(ctx, "both", nil))
			}
		}
		return nil
	})
	cells := make([][]int, tableDays)
	for i, row := range counts {
		for _, count := range row {
			cells[i] = append(cells[i], int(count.Val()))
		}
	}
	return cells, err
}

// history times first-time cohorts before and after 335 older days are added. Those belong to some of the
// first cohort, so that the other cohorts, and the work of counting them, stay the same.
func (l *lab) history(ctx context.Context, o bitstore.Options) error {
	var cells [2][][]int
	var times [2][]time.Duration
	measure := func(i int) (err error) {
		times[i], err = race(2*rounds+1, func(int) error {
			return with(ctx, o, func(store *bitstore.Store) (err error) {
				cells[i], err = table(ctx, store, "rare", bitstore.FirstTime)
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
