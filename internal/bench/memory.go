package bench

import (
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
	if err := l.yearOfOneEvent(ctx); err != nil {
		return err
	}
	if err := l.wholeStore(ctx); err != nil {
		return err
	}
	if err := l.scattered(ctx); err != nil {
		return err
	}
	return l.participants(ctx)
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
		err := load(ctx, store, users, func(user int, did func(string, int)) {
			for daysAgo := range min(365, (users-user)*3650/users+1) {
				if chance(user, daysAgo) < perMille[activity.ActiveEvent] {
					did("event", daysAgo)
				}
			}
		})
		if err != nil {
			return err
		}
		held, err := l.usedMemory(ctx)
		if err != nil {
			return err
		}
		if err := store.Activity.Delete(ctx, "event"); err != nil {
			return err
		}
		left, err := l.usedMemory(ctx)
		if err != nil {
			return err
		}
		bytes := (held - left) / float64(users)
		l.row("A year of one common event, bytes a user", fmt.Sprintf("%.1f", bytes), "45.6", bytes/45.625, "≤ 51.8 bytes")
		return nil
	})
}

func (l *lab) wholeStore(ctx context.Context) error {
	users, o := l.tenth("whole")
	sample := max(users/10, 1000) // the usual layout grows in step with its users
	if err := l.redis.FlushAll(ctx).Err(); err != nil {
		return err
	}
	empty, err := l.usedMemory(ctx)
	if err != nil {
		return err
	}
	if err := with(ctx, o, func(store *bitstore.Store) error { return yearOfCheckins(ctx, store, users) }); err != nil {
		return err
	}
	ours, err := l.usedMemory(ctx)
	if err != nil {
		return err
	}
	if err := concurrently(0, sample, func(n int) error { return l.usualYear(ctx, userID(n)) }); err != nil {
		return err
	}
	both, err := l.usedMemory(ctx)
	if err != nil {
		return err
	}
	each := (ours - empty) / float64(users)
	usual := (both - ours) / float64(sample)
	l.row("The whole store for a year, bytes a user", fmt.Sprintf("%.0f", each), fmt.Sprintf("%.0f", usual), usual/each, "≤ 215 bytes")
	return nil
}

// scattered measures one batch whose events each fall on a day of their own, against a set for each day.
// It reports the larger of the memory before and after packing.
func (l *lab) scattered(ctx context.Context) error {
	users, o := l.tenth("scattered")
	events := make([]activity.Event, 10_000)
	for n := range events {
		at := time.Date(1970, 1, 2+2*n, 12, 0, 0, 0, time.UTC)
		events[n] = activity.Event{User: userID(n * users / len(events)), Name: "scattered", Time: at}
	}
	// It goes by what Redis says of each key, as connections' buffers vary by more than this batch takes.
	const tableEntryBytes = 16
	var added int
	var usual atomic.Int64
	err := with(ctx, o, func(store *bitstore.Store) error {
		if err := loadActive(ctx, store, users); err != nil {
			return err
		}
		before, err := store.Maintenance.Usage(ctx)
		if err != nil {
			return err
		}
		if err := store.Activity.Track(ctx, events...); err != nil {
			return err
		}
		tracked, err := store.Maintenance.Usage(ctx)
		if err != nil {
			return err
		}
		if err := store.Maintenance.Pack(ctx); err != nil {
			return err
		}
		packed, err := store.Maintenance.Usage(ctx)
		added = max(tracked.Bytes, packed.Bytes) - before.Bytes
		return err
	})
	if err != nil {
		return err
	}
	err = concurrently(0, len(events), func(n int) error {
		key := events[n].Time.Format("day:20060102")
		if err := l.redis.SAdd(ctx, key, events[n].User).Err(); err != nil {
			return err
		}
		size, err := l.redis.MemoryUsage(ctx, key).Result()
		usual.Add(size + tableEntryBytes)
		return err
	})
	if err != nil {
		return err
	}
	each := float64(added) / float64(len(events))
	theirs := float64(usual.Load()) / float64(len(events))
	l.row("Events scattered over 55 years, bytes an event", fmt.Sprintf("%.0f", each), fmt.Sprintf("%.0f", theirs), each/theirs, "≤ 4×")
	return nil
}

func yearOfCheckins(ctx context.Context, store *bitstore.Store, users int) error {
	err := load(ctx, store, users, func(user int, did func(string, int)) {
		for daysAgo := 1 + user%4; daysAgo < 365; daysAgo += 4 { // often enough for every day to be a bitmap
			did(activity.CheckinEvent, daysAgo)
		}
	})
	if err != nil {
		return err
	}
	err = concurrently(0, users, func(n int) error {
		_, err := store.Checkins.CheckIn(ctx, checkin.Checkin{User: userID(n)})
		return err
	})
	if err != nil {
		return err
	}
	for _, board := range []board.Name{board.CurrentStreak, board.LongestStreak, board.DaysThisMonth} {
		size, err := store.Boards.Size(ctx, board)
		if err != nil {
			return err
		}
		if err := agree("the size of a board", size, users); err != nil {
			return err
		}
	}
	return nil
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
