package bench

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
)

func (l *lab) memory(ctx context.Context) error {
	return steps(
		func() error { return l.yearOfOneEvent(ctx) },
		func() error { return l.wholeStore(ctx) },
		func() error { return l.scattered(ctx) },
		func() error { return l.participants(ctx) },
	)
}

// tenth returns a tenth of the users, and options whose shards are as full as a million users make 64.
func (l *lab) tenth(prefix string) (int, bitstore.Options) {
	o := l.options(prefix)
	o.Shards = min(max(64*l.users/fullSize, 1), 64)
	return l.users / 10, o
}

// yearOfOneEvent has a quarter of the users do it each day, while they grow by a tenth.
func (l *lab) yearOfOneEvent(ctx context.Context) error {
	users, o := l.tenth("year")
	return with(ctx, o, func(store *bitstore.Store) error {
		var held, left float64
		err := steps(
			func() error {
				return load(ctx, store, users, func(user int, did func(string, int)) {
					for daysAgo := range min(365, (users-user)*3650/users+1) {
						if chance(user, daysAgo) < perMille[activity.ActiveEvent] {
							did("event", daysAgo)
						}
					}
				})
			},
			func() (err error) { held, err = l.usedMemory(ctx); return },
			func() error { return store.Activity.Delete(ctx, "event") },
			func() (err error) { left, err = l.usedMemory(ctx); return },
		)
		if bytes := (held - left) / float64(users); err == nil {
			l.row("A year of one common event, bytes a user", fmt.Sprintf("%.1f", bytes), "45.6", bytes/45.625, "≤ 51.8 bytes")
		}
		return err
	})
}

func (l *lab) wholeStore(ctx context.Context) error {
	users, o := l.tenth("whole")
	sample := max(users/10, 1000) // the usual layout grows in step with its users
	var empty, ours, both float64
	err := steps(
		func() error { return l.redis.FlushAll(ctx).Err() },
		func() (err error) { empty, err = l.usedMemory(ctx); return },
		func() error {
			return with(ctx, o, func(store *bitstore.Store) error { return yearOfCheckins(ctx, store, users) })
		},
		func() (err error) { ours, err = l.usedMemory(ctx); return },
		func() error { return concurrently(0, sample, func(n int) error { return l.usualYear(ctx, userID(n)) }) },
		func() (err error) { both, err = l.usedMemory(ctx); return },
	)
	if each, usual := (ours-empty)/float64(users), (both-ours)/float64(sample); err == nil {
		l.row("The whole store for a year, bytes a user", fmt.Sprintf("%.0f", each), fmt.Sprintf("%.0f", usual), usual/each, "≤ 215 bytes")
	}
	return err
}

// scattered measures one batch whose events each fall on a day of their own, against a set for each day.
// It reports the larger of the memory before and after packing.
func (l *lab) scattered(ctx context.Context) error {
	users, o := l.tenth("scattered")
	events := make([]activity.Event, 10_000)
	for n := range events {
		events[n] = activity.Event{User: userID(n * users / len(events)), Name: "scattered", Time: time.Date(1970, 1, 2+2*n, 12, 0, 0, 0, time.UTC)}
	}
	// It goes by what Redis says of each key, as connections' buffers vary by more than this batch takes.
	const tableEntryBytes = 16
	var ours []int
	var usual atomic.Int64
	err := with(ctx, o, func(store *bitstore.Store) error {
		measure := func() error {
			usage, err := store.Maintenance.Usage(ctx)
			ours = append(ours, usage.Bytes)
			return err
		}
		return steps(
			func() error {
				return load(ctx, store, users, func(_ int, did func(string, int)) { did(activity.ActiveEvent, 0) })
			},
			measure, func() error { return store.Activity.Track(ctx, events...) },
			measure, func() error { return store.Maintenance.Pack(ctx) },
			measure,
		)
	})
	if err != nil {
		return err
	}
	err = concurrently(0, len(events), func(n int) error {
		key := events[n].Time.Format("day:20060102")
		added, size := l.redis.SAdd(ctx, key, events[n].User), l.redis.MemoryUsage(ctx, key)
		usual.Add(size.Val() + tableEntryBytes)
		return cmp.Or(added.Err(), size.Err())
	})
	if each, theirs := float64(max(ours[1], ours[2])-ours[0])/float64(len(events)), float64(usual.Load())/float64(len(events)); err == nil {
		l.row("Events scattered over 55 years, bytes an event", fmt.Sprintf("%.0f", each), fmt.Sprintf("%.0f", theirs), each/theirs, "≤ 4×")
	}
	return err
}

func yearOfCheckins(ctx context.Context, store *bitstore.Store, users int) error {
	err := load(ctx, store, users, func(user int, did func(string, int)) {
		for daysAgo := 1 + user%4; daysAgo < 365; daysAgo += 4 { // often enough for every day to be a bitmap
			did(activity.CheckinEvent, daysAgo)
		}
	})
	err = cmp.Or(err, concurrently(0, users, func(n int) error {
		_, err := store.Checkins.CheckIn(ctx, checkin.Checkin{User: userID(n)})
		return err
	}))
	for _, board := range []board.Name{board.CurrentStreak, board.LongestStreak, board.DaysThisMonth} {
		size, failed := store.Boards.Size(ctx, board)
		err = cmp.Or(err, failed, agree("the size of a board", size, users))
	}
	return err
}

func (l *lab) usualYear(ctx context.Context, user string) error {
	_, err := l.redis.Pipelined(ctx, func(p redis.Pipeliner) error {
		for month := range 12 {
			key := fmt.Sprintf("sign:%s:2025%02d", user, month+1)
			p.SetBit(ctx, key, 0, 1)
			p.SetBit(ctx, key, 27, 1)
			p.Expire(ctx, key, 400*24*time.Hour)
		}
		p.HSet(ctx, "stats:"+user, "total", 24, "streak", 1, "longest", 7, "points", 240)
		p.ZAdd(ctx, "board", redis.Z{Score: 1, Member: user})
		return nil
	})
	return err
}
