package bitstore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	formatVersion = 1
	defaultShards = 64
	maxShards     = 4096
)

// identity is what is fixed when a store is made. Every key's meaning depends on it.
type identity struct {
	Format    int    `json:"format"`
	Shards    int    `json:"shards"`
	TimeZone  string `json:"timezone"`
	Restoring bool   `json:"restoring,omitempty"`
}

// identify records the identity of a new store, or reads that of an existing one and holds o against it.
func (s *Store) identify(ctx context.Context, o Options) (identity, error) {
	wanted := identity{Format: formatVersion, Shards: cmp.Or(o.Shards, defaultShards), TimeZone: cmp.Or(o.TimeZone, "UTC")}
	if _, err := wanted.check(); err != nil {
		return wanted, err
	}
	id, found, err := s.storedIdentity(ctx)
	switch {
	case err != nil:
		return id, err
	case found:
		return id, id.agrees(o)
	case o.CreateOnImport:
		return wanted, nil
	}
	if id, err = s.create(ctx, wanted); err != nil {
		return id, err
	}
	return id, id.agrees(o)
}

// create records wanted, and returns the identity that the store then has: another process may have been first.
func (s *Store) create(ctx context.Context, wanted identity) (identity, error) {
	if err := s.db.Pipe(ctx, func(p redis.Pipeliner) {
		p.SetNX(ctx, s.meta.identity(), encode(wanted), 0)
		p.HSetNX(ctx, s.meta.config(), versionField, newToken()) // so that servers notice if the store vanishes
	}); err != nil {
		return identity{}, err
	}
	id, _, err := s.storedIdentity(ctx)
	return id, err
}

// ensureCreated makes sure that Redis holds the store that s takes it to be.
func (s *Store) ensureCreated(ctx context.Context) error {
	id, found, err := s.storedIdentity(ctx)
	if err == nil && !found {
		id, err = s.create(ctx, s.id)
	}
	if err != nil {
		return err
	}
	return id.agrees(Options{TimeZone: s.id.TimeZone, Shards: s.id.Shards})
}

func (s *Store) checkExists(ctx context.Context) error {
	_, found, err := s.storedIdentity(ctx)
	if err == nil && !found {
		err = fail(NotFound, "there is no store with the prefix %q here", s.prefix)
	}
	return err
}

// checkStillThere runs when the config has changed, as Redis may have come back empty or as another store.
func (s *Store) checkStillThere(ctx context.Context) error {
	id, found, err := s.storedIdentity(ctx)
	if err != nil || found {
		return cmp.Or(err, id.agrees(Options{TimeZone: s.id.TimeZone, Shards: s.id.Shards}))
	}
	// A Redis that logs every write should not be empty. Writing to it would block the restore that it needs.
	var info *redis.StringCmd
	_ = s.db.Pipe(ctx, func(p redis.Pipeliner) { info = p.Info(ctx, "persistence") }) // some will not tell
	if info != nil && strings.Contains(info.Val(), "aof_enabled:1") {
		return errors.New("the store has vanished from Redis; restore a backup, or restart Punchcard to begin with an empty one")
	}
	slog.Error("Redis has lost the store, which begins again empty; turn appendonly on to keep data through a restart")
	return s.ensureCreated(ctx)
}

func (s *Store) storedIdentity(ctx context.Context) (id identity, found bool, err error) {
	var stored *redis.StringCmd
	if err := s.db.Pipe(ctx, func(p redis.Pipeliner) { stored = p.Get(ctx, s.meta.identity()) }); err != nil {
		return id, false, err
	}
	if stored.Val() == "" {
		return id, false, nil
	}
	if err := json.Unmarshal([]byte(stored.Val()), &id); err != nil {
		return id, true, fmt.Errorf("key %s does not describe a store: %w", s.meta.identity(), err)
	}
	return id, true, nil
}

func (id identity) agrees(o Options) error {
	if id.Restoring {
		return fail(Conflict, "a restore into this store has not finished; let it finish, or run it again")
	}
	if o.TimeZone != "" && o.TimeZone != id.TimeZone {
		return fail(Conflict, "this store counts days in %s and cannot be opened in %s", id.TimeZone, o.TimeZone)
	}
	if o.Shards != 0 && o.Shards != id.Shards {
		return fail(Conflict, "this store has %d shards and cannot be opened with %d", id.Shards, o.Shards)
	}
	return nil
}

func (id identity) check() (*time.Location, error) {
	if id.Format != formatVersion {
		return nil, fail(Conflict, "this store has format %d, and this version of Punchcard reads format %d", id.Format, formatVersion)
	}
	zone, err := time.LoadLocation(id.TimeZone)
	if err != nil || zone == time.Local {
		return nil, invalid("timezone", "%q is not a time zone such as UTC or Asia/Shanghai", id.TimeZone)
	}
	return zone, checkRange("shards", "the number of shards", id.Shards, 1, maxShards)
}

// assume makes s the store that id describes.
func (s *Store) assume(id identity) (err error) {
	if s.zone, err = id.check(); err != nil {
		return err
	}
	s.id, s.shards = id, make([]*shard, id.Shards)
	for n := range s.shards {
		s.shards[n] = &shard{s: s, number: n, keys: newShardKeys(s.prefix, n)}
	}
	return nil
}
