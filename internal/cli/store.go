package cli

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/internal/localredis"
	"github.com/punchcard-app/punchcard/internal/spool"
)

// storeFlags say which store a command works on.
type storeFlags struct {
	Redis string `help:"A redis, rediss, unix, redis+cluster or redis+sentinel URL (default: a private Redis in --data)." placeholder:"URL"`

	RedisCA string `name:"redis-ca" help:"A PEM file of the CAs that sign Redis's certificate (default: the system's)." placeholder:"FILE"`

	Data string `help:"The folder for the private Redis and the outage spool." default:"./punchcard-data" placeholder:"DIR"`

	RedisMaxMB *uint32 `name:"redis-max-mb" help:"MiB for the private Redis; 0 for no limit (default: 3/4 of all memory)." placeholder:"N"`

	Timezone string `help:"The zone that days are counted in (default: the store's own, or UTC for a new store)." placeholder:"ZONE"`

	Prefix string `help:"The start of every key, so that stores can share a Redis." default:"pc"`
	Shards int    `help:"The number of shards of a new store (default: 64)." placeholder:"N"`
}

// patient is the timeout of commands that have no request waiting on them.
const patient = 30 * time.Second

// connect fills in the options that the flags decide, and runs use while the Redis is there.
func (f storeFlags) connect(o bitstore.Options, use func(bitstore.Options) error) (err error) {
	o.URL = f.Redis
	o.Prefix = f.Prefix
	o.TimeZone = f.Timezone
	o.Shards = f.Shards
	o.RootCAs, err = f.authorities()
	if err != nil {
		return err
	}
	if o.URL != "" {
		return use(o)
	}
	options := localredis.Options{MaxBytes: f.redisMaxBytes(), WhileLoading: o.Remember != nil && o.Remembered != nil}
	private, err := localredis.Private(f.Data, options, slog.Default())
	if err != nil {
		return err
	}
	o.URL = private.URL
	return errors.Join(use(o), private.Close())
}

func (f storeFlags) redisMaxBytes() uint64 {
	if f.RedisMaxMB != nil {
		return uint64(*f.RedisMaxMB) << 20
	}
	machine, _ := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)() // 0 if it is not known
	return machine / 4 * 3
}

func withOpen(ctx context.Context, o bitstore.Options, use func(*bitstore.Store) error) error {
	store, err := bitstore.Open(ctx, o)
	if err != nil {
		return err
	}
	return errors.Join(use(store), store.Close())
}

// withStore runs use on the store, on behalf of whoever is at the command line. A command that only reads never upgrades it.
func (f storeFlags) withStore(ctx context.Context, readOnly bool, use func(context.Context, *bitstore.Store) error) error {
	o := bitstore.Options{Timeout: patient, CreateOnImport: true, ReadOnly: readOnly}
	if !readOnly { // so that an import makes no new store in place of one that was lost
		o.Remembered, _ = spool.MemoryIn(f.Data, f.address()).Remembered() // the folder may be another user's
	}
	return f.connect(o, func(o bitstore.Options) error {
		return withOpen(ctx, o, func(store *bitstore.Store) error {
			if err := store.Ping(ctx); err != nil && o.Remembered != nil {
				return err
			}
			return use(access.WithActor(ctx, commandLine), store)
		})
	})
}

const reading, writing = true, false

// commandLine is who the audit log names for a command.
const commandLine = "command line"

func (f storeFlags) authorities() (*x509.CertPool, error) {
	if f.RedisCA == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(f.RedisCA)
	if roots := x509.NewCertPool(); roots.AppendCertsFromPEM(pem) {
		return roots, nil
	}
	return nil, errors.Join(fmt.Errorf("--redis-ca %s holds no certificate", f.RedisCA), err)
}
