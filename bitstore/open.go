package bitstore

import (
	"cmp"
	"context"
	"io"
	"regexp"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Open connects to a store, and creates it if it does not exist. It upgrades a store of an earlier format, which stops
// older versions from writing to it; [Maintenance.RunJobs] or [Maintenance.Pack] then frees its memory.
func Open(ctx context.Context, o Options) (*Store, error) {
	meta, err := o.dial()
	if err != nil {
		return nil, err
	}
	s, err := o.open(ctx, meta)
	if fault.CodeOf(err) == fault.Unavailable && o.Remembered != nil && !o.NewStore {
		s, err = o.recall(meta)
	}
	if err != nil {
		_ = meta.DB.Close()
		return nil, err
	}
	return s, nil
}

// Restore fills the empty store that o names from a backup, whose time zone and shards it takes on.
// It refuses a damaged file, or a store that holds anything, before it writes. A restore that was cut
// short leaves a store that cannot be opened, and can be run again.
func Restore(ctx context.Context, o Options, backup io.ReaderAt, size int64) error {
	meta, err := o.dial()
	if err != nil {
		return err
	}
	defer meta.DB.Close()
	if err := meta.DB.CheckTopology(ctx); err != nil {
		return err
	}
	next, err := keyspace.OpenBackup(backup, size, catalog.Format)
	if err != nil {
		return fault.Input("file", "backup_unusable", "the backup cannot be restored: %v", err)
	}
	first, err := next()
	if err != nil {
		return err
	}
	id, err := codec.Decode[catalog.Identity](string(first.Bytes))
	if err != nil {
		return err
	}
	if err := id.Allows(o.wanted()); err != nil {
		return err
	}
	id.Birth = ""
	id.Restoring = true
	o.Remember = nil
	env, err := newEnv(meta, id, o)
	if err != nil {
		return err
	}
	return env.Restore(ctx, id.Format, next)
}

var prefixPattern = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,32}$`)

const minAdminToken = 16

func (o Options) prefix() string { return cmp.Or(o.Prefix, "pc") }

func (o Options) wanted() catalog.Identity {
	return catalog.Identity{TimeZone: o.TimeZone, Shards: o.Shards}
}

func (o Options) dial() (meta *keyspace.Shard, err error) {
	if !prefixPattern.MatchString(o.prefix()) {
		return nil, fault.Input("prefix", "prefix_unusable",
			"the prefix must be 1 to 32 letters, digits, '.', '_' or '-', not %q", o.Prefix)
	}
	if o.AdminToken != "" && len(o.AdminToken) < minAdminToken {
		return nil, fault.Input("admin_token", "admin_token_too_short", "the admin token needs %d characters or more", minAdminToken)
	}
	db, err := conn.Dial(conn.Options{
		URL: o.URL, RootCAs: o.RootCAs, Timeout: cmp.Or(o.Timeout, 1500*time.Millisecond), ReadOnly: o.ReadOnly,
		Prefix: o.prefix(), ReplicaPatience: cmp.Or(o.ReplicaPatience, time.Minute),
	})
	if err != nil {
		return nil, fault.Input("redis", "redis_url_unusable", "the Redis URL cannot be used: %v", err)
	}
	return keyspace.NewMeta(db, o.prefix()), nil
}

func (o Options) open(ctx context.Context, meta *keyspace.Shard) (*Store, error) {
	if _, err := o.ofANewStore().Zone(); err != nil {
		return nil, err
	}
	if err := meta.DB.CheckTopology(ctx); err != nil {
		return nil, err
	}
	id, found, err := catalog.ReadIdentity(ctx, meta)
	if err != nil {
		return nil, err
	}
	if err := o.checkServed(id, found); err != nil {
		return nil, err
	}
	if !found {
		id, err = o.create(ctx, meta)
		if err != nil {
			return nil, err
		}
	}
	if err := id.Allows(o.wanted()); err != nil {
		return nil, err
	}
	s, err := wire(meta, id, o)
	if err != nil {
		return nil, err
	}
	s.catalog.MayBeNew = !found && o.createsLater()
	return s, s.catalog.Start(ctx, o.Remember == nil)
}

// served returns the identity of the store that is remembered, if one is.
func (o Options) served() (id catalog.Identity, isKnown bool) {
	memory, err := codec.Decode[catalog.Memory](string(o.Remembered))
	return memory.Identity, err == nil
}

// checkServed refuses to go on without the store that is remembered, unless that is asked for.
func (o Options) checkServed(stored catalog.Identity, found bool) error {
	served, isKnown := o.served()
	switch {
	case !isKnown || o.NewStore:
		return nil
	case !found:
		return catalog.ErrLost
	case stored.Replaces(served):
		return catalog.ErrReplaced
	}
	return nil
}

// ofANewStore takes the zone and the shards from the store that was lost, unless others are asked for.
func (o Options) ofANewStore() catalog.Identity {
	lost, _ := o.served()
	return catalog.Identity{
		Format:   catalog.Format,
		Shards:   cmp.Or(o.Shards, lost.Shards, catalog.DefaultShards),
		TimeZone: cmp.Or(o.TimeZone, lost.TimeZone, "UTC"),
		Began:    o.now().UnixMilli(),
	}
}

func (o Options) now() time.Time {
	if o.Now == nil {
		return time.Now()
	}
	return o.Now()
}

func (o Options) createsLater() bool { return o.CreateOnImport || o.ReadOnly }

func (o Options) create(ctx context.Context, meta *keyspace.Shard) (catalog.Identity, error) {
	id := o.ofANewStore()
	if !id.HasPortableZone() {
		return id, fault.Input("timezone", "timezone_not_portable",
			"%q can mean something else on each machine; name a zone such as UTC or Asia/Shanghai", id.TimeZone)
	}
	if o.createsLater() {
		return id, nil
	}
	return catalog.Create(ctx, meta, id)
}

// recall opens the store from what was remembered of it.
func (o Options) recall(meta *keyspace.Shard) (*Store, error) {
	memory, err := codec.Decode[catalog.Memory](string(o.Remembered))
	if err != nil {
		return nil, err
	}
	if err := memory.Identity.Allows(o.wanted()); err != nil {
		return nil, err
	}
	s, err := wire(meta, memory.Identity, o)
	if err != nil {
		return nil, err
	}
	return s, s.catalog.Recall(memory)
}
