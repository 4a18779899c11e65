package catalog

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
)

var advanceScript = scripts.Script("advance")

// Step is how far the upgrade of a store from an earlier format has come. The store can be used from the second step on.
type Step string

// The steps, in order. A store that is not being upgraded has none.
const (
	// Stopping has changed only the identity, and waits until servers of the earlier format have seen that.
	// Before it ends, the few keys that this format reads in another way are rewritten.
	Stopping Step = "stopping"
	// Packing packs the days, builds the boards, and deletes what only earlier formats needed.
	Packing Step = "packing"
)

// stoppingTime is the second for which an older process trusts its config, and more than the timeout of its last write.
const stoppingTime = 3 * time.Second

// ErrUpgrading says that the store is unavailable for the few seconds of [Stopping].
var ErrUpgrading = fault.New(fault.Unavailable, "store_upgrading", "the store is being upgraded; try again in a few seconds")

// accept says why this process cannot use a store with that identity now, if it cannot. It begins an upgrade if one is needed.
func (c *Catalog) accept(ctx context.Context, stored Identity) error {
	stored.Restoring = stored.Restoring && !c.Identity.Restoring // the restore itself may go on
	switch err := stored.Allows(c.Identity); {
	case stored.Replaces(c.Identity) && !c.MayBeNew:
		return ErrReplaced
	case err != nil:
		return err
	case c.ReadOnly && stored.Format != c.Identity.Format:
		return fault.New(fault.Conflict, "store_upgraded_meanwhile",
			"the store has been upgraded since it was opened for reading; open it again")
	case c.ReadOnly:
		return nil
	case stored.Format < Format:
		return c.beginUpgrade(ctx, stored)
	case stored.Upgrade == Stopping:
		return c.endStopping(ctx, stored)
	}
	return nil
}

func (c *Catalog) beginUpgrade(ctx context.Context, stored Identity) error {
	slog.Info("upgrading the store: servers of the earlier version stop writing now, and keep their writes in their spools",
		"format", Format)
	c.stoppingSince.Store(nil)
	if err := c.advance(ctx, stored, Stopping); err != nil {
		return err
	}
	return ErrUpgrading
}

// endStopping waits by this process's own clock, as clocks differ between machines.
func (c *Catalog) endStopping(ctx context.Context, stored Identity) error {
	since := c.stoppingSince.Load()
	if since == nil {
		c.stoppingSince.CompareAndSwap(nil, new(time.Now()))
		return ErrUpgrading
	}
	if time.Since(*since) < stoppingTime || !c.rewriting.TryLock() {
		return ErrUpgrading
	}
	defer c.rewriting.Unlock()
	if err := c.RewriteKeys(ctx); err != nil {
		return err
	}
	return c.advance(ctx, stored, Packing)
}

// advance moves an upgrade on to the next step, unless another process has.
func (c *Catalog) advance(ctx context.Context, stored Identity, step Step) error {
	next := stored
	next.Format = Format
	next.Upgrade = step
	var e Edit
	if stored.Format == 1 {
		config.Upgrade(c.Sections, &e)
	}
	args := append([]any{stored.Format, string(stored.Upgrade), codec.Encode(next), codec.NewToken()}, e.fields...)
	return c.Meta.DB.Run(ctx, advanceScript, []string{IdentityKey.In(c.Meta), c.configKey}, args...).Err()
}

// FinishUpgrade ends [Packing].
func (c *Catalog) FinishUpgrade(ctx context.Context) error {
	stored, _, err := ReadIdentity(ctx, c.Meta)
	if err != nil {
		return err
	}
	stored.Upgrade = Packing
	return c.advance(ctx, stored, "")
}

// UpgradeConfig does, for a backup of format 1 that is being restored, what an upgrade does to the config.
func (c *Catalog) UpgradeConfig(ctx context.Context) error {
	var e Edit
	config.Upgrade(c.Sections, &e)
	return c.Meta.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for pair := range slices.Chunk(e.fields, 2) {
			p.HSetNX(ctx, c.configKey, pair[0].(string), pair[1])
		}
	})
}

// Start loads the config. With wait, it also waits while an upgrade stops older servers; without, the store is unavailable for that time.
func (c *Catalog) Start(ctx context.Context, wait bool) error {
	if _, err := c.loadAll(ctx); err != nil {
		return err
	}
	for {
		if _, err := c.Fresh(ctx); !errors.Is(err, ErrUpgrading) {
			return err
		} else if !wait {
			return nil
		}
		time.Sleep(stoppingTime / 30)
	}
}
