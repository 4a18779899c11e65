package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"sync"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers"
	"github.com/punchcard-app/punchcard/web"
)

type listenFlag struct {
	Listen string `help:"The address to listen on." default:"127.0.0.1:8080" placeholder:"HOST:PORT"`
}

// listen comes before anything slow, so that a port that is taken fails at once.
func (f listenFlag) listen() (listener net.Listener, origin string, err error) {
	if listener, err = net.Listen("tcp", f.Listen); err != nil {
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
	CacheMB int `name:"cache-mb" help:"The most memory for the bitmaps that reports keep, in MiB." default:"192"`
}

func (c *serveCommand) Run(ctx context.Context) error {
	listener, origin, err := c.listen()
	if err != nil {
		return err
	}
	defer listener.Close()
	return c.connect(bitstore.Options{AdminToken: adminToken(), CacheBytes: c.CacheMB << 20}, func(o bitstore.Options) error {
		return withOpen(ctx, o, func(store *bitstore.Store) error {
			config := web.Config{Config: handlers.Config{Store: store, SetupToken: rand.Text()}}
			accounts, err := store.Accounts.List(ctx)
			if err != nil {
				return err
			}
			fmt.Printf("Punchcard is serving %s, and counts days in %s.\n", origin, store.Location())
			if len(accounts) == 0 {
				fmt.Printf("Create the admin with this link, which works once:\n\n  %s/setup?token=%s\n\n", origin, config.SetupToken)
			}
			return serve(ctx, listener, config)
		})
	})
}

// serve answers requests and does the background work until ctx ends.
func serve(ctx context.Context, listener net.Listener, config web.Config) error {
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()
	for _, j := range jobs(config.Store) {
		background.Go(func() { j.repeat(ctx) })
	}
	return web.Serve(ctx, listener, web.New(config))
}
