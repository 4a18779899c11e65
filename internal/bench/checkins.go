package bench

import (
	"cmp"
	"context"
	"crypto/rand"
	"net"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore"
)

const rounds = 5

func (l *lab) checkins(ctx context.Context) error {
	return steps(
		func() error { return l.throughput(ctx, "a Unix socket") },
		func() error { return l.longStreaks(ctx) },
		func() error { return l.moveToTCP(ctx) },
		func() error { return l.throughput(ctx, "TCP") },
	)
}

// moveToTCP empties the lab's Redis and reaches it through loopback, as a round trip then costs more.
func (l *lab) moveToTCP(ctx context.Context) error {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	password, port := rand.Text(), strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	_, err = l.redis.Pipelined(ctx, func(p redis.Pipeliner) error {
		p.FlushAll(ctx)
		p.ConfigSet(ctx, "requirepass", password)
		p.ConfigSet(ctx, "bind", "127.0.0.1")
		p.ConfigSet(ctx, "port", port)
		return free.Close()
	})
	return cmp.Or(err, l.redis.Close(), l.dial("redis://:"+password+"@127.0.0.1:"+port))
}

func checkIn(ctx context.Context, store *bitstore.Store, user, streak int) error {
	receipt, err := store.Checkins.CheckIn(ctx, bitstore.Checkin{User: userID(user)})
	return cmp.Or(err, agree("the receipt", receipt, bitstore.Receipt{Date: receipt.Date, First: true, Streak: streak, Points: 10}))
}

func (l *lab) throughput(ctx context.Context, transport string) error {
	const rounds = 25 // many short ones, so that a busy machine slows both sides alike
	each := min(l.users/250, 4000)
	return with(ctx, l.options("speed"), func(store *bitstore.Store) error {
		if err := l.sixDays(ctx, store, rounds*each); err != nil {
			return err
		}
		times, err := race(rounds,
			func(r int) error {
				return concurrently(r*each, (r+1)*each, func(n int) error { return checkIn(ctx, store, n, 7) })
			},
			func(r int) error {
				return concurrently(r*each, (r+1)*each, func(n int) error { return l.usualCheckIn(ctx, userID(n)) })
			})
		if err == nil {
			l.row("Check-ins, 64 callers, over "+transport, perSecond(each, times[0]), perSecond(each, times[1]), over(times[1], times[0]), "≥ 4×")
		}
		return err
	})
}

// sixDays gives users a streak that ends yesterday, both ways. Its last day is a real check-in.
func (l *lab) sixDays(ctx context.Context, store *bitstore.Store, users int) error {
	l.setDay(-1)
	defer l.setDay(0)
	err := load(ctx, store, users, func(_ int, did func(string, int)) {
		for daysAgo := 1; daysAgo <= 5; daysAgo++ {
			did(bitstore.CheckinEvent, daysAgo)
		}
	})
	return cmp.Or(err, concurrently(0, users, func(n int) error {
		_, err := l.redis.Pipelined(ctx, func(p redis.Pipeliner) error {
			p.BitField(ctx, monthKey(userID(n), l.now()), "SET", "u6", l.now().Day()-6, 63)
			p.HSet(ctx, "stats:"+userID(n), "total", 6)
			p.ZAdd(ctx, "board", redis.Z{Score: 6, Member: userID(n)})
			return nil
		})
		return cmp.Or(err, checkIn(ctx, store, n, 6))
	}))
}

func monthKey(user string, t time.Time) string { return "sign:" + user + ":" + t.Format("200601") }

func (l *lab) usualCheckIn(ctx context.Context, user string) error {
	day := l.now()
	key := monthKey(user, day)
	err := cmp.Or(l.redis.SetBit(ctx, key, int64(day.Day()-1), 1).Err(), l.redis.Expire(ctx, key, 400*24*time.Hour).Err(),
		l.redis.HIncrBy(ctx, "stats:"+user, "total", 1).Err())
	streak := 0
	for bit := int64(1); bit == 1 && err == nil; streak++ {
		day = day.AddDate(0, 0, -1)
		bit, err = l.redis.GetBit(ctx, monthKey(user, day), int64(day.Day()-1)).Result()
	}
	return cmp.Or(err, l.redis.ZAdd(ctx, "board", redis.Z{Score: float64(streak), Member: user}).Err(), agree("the streak", 7, streak))
}

// longStreaks keeps both kinds of user in one store, and checks them in one at a time.
func (l *lab) longStreaks(ctx context.Context) error {
	const each = 500
	return with(ctx, l.options("streaks"), func(store *bitstore.Store) error {
		lengths := []int{1000, 1}
		err := load(ctx, store, 2*rounds*each, func(user int, did func(string, int)) {
			for daysAgo := 1; daysAgo <= lengths[user%2]; daysAgo++ {
				did(bitstore.CheckinEvent, daysAgo)
			}
		})
		if err != nil {
			return err
		}
		kind := func(k int) func(int) error {
			return func(n int) error { return checkIn(ctx, store, 2*n+k, lengths[k]+1) }
		}
		times, err := race(rounds*each, kind(0), kind(1))
		if err == nil {
			l.row("A check-in on a 1,000-day streak, and on 1 day", times[0].Round(time.Microsecond).String(), times[1].Round(time.Microsecond).String(), over(times[0], times[1]), "≤ 1.2×")
		}
		return err
	})
}
