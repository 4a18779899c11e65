package bench

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/internal/localredis"
)

const rounds = 5

func (l *lab) checkins(ctx context.Context) error {
	return steps(
		func() error { return l.longStreaks(ctx) },
		func() error { return l.moveToTCP(ctx) },
		func() error { return l.overTCP(ctx) },
		func() error { return l.withZonesAndFreezes(ctx) },
		func() error { return l.withAReplica(ctx) },
		func() error { return l.overHTTP(ctx) },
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
	receipt, err := store.Checkins.CheckIn(ctx, checkin.Checkin{User: userID(user)})
	return cmp.Or(err, agree("the receipt", receipt, checkin.Receipt{Date: receipt.Date, First: true, Streak: streak, Points: 10}))
}

func (l *lab) overTCP(ctx context.Context) error {
	return with(ctx, l.options("speed"), func(store *bitstore.Store) error {
		return l.throughput(ctx, store, "Check-ins by the library, 64 callers, TCP", min(l.users/250, 4000),
			func(n int) error { return checkIn(ctx, store, n, 7) },
			func(n int) error {
				streak, err := l.usualCheckIn(ctx, userID(n))
				return cmp.Or(err, agree("the streak", 7, streak))
			})
	})
}

// overHTTP uses a Redis like that of "punchcard serve", which answers a write only once it is on disk.
func (l *lab) overHTTP(ctx context.Context) (err error) {
	folder, err := os.MkdirTemp("", "punchcard-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	private, err := localredis.Private(folder, localredis.Options{}, slog.Default())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, private.Close()) }()
	if err := cmp.Or(l.redis.Close(), l.dial(private.URL)); err != nil {
		return err
	}
	return with(ctx, l.options("speed"), func(store *bitstore.Store) error {
		key, err := store.APIKeys.Create(ctx, access.APIKey{Name: "app", Scopes: []access.Scope{access.ScopeCheckins}})
		if err != nil {
			return err
		}
		ours, theirs := serve(store), httptest.NewServer(l.usualCheckInServer())
		defer ours.Close()
		defer theirs.Close()
		client := newClient()
		post := func(url string) func(int) error {
			return func(n int) error {
				answer, err := fetch(ctx, client, http.MethodPost, url+"/api/v1/users/"+userID(n)+"/checkins", key, "")
				return cmp.Or(err, agree("having a streak of 7", strings.Contains(answer, `"streak":7`), true))
			}
		}
		return l.throughput(ctx, store, "Check-ins over HTTP, each on disk, 64 callers", min(l.users/250, 2000), post(ours.URL), post(theirs.URL))
	})
}

// throughput checks users in for their seventh day in a row, both ways.
func (l *lab) throughput(ctx context.Context, store *bitstore.Store, work string, each int, ours, theirs func(user int) error) error {
	const rounds = 25 // many short ones, so that a busy machine slows both sides alike
	if err := l.sixDays(ctx, store, rounds*each); err != nil {
		return err
	}
	times, err := race(rounds,
		func(r int) error { return concurrently(r*each, (r+1)*each, ours) },
		func(r int) error { return concurrently(r*each, (r+1)*each, theirs) })
	if err == nil {
		l.row(work, perSecond(each, times[0]), perSecond(each, times[1]), over(times[1], times[0]), "≥ 1×")
	}
	return err
}

// sixDays gives users a streak that ends yesterday, both ways. Its last day is a real check-in.
func (l *lab) sixDays(ctx context.Context, store *bitstore.Store, users int) error {
	l.setDay(-1)
	defer l.setDay(0)
	err := load(ctx, store, users, func(_ int, did func(string, int)) {
		for daysAgo := 1; daysAgo <= 5; daysAgo++ {
			did(activity.CheckinEvent, daysAgo)
		}
	})
	return cmp.Or(err, concurrently(0, users, func(n int) error {
		err := l.redis.HSet(ctx, "stats:"+userID(n), "last", int(store.Today()-1), "streak", 5).Err()
		streak, failed := l.usualCheckIn(ctx, userID(n))
		return cmp.Or(err, failed, agree("the streak", 6, streak), checkIn(ctx, store, n, 6))
	}))
}

// longStreaks keeps both kinds of user in one store, and checks them in one at a time.
func (l *lab) longStreaks(ctx context.Context) error {
	const each = 500
	return with(ctx, l.options("streaks"), func(store *bitstore.Store) error {
		lengths := []int{1000, 1}
		err := load(ctx, store, 2*rounds*each, func(user int, did func(string, int)) {
			for daysAgo := 1; daysAgo <= lengths[user%2]; daysAgo++ {
				did(activity.CheckinEvent, daysAgo)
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
