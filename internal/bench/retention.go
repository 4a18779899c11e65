package bench

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

func (l *lab) lastMonth(event string, kind rule.CohortKind) report.RetentionQuery {
	today := civil.DayOf(l.now())
	return report.RetentionQuery{Query: report.Query{Event: event, From: today - tableDays + 1, To: today}, Cohort: kind}
}

// table returns the cells of the cohorts that have users.
func table(ctx context.Context, store *bitstore.Store, q report.RetentionQuery) (cells [][]int, err error) {
	report, err := store.Reports.Retention(ctx, q)
	for _, cohort := range report.Cohorts {
		if cohort.Size > 0 {
			cells = append(cells, cohort.Retained)
		}
	}
	return cells, err
}

// warmTable is a contender that puts a table in cells, from a store that stays open.
func warmTable(ctx context.Context, store *bitstore.Store, q report.RetentionQuery, cells *[][]int) func(int) error {
	return func(int) (err error) {
		*cells, err = table(ctx, store, q)
		return err
	}
}

// coldTable is [warmTable] with a store that is opened anew in each round.
func coldTable(ctx context.Context, o bitstore.Options, q report.RetentionQuery, cells *[][]int) func(int) error {
	return func(round int) error {
		return with(ctx, o, func(fresh *bitstore.Store) error { return warmTable(ctx, fresh, q, cells)(round) })
	}
}

// retentionRace is one report, and its targets with a warm and a cold cache.
type retentionRace struct {
	work       string
	query      report.RetentionQuery
	warm, cold string
}

func (l *lab) smallRetention(ctx context.Context) error {
	users, o := min(l.users, smallSize), l.options("smallest")
	err := with(ctx, o, func(store *bitstore.Store) error {
		const openDays = 2 // as in a live store, where they are read anew each time
		var recent []activity.Event
		err := load(ctx, store, users, func(user int, did func(string, int)) {
			for daysAgo := range tableDays {
				if active := chance(user, daysAgo) < perMille[activity.ActiveEvent]; active && daysAgo < openDays {
					recent = append(recent, activity.Event{User: userID(user), Time: l.now().AddDate(0, 0, -daysAgo)})
				} else if active {
					did(activity.ActiveEvent, daysAgo)
				}
			}
		})
		if err != nil {
			return err
		}
		return track(ctx, store, recent)
	})
	if err != nil {
		return err
	}
	return l.raceRetention(ctx, o, users, retentionRace{
		work:  fmt.Sprintf("30 × 30 retention of %d users", users),
		query: l.lastMonth(activity.ActiveEvent, rule.Recurring),
		warm:  "≥ 1× at 200000",
	})
}

func (l *lab) retention(ctx context.Context, o bitstore.Options) error {
	for _, r := range []retentionRace{
		{work: "30 × 30 retention, 25% active", query: l.lastMonth(activity.ActiveEvent, rule.Recurring), warm: "≥ 10×", cold: "≥ 2×"},
		{work: "30 × 30 retention, 3% active", query: l.lastMonth("rare", rule.Recurring), warm: "≥ 4×"},
		{work: "The Retention page's default view"},
	} {
		if err := l.raceRetention(ctx, o, l.users, r); err != nil {
			return err
		}
	}
	return nil
}

func (l *lab) raceRetention(ctx context.Context, o bitstore.Options, users int, r retentionRace) error {
	cohorts, err := l.usualDays(ctx, users, r.query)
	if err != nil {
		return err
	}
	return with(ctx, o, func(kept *bitstore.Store) error {
		var warm, cold, theirs [][]int
		usual := func(int) (err error) {
			theirs, err = l.usualTable(ctx, cohorts)
			return err
		}
		times, err := race(2*rounds+1, warmTable(ctx, kept, r.query, &warm), coldTable(ctx, o, r.query, &cold), usual)
		if err != nil {
			return err
		}
		l.row(r.work, ms(times[0]), ms(times[2]), ratio(times[2], times[0]), r.warm)
		l.row(r.work+", cold cache", ms(times[1]), ms(times[2]), ratio(times[2], times[1]), r.cold)
		if err := agree("the warm table", fmt.Sprint(warm), fmt.Sprint(theirs)); err != nil {
			return err
		}
		return agree("the cold table", fmt.Sprint(cold), fmt.Sprint(theirs))
	})
}

// usualCohort is the key of a cohort's users, and its day.
type usualCohort struct {
	key     string
	daysAgo int
}

func usualDay(daysAgo int) string { return fmt.Sprint("dau:", daysAgo) }

// usualDays stores a key a day, and returns the cohorts that have users. First-time ones cost the baseline nothing.
func (l *lab) usualDays(ctx context.Context, users int, q report.RetentionQuery) (cohorts []usualCohort, err error) {
	seen, reach := make([]byte, (users+7)/8), perMille[cmp.Or(q.Event, activity.ActiveEvent)]
	for daysAgo := tableDays - 1; daysAgo >= 0; daysAgo-- {
		day, newcomers := make([]byte, len(seen)), make([]byte, len(seen))
		for user := range users {
			if chance(user, daysAgo) < reach {
				day[user/8] |= 0x80 >> (user % 8)
			}
		}
		for i := range day {
			newcomers[i] = day[i] &^ seen[i]
			seen[i] |= day[i]
		}
		cohort := usualCohort{key: fmt.Sprint("new:", daysAgo), daysAgo: daysAgo}
		if err := l.redis.MSet(ctx, usualDay(daysAgo), day, cohort.key, newcomers).Err(); err != nil {
			return nil, err
		}
		if q.Cohort == rule.Recurring {
			cohorts = append(cohorts, usualCohort{key: usualDay(daysAgo), daysAgo: daysAgo})
		} else if slices.Max(newcomers) > 0 {
			cohorts = append(cohorts, cohort)
		}
	}
	return cohorts, nil
}

func (l *lab) usualTable(ctx context.Context, cohorts []usualCohort) ([][]int, error) {
	counts := make([][]*redis.IntCmd, len(cohorts))
	_, err := l.redis.Pipelined(ctx, func(p redis.Pipeliner) error {
		for i, cohort := range cohorts {
			counts[i] = append(counts[i], p.BitCount(ctx, cohort.key, nil))
			for daysAgo := cohort.daysAgo - 1; daysAgo >= 0; daysAgo-- {
				p.BitOpAnd(ctx, "both", cohort.key, usualDay(daysAgo))
				counts[i] = append(counts[i], p.BitCount(ctx, "both", nil))
			}
		}
		return nil
	})
	cells := make([][]int, len(cohorts))
	for i, row := range counts {
		for _, count := range row {
			cells[i] = append(cells[i], int(count.Val()))
		}
	}
	return cells, err
}
