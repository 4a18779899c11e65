package catalog

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

var changedScript = scripts.Script("changed")

const (
	// maxAge is how long a process goes on without looking at the config's version and the store's identity.
	maxAge = time.Second
	// A read of the version takes the identity along when that is this old, so that a busy server needs no extra trip.
	identityAge = maxAge / 2
)

// Options say which catalog to keep.
type Options struct {
	// Meta must not be guarded by this catalog.
	Meta     *keyspace.Shard
	Prefix   string
	Identity Identity
	Clock    *civil.Clock
	Sections []config.AnySection
	// ReadOnly leaves a store of an earlier format as it is.
	ReadOnly bool
	// RewriteKeys rewrites what an earlier format has stored in another way. It must not be guarded, and may be run again.
	RewriteKeys func(context.Context) error
	// MayBeNew says that the store did not exist when it was opened.
	MayBeNew bool
	// Remember, when set, is given what [Recall] needs, each time that changes.
	Remember func([]byte)
}

// Catalog is one process's copy of a store's config.
type Catalog struct {
	Options
	configKey     string
	current       atomic.Pointer[config.Config]
	confirmed     atomic.Pointer[time.Time] // when both the version and the identity were last read
	cached        atomic.Pointer[time.Time] // when the version was last asked for
	replicated    atomic.Pointer[string]    // a version that no failover can undo
	renewing      atomic.Bool
	stoppingSince atomic.Pointer[time.Time] // when this process first saw an upgrade at that step

	rewriting  sync.Mutex
	loading    sync.Mutex // one load at a time, so that an older one cannot come last
	remembered map[string]string
}

// New returns a catalog that has loaded nothing yet.
func New(o Options) *Catalog {
	c := &Catalog{Options: o, configKey: configKey.In(o.Meta)}
	c.confirmed.Store(&time.Time{})
	return c
}

// Last returns the config that was loaded last, without asking Redis.
func (c *Catalog) Last() *config.Config { return c.current.Load() }

// Recent saves hot writes a round trip, at the price of a config up to a second old.
// Authenticating a request refreshes it, so over HTTP it is always current.
func (c *Catalog) Recent(ctx context.Context) (*config.Config, error) {
	if time.Since(*c.confirmed.Load()) < maxAge {
		return c.Last(), nil
	}
	return c.Fresh(ctx)
}

// Guard fails as unavailable, within a second, once Redis no longer holds a store that this process may use:
// it has vanished, is being restored, or has a newer format.
func (c *Catalog) Guard(ctx context.Context) error {
	_, err := c.Recent(ctx)
	return err
}

// Fresh returns a config that includes every change acknowledged before the call.
func (c *Catalog) Fresh(ctx context.Context) (*config.Config, error) {
	return c.FreshWith(ctx, func(redis.Pipeliner) {})
}

// FreshWith is [Catalog.Fresh] with some other quick reads in the same round trip.
func (c *Catalog) FreshWith(ctx context.Context, fill func(redis.Pipeliner)) (*config.Config, error) {
	var version, identity *redis.StringCmd
	asked := time.Now()
	err := c.Meta.DB.Share(ctx, func(p redis.Pipeliner) {
		version = p.HGet(ctx, c.configKey, versionField)
		if asked.Sub(*c.confirmed.Load()) > identityAge {
			identity = p.Get(ctx, IdentityKey.In(c.Meta))
		}
		fill(p)
	})
	if err != nil {
		return nil, err
	}
	if identity != nil && identity.Val() != "" {
		id, err := parseIdentity(c.Meta, conn.Bytes(identity))
		if err != nil {
			return nil, c.stop(err)
		}
		if err := c.accept(ctx, id); err != nil {
			return nil, c.stop(err)
		}
	}
	cfg, err := c.at(ctx, version.Val())
	if err != nil {
		return nil, err
	}
	c.cached.Store(&asked)
	if identity != nil {
		c.confirmed.Store(&asked)
	}
	return cfg, nil
}

// stop makes the store unavailable, so that writes go to the spool. Every call looks again.
func (c *Catalog) stop(cause error) error {
	c.confirmed.Store(&time.Time{})
	c.cached.Store(nil)
	if fault.CodeOf(cause) == fault.Unavailable {
		return cause
	}
	return fmt.Errorf("%w: %s", conn.ErrUnavailable, cause.Error())
}

// at returns the config of a version that was just read, or a later one.
func (c *Catalog) at(ctx context.Context, version string) (*config.Config, error) {
	if cfg := c.Last(); cfg != nil && cfg.Version == version {
		return cfg, nil
	}
	c.loading.Lock()
	defer c.loading.Unlock()
	old := c.Last()
	if old == nil {
		return c.loadAll(ctx)
	}
	if old.Version == version {
		return old, nil
	}
	if err := c.CheckUnchanged(ctx); err != nil {
		return nil, c.stop(err)
	}
	reply, err := c.Meta.DB.Run(ctx, changedScript, []string{c.configKey, changesKey.In(c.Meta)}, old.Version).StringSlice()
	if err != nil {
		return nil, err
	}
	if len(reply) == 0 {
		return c.loadAll(ctx)
	}
	fields := map[string]string{}
	for pair := range slices.Chunk(reply[1:], 2) {
		fields[pair[0]] = pair[1]
	}
	return c.apply(old, reply[0], fields)
}

func (c *Catalog) loadAll(ctx context.Context) (*config.Config, error) {
	version, fields, err := readAll(ctx, c.Meta.DB, c.configKey)
	if err != nil {
		return nil, err
	}
	return c.apply(nil, version, fields)
}

// apply makes the current config from an old one and the fields that have changed, or from nil and all fields.
func (c *Catalog) apply(old *config.Config, version string, fields map[string]string) (*config.Config, error) {
	whole := old == nil
	if whole {
		old = config.Empty(c.Sections)
	}
	next, err := old.With(version, fields)
	if err != nil {
		return nil, err
	}
	c.current.Store(next)
	c.remember(next, fields, whole)
	return next, nil
}
