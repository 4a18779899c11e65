// Package bench measures Punchcard beside the usual ways of doing the same, in one run on one Redis.
// It fails if their answers differ, and never because of a figure.
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/localredis"
)

// fullSize is the number of users for which the targets are stated. Every part scales from it.
const fullSize = 10_000_000

// lab is one part's Redis and clock.
type lab struct {
	users int
	url   string
	redis *redis.Client
	out   io.Writer
	ahead atomic.Int64 // how far the clock has been moved
}

// Run runs the named parts, or all of them, and prints a line for each figure.
func Run(ctx context.Context, out io.Writer, users int, only []string) error {
	names := []string{"memory", "checkins", "import", "flags", "reports"}
	parts := []func(*lab, context.Context) error{(*lab).memory, (*lab).checkins, (*lab).importing, (*lab).flags, (*lab).reports}
	for _, name := range only {
		if !slices.Contains(names, name) {
			return fmt.Errorf("--only takes some of %v, not %q", names, name)
		}
	}
	if users < 10_000 {
		return errors.New("--users must be 10000 or more")
	}
	fmt.Fprintf(out, "%d users, %d cores. Times are medians. The targets are for %d users.\n", users, runtime.NumCPU(), fullSize)
	fmt.Fprintf(out, rowFormat, "work", "Punchcard", "baseline", "ratio", "target")
	for i, name := range names {
		if len(only) == 0 || slices.Contains(only, name) {
			if err := runPart(ctx, &lab{users: users, out: out}, parts[i]); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

func runPart(ctx context.Context, l *lab, part func(*lab, context.Context) error) error {
	server, err := localredis.Real()
	if err != nil {
		return err
	}
	if err = l.dial(server.URL); err == nil {
		err = errors.Join(part(l, ctx), l.redis.Close())
	}
	return errors.Join(err, server.Close())
}

func (l *lab) dial(url string) error {
	options, err := redis.ParseURL(url)
	if err == nil {
		options.PoolSize, options.ReadTimeout = callers, time.Minute
		l.url, l.redis = url, redis.NewClient(options)
	}
	return err
}

const rowFormat = "%-52s %12s %12s %8s  %s\n"

// row prints a figure beside its baseline. The ratio is the one that the target is stated in.
func (l *lab) row(work, ours, theirs string, ratio float64, target string) {
	shown := ""
	if ratio > 0 {
		shown = fmt.Sprintf("%.2f×", ratio)
	}
	fmt.Fprintf(l.out, rowFormat, work, ours, theirs, shown, target)
}

func ms(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

func perSecond(n int, d time.Duration) string { return fmt.Sprintf("%.0f/s", float64(n)/d.Seconds()) }

func over(a, b time.Duration) float64 { return float64(a) / float64(b) }

// The clock stands at noon on a day late in a month, so that every run is alike.
func (l *lab) now() time.Time {
	return time.Date(2025, 12, 28, 12, 0, 0, 0, time.UTC).Add(time.Duration(l.ahead.Load()))
}

func (l *lab) setDay(daysFromToday int) {
	l.ahead.Store(int64(time.Duration(daysFromToday) * 24 * time.Hour))
}

func (l *lab) options(prefix string) bitstore.Options {
	return bitstore.Options{URL: l.url, Prefix: prefix, Now: l.now, Timeout: time.Minute, AdminToken: adminToken}
}

const adminToken = "a key for the benchmark alone"

// with runs use on a store, which is opened anew and so has nothing cached.
func with(ctx context.Context, o bitstore.Options, use func(*bitstore.Store) error) error {
	store, err := bitstore.Open(ctx, o)
	if err != nil {
		return err
	}
	return errors.Join(use(store), store.Close())
}

func userID(n int) string { return strconv.Itoa(10_000_000 + n) }

// chance is a fixed number from 0 to 999 for a user and a day.
func chance(user, day int) int {
	x := uint64(user)<<20 + uint64(day) + 0x9e3779b97f4a7c15 // splitmix64
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return int((x ^ x>>31) >> 32 * 1000 >> 32)
}

// load imports what add gives for each user.
func load(ctx context.Context, store *bitstore.Store, users int, add func(user int, did func(event string, daysAgo int))) (err error) {
	history, today := store.NewImport(), store.Today()
	for user := range users {
		id := userID(user)
		add(user, func(event string, daysAgo int) {
			err = cmp.Or(err, history.Add(id, event, today-bitstore.Day(daysAgo)))
		})
	}
	if err == nil {
		_, err = history.Commit(ctx, nil)
	}
	return err
}

// race times the contenders in turn, some rounds each, and returns their medians.
func race(rounds int, contenders ...func(round int) error) ([]time.Duration, error) {
	times := make([][]time.Duration, len(contenders))
	for round := range rounds {
		for i, run := range contenders {
			if round == 0 || times[i][0] > 5*time.Millisecond {
				runtime.GC() // so that nobody pays for another's garbage
			}
			began := time.Now()
			if err := run(round); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(began))
		}
	}
	medians := make([]time.Duration, len(contenders))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][rounds/2]
	}
	return medians, nil
}

const callers = 64

// concurrently makes the calls numbered from one up to another, from 64 callers.
func concurrently(from, to int, call func(n int) error) error {
	var group errgroup.Group
	for caller := range callers {
		group.Go(func() (err error) {
			for n := from + caller; n < to && err == nil; n += callers {
				err = call(n)
			}
			return err
		})
	}
	return group.Wait()
}

func agree[T comparable](what string, ours, theirs T) error {
	if ours != theirs {
		return fmt.Errorf("%s differs: %.200v against %.200v", what, ours, theirs)
	}
	return nil
}

var memoryField = regexp.MustCompile(`(?m)^(used_memory|mem_clients_normal|lazyfree_pending_objects):(\d+)`)

// usedMemory returns what Redis holds apart from its clients' buffers, once it has freed what was deleted.
func (l *lab) usedMemory(ctx context.Context) (float64, error) {
	for {
		time.Sleep(200 * time.Millisecond) // its figures for clients are refreshed ten times a second
		info, err := l.redis.Info(ctx, "memory").Result()
		fields := map[string]float64{}
		for _, m := range memoryField.FindAllStringSubmatch(info, -1) {
			fields[m[1]], _ = strconv.ParseFloat(m[2], 64)
		}
		if err != nil || fields["lazyfree_pending_objects"] == 0 {
			return fields["used_memory"] - fields["mem_clients_normal"], err
		}
	}
}

// steps runs each until one fails.
func steps(all ...func() error) error {
	for _, step := range all {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
