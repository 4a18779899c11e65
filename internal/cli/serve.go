package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/handlers"
	"github.com/punchcard-app/punchcard/internal/quietlog"
	"github.com/punchcard-app/punchcard/internal/spool"
	"github.com/punchcard-app/punchcard/web"
)

type listenFlag struct {
	Listen string `help:"The address to listen on." default:"127.0.0.1:8080" placeholder:"HOST:PORT"`
}

// listen comes before anything slow, so that a port that is taken fails at once.
func (f listenFlag) listen() (listener net.Listener, origin string, err error) {
	listener, err = net.Listen("tcp", f.Listen)
	if err != nil {
		return nil, "", fmt.Errorf("%w; choose another address with --listen", err)
	}
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return listener, "http://" + address.String(), nil
}

// adminToken is no flag, as other users of the machine can read a command line.
func adminToken() string { return os.Getenv("PUNCHCARD_ADMIN_TOKEN") }

type serveCommand struct {
	listenFlag
	storeFlags
	signOnFlags
	CacheMB int `name:"cache-mb" help:"The most memory for the bitmaps that reports keep, in MiB." default:"192"`

	SpoolMB int64 `name:"spool-mb" help:"The most disk for writes that wait out an outage, in MiB; 0 for no spool." default:"256"`

	TrustedProxy []netip.Prefix `help:"The addresses of reverse proxies whose X-Forwarded-For is believed." placeholder:"CIDR"`
	LogFormat    string         `help:"text or json." enum:"text,json" default:"text"`
	NewStore     bool           `help:"If Redis has lost the store that --data has served, begin again with an empty one."`

	MovedFrom string `help:"Take over the spool of the store's earlier Redis address: the ID in its files, spool-ID-…." placeholder:"ID"`

	BackupDir string `help:"The folder for daily backups (default: backups in --data with the private Redis, else none)." placeholder:"DIR"`

	BackupKeep uint16 `help:"How many daily backups to keep; 0 to take none." default:"7"`
}

// workingMB is what a server aims to use beside its cache.
const workingMB = 256

func (c *serveCommand) logHandler() slog.Handler {
	if c.LogFormat == "json" {
		return slog.NewJSONHandler(os.Stderr, nil)
	}
	return slog.NewTextHandler(os.Stderr, nil)
}

func (c *serveCommand) Run(ctx context.Context) (err error) {
	log := quietlog.New(c.logHandler(), time.Minute)
	slog.SetDefault(slog.New(log))
	defer log.Flush()
	if os.Getenv("GOMEMLIMIT") == "" { // or the collector would let the heap grow to twice the cache
		debug.SetMemoryLimit(int64(c.CacheMB+workingMB) << 20)
	}
	listener, origin, err := c.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	config := web.Config{Config: handlers.Config{SetupToken: rand.Text()}, TrustedProxies: c.TrustedProxy}
	if err := c.apply(&config.Config); err != nil {
		return err
	}
	started := answerWhileStarting(ctx, listener)
	defer started()
	if c.SpoolMB > 0 {
		config.Spool, err = spool.Open(c.Data, c.address(), c.SpoolMB<<20)
		if err != nil {
			return err
		}
		defer config.Spool.Close()
	}
	if config.Spool != nil && c.MovedFrom != "" {
		if err := config.Spool.TakeOver(c.MovedFrom); err != nil {
			return err
		}
	}
	memory := spool.MemoryIn(c.Data, c.address())
	o := bitstore.Options{AdminToken: adminToken(), CacheBytes: max(c.CacheMB<<20, 1), Remember: memory.Remember, NewStore: c.NewStore}
	o.Remembered, err = memory.Remembered()
	if err != nil && config.Spool != nil {
		return err
	}
	if c.NewStore {
		slog.Warn("--new-store is given, so an empty Redis is taken for a new store; leave it out from the next start on")
	}
	return c.connect(o, func(o bitstore.Options) error {
		// Only an address that is new to the folder is refused, so that stores which share it can start in any order.
		if config.Spool != nil && o.Remembered == nil {
			if err := config.Spool.CheckLeft(func() ([]byte, error) { return memoryOfStore(ctx, o) }); err != nil {
				return err
			}
		}
		return withOpen(ctx, o, func(store *bitstore.Store) error {
			config.Store = store
			started()
			greet(ctx, config, origin)
			journal := c.journalJob(store)
			defer journal.runLast(ctx)
			return serve(ctx, listener, config, append(c.diskJobs(store, o), journal)...)
		})
	})
}

// memoryOfStore returns what a server would remember of a store. It makes no store, and changes none.
func memoryOfStore(ctx context.Context, o bitstore.Options) (memory []byte, err error) {
	o.ReadOnly = true
	o.Remember = func(m []byte) { memory = m }
	err = withOpen(ctx, o, func(*bitstore.Store) error { return nil })
	return memory, err
}

// address names the store, without what may change while it stays the same, such as a password.
func (f storeFlags) address() string {
	u, err := url.Parse(f.Redis)
	if err != nil {
		return f.Prefix
	}
	return fmt.Sprintln(f.Prefix, u.Host, u.Path, u.Query().Get("db"), u.Query().Get("master_name"))
}

func greet(ctx context.Context, config web.Config, origin string) {
	store := config.Store
	health, _ := store.Maintenance.Health(ctx) // an outage is reported below
	for _, warning := range health.Warnings {
		slog.Warn(warning)
	}
	if err := store.Ping(ctx); err != nil {
		slog.Error("the store is not ready; check-ins and events go to the spool", "error", err)
	}
	accounts, err := store.Accounts.List(ctx)
	fmt.Printf("Punchcard is serving %s, and counts days in %s.\n", origin, store.Location())
	if err == nil && len(accounts) == 0 {
		fmt.Printf("Create the admin with this link, which works once:\n\n  %s/setup?token=%s\n\n",
			cmp.Or(config.PublicURL, origin), config.SetupToken)
	}
}

// serve answers requests and does the background work until ctx ends.
func serve(ctx context.Context, listener net.Listener, config web.Config, otherJobs ...job) error {
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()
	background.Go(func() { config.Store.Maintenance.RunJobs(ctx) })
	background.Go(func() {
		// After a failure, the first report fills the cache itself.
		_ = fault.Catch(func() error { return config.Store.Reports.Warm(ctx) })
	})
	for _, j := range append(jobs(config), otherJobs...) {
		background.Go(func() { j.repeat(ctx) })
	}
	return web.Serve(ctx, listener, web.New(config))
}
