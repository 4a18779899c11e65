// Package redistest gives tests stores on a Redis that the test binary starts itself.
//
// PUNCHCARD_TEST_ENGINE picks it: by default a real Redis if one is installed and else the stand-in;
// "miniredis" always the stand-in; "cluster" a Redis Cluster of three masters.
package redistest

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/crypto/bcrypt"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/localredis"
)

var (
	shared   *localredis.Server
	prefixes atomic.Int64
	engine   = os.Getenv("PUNCHCARD_TEST_ENGINE")
)

var startShared = sync.OnceValue(func() (err error) {
	switch {
	case engine == "miniredis":
		shared, err = localredis.StandIn()
	case engine == "cluster":
		shared, err = sharedCluster()
	case engine != "":
		err = fmt.Errorf("PUNCHCARD_TEST_ENGINE=%s names no engine", engine)
	case os.Getenv("CI") != "":
		shared, err = localredis.Real()
	default:
		shared, err = localredis.Throwaway()
	}
	return err
})

// Many tests wait for a timer or another process, so one for each core would leave the cores idle.
const testsPerCore = 2

// Main runs a package's tests and then stops their Redis. Call it from TestMain.
func Main(m *testing.M) {
	bitstore.SetDriverLogger(slog.New(slog.DiscardHandler))
	_ = flag.Set("test.parallel", strconv.Itoa(testsPerCore*runtime.GOMAXPROCS(0))) // the command line is read later, and wins
	m.Run()
	if shared != nil {
		_ = shared.Close()
	}
}

// Options returns those of a new, empty store.
func Options() bitstore.Options {
	if err := startShared(); err != nil {
		panic(err)
	}
	return bitstore.Options{
		URL:          shared.URL,
		Prefix:       fmt.Sprint("t", prefixes.Add(1)),
		Shards:       4,
		Timeout:      time.Minute,
		PasswordCost: bcrypt.MinCost,
	}
}

// T is the part of a test that this package needs; property tests have it too.
type T interface {
	Helper()
	Fatal(args ...any)
	Cleanup(func())
}

// Open opens a store until the test ends.
func Open(t T, o bitstore.Options) *bitstore.Store {
	t.Helper()
	store, err := bitstore.Open(context.Background(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

// Client returns a plain client of the Redis at url, to look behind the store's back.
func Client(t T, url string) redis.UniversalClient {
	t.Helper()
	var client redis.UniversalClient
	if address, isCluster := strings.CutPrefix(url, "redis+cluster://"); isCluster {
		client = redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{address}})
	} else if options, err := redis.ParseURL(url); err == nil {
		client = redis.NewClient(options)
	} else {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// Keys lists the keys of a store.
func Keys(t T, o bitstore.Options) (keys []string) {
	t.Helper()
	var mu sync.Mutex
	list := func(ctx context.Context, node *redis.Client) error {
		found, err := node.Keys(ctx, o.Prefix+":*").Result()
		mu.Lock()
		defer mu.Unlock()
		keys = append(keys, found...)
		return err
	}
	var err error
	switch client := Client(t, o.URL).(type) {
	case *redis.ClusterClient:
		err = client.ForEachMaster(context.Background(), list)
	case *redis.Client:
		err = list(context.Background(), client)
	}
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

// Need skips a test that lacks something, or fails it when CI is set.
func Need(t testing.TB, what string, missing error) {
	t.Helper()
	if missing == nil {
		return
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("this test needs %s: %v", what, missing)
	}
	t.Skipf("this test needs %s: %v", what, missing)
}

// Slow skips a test that takes half a second or more, when -short is given.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("this test is slow, and -short is given")
	}
}

// NeedReal skips a test that the stand-in cannot run.
func NeedReal(t testing.TB) {
	t.Helper()
	if engine == "miniredis" {
		t.Skip("this test needs a real Redis, and PUNCHCARD_TEST_ENGINE asks for the stand-in")
	}
	_, err := localredis.Program()
	Need(t, "redis-server", err)
}

// NeedOwn skips a test that starts a Redis of its own, unless the engine is the default. It would only run the same again.
func NeedOwn(t testing.TB) {
	t.Helper()
	if engine != "" {
		t.Skip("this test starts its own Redis, so it runs only without PUNCHCARD_TEST_ENGINE")
	}
	NeedReal(t)
}

// Some returns items, and ends the test if there are none. A loop over them can then not pass by checking nothing.
func Some[Item any](t T, items []Item) []Item {
	t.Helper()
	if len(items) == 0 {
		t.Fatal("there is nothing to check")
	}
	return items
}

// Copy returns the options of a new store that has a copy of every key of another.
func Copy(t T, from bitstore.Options) bitstore.Options {
	t.Helper()
	ctx, to := context.Background(), Options()
	pipeline := Client(t, from.URL).Pipeline()
	for _, key := range Some(t, Keys(t, from)) {
		pipeline.Copy(ctx, key, to.Prefix+strings.TrimPrefix(key, from.Prefix), 0, false)
	}
	if _, err := pipeline.Exec(ctx); err != nil {
		t.Fatal(err)
	}
	return to
}

// Clock is a clock that moves only when told.
type Clock struct{ now atomic.Pointer[time.Time] }

// NewClock returns a clock that shows an RFC 3339 time.
func NewClock(text string) *Clock {
	c := &Clock{}
	c.Set(text)
	return c
}

// Now returns the time.
func (c *Clock) Now() time.Time { return *c.now.Load() }

// Set moves the clock to an RFC 3339 time.
func (c *Clock) Set(text string) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	c.now.Store(&t)
}

// Advance moves the clock on.
func (c *Clock) Advance(d time.Duration) { c.now.Store(new(c.Now().Add(d))) }
