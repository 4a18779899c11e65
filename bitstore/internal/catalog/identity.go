package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// The format that this version writes, and the bounds of a store's shards. It reads earlier formats too.
const (
	Format        = 3
	DefaultShards = 64
	MaxShards     = 4096
)

// Identity is what is fixed when a store is made. Every key's meaning depends on it.
type Identity struct {
	Format    int    `json:"format"`
	Shards    int    `json:"shards"`
	TimeZone  string `json:"zone,omitempty"`
	Restoring bool   `json:"restoring,omitempty"`
	Upgrade   Step   `json:"upgrade,omitempty"`
	// Birth is a token that a store gets when it begins empty. One that was restored has none, and may take any store's place.
	Birth string `json:"birth,omitempty"`
	// Began is when it began empty, in Unix milliseconds. An erasure from before that was of another store's user.
	Began int64 `json:"began,omitempty"`
}

// storedIdentity has the field in which format 1 keeps its zone. A running server of that format never reads the format's
// number again, but stops writing when the zone is not its own. So later formats put something else there.
type storedIdentity struct {
	identityFields
	Format1Zone string `json:"timezone"`
}

type identityFields Identity

// MarshalJSON implements [json.Marshaler].
func (id Identity) MarshalJSON() ([]byte, error) {
	stored := storedIdentity{identityFields: identityFields(id), Format1Zone: fmt.Sprintf("format %d of a newer Punchcard", id.Format)}
	if id.Format == 1 {
		stored.TimeZone = ""
		stored.Format1Zone = id.TimeZone
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (id *Identity) UnmarshalJSON(text []byte) error {
	var stored storedIdentity
	err := json.Unmarshal(text, &stored)
	*id = Identity(stored.identityFields)
	if id.Format == 1 {
		id.TimeZone = stored.Format1Zone
	}
	return err
}

// Zone checks the identity, and returns its time zone.
func (id Identity) Zone() (*time.Location, error) {
	zone, err := time.LoadLocation(id.TimeZone)
	if err != nil || zone == time.Local {
		return nil, fault.Input("timezone", "timezone_unknown", "%q is not a time zone such as UTC or Asia/Shanghai", id.TimeZone)
	}
	return zone, valid.Range("shards", "the number of shards", id.Shards, 1, MaxShards)
}

// Every name in the zone database is like this. The files beside them, such as localtime and posixrules, are not.
var zoneName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)

// HasPortableZone reports whether the zone's name means the same on every machine.
func (id Identity) HasPortableZone() bool {
	isLocal := slices.Contains([]string{"localtime", "posixrules", "factory"}, strings.ToLower(id.TimeZone))
	return zoneName.MatchString(id.TimeZone) && !isLocal
}

// Allows says why a store with this identity cannot be opened as wanted, if it cannot.
// A zone or a number of shards that wanted leaves out may be any.
func (id Identity) Allows(wanted Identity) error {
	switch {
	case id.Format < 1 || id.Format > Format:
		return fault.New(fault.Conflict, "store_format",
			"this store has format %d, and this version of Punchcard reads formats up to %d; use a newer version", id.Format, Format)
	case id.Restoring:
		return fault.New(fault.Conflict, "restore_unfinished", "a restore into this store has not finished; let it finish, or run it again")
	case wanted.TimeZone != "" && wanted.TimeZone != id.TimeZone:
		return fault.New(fault.Conflict, "store_timezone",
			"this store counts days in %s and cannot be opened in %s", id.TimeZone, wanted.TimeZone)
	case wanted.Shards != 0 && wanted.Shards != id.Shards:
		return fault.New(fault.Conflict, "store_shards", "this store has %d shards and cannot be opened with %d", id.Shards, wanted.Shards)
	}
	return nil
}

// Replaces reports whether this store began empty in the place of another.
func (id Identity) Replaces(served Identity) bool { return id.Birth != "" && id.Birth != served.Birth }

// The store that a process has served is not there. Writing to another would pay everyone again, and block a restore.
var (
	ErrLost = fault.New(fault.Unavailable, "store_lost",
		"Redis has lost the store that this server has served; "+
			"run punchcard restore with a backup, or serve --new-store to begin again empty")
	ErrReplaced = fault.New(fault.Unavailable, "store_replaced",
		"Redis holds a new store in place of the one that this server has served; "+
			"delete its keys and run punchcard restore with a backup, or serve --new-store to use it")
)

// ReadIdentity returns a store's identity, if there is a store.
func ReadIdentity(ctx context.Context, meta *keyspace.Shard) (id Identity, found bool, err error) {
	text, err := meta.DB.Get(ctx, IdentityKey.In(meta))
	if err != nil || len(text) == 0 {
		return id, false, err
	}
	id, err = parseIdentity(meta, text)
	return id, true, err
}

func parseIdentity(meta *keyspace.Shard, text []byte) (id Identity, err error) {
	// A newer format may have other fields. It is enough to read its number.
	if err := json.Unmarshal(text, &id); err != nil && id.Format <= Format {
		return id, fmt.Errorf("key %s does not describe a store: %w", IdentityKey.In(meta), err)
	}
	return id, nil
}

// Create makes a store unless there is one, and returns the identity that the store then has.
func Create(ctx context.Context, meta *keyspace.Shard, wanted Identity) (Identity, error) {
	if id, found, err := ReadIdentity(ctx, meta); found || err != nil {
		return id, err
	}
	wanted.Birth = codec.NewToken()
	if err := meta.DB.Pipe(ctx, func(p redis.Pipeliner) {
		p.SetNX(ctx, IdentityKey.In(meta), codec.Encode(wanted), 0)
		p.HSetNX(ctx, configKey.In(meta), versionField, codec.NewToken()) // so that servers notice if the store vanishes
	}); err != nil {
		return Identity{}, err
	}
	id, _, err := ReadIdentity(ctx, meta) // another process may have been first
	return id, err
}

// SetIdentity replaces a store's identity. It also changes the config's version, so running servers see it at once.
func SetIdentity(ctx context.Context, meta *keyspace.Shard, id Identity) error {
	return meta.DB.Pipe(ctx, func(p redis.Pipeliner) {
		p.Set(ctx, IdentityKey.In(meta), codec.Encode(id), 0)
		p.HSet(ctx, configKey.In(meta), versionField, codec.NewToken())
	})
}

// EnsureCreated makes sure that Redis holds the store that c takes it to be.
func (c *Catalog) EnsureCreated(ctx context.Context) error {
	if !c.MayBeNew {
		return c.CheckUnchanged(ctx)
	}
	id, err := Create(ctx, c.Meta, c.Identity)
	if err != nil {
		return err
	}
	return c.accept(ctx, id)
}

// CheckExists fails if the store has not been created.
func (c *Catalog) CheckExists(ctx context.Context) error {
	_, found, err := ReadIdentity(ctx, c.Meta)
	if err != nil {
		return err
	}
	if !found {
		return fault.New(fault.NotFound, "store_not_found", "there is no store with the prefix %q here", c.Prefix)
	}
	return nil
}

// CheckUnchanged runs when the config has changed, as Redis may have come back empty or as another store.
func (c *Catalog) CheckUnchanged(ctx context.Context) error {
	id, found, err := ReadIdentity(ctx, c.Meta)
	if err != nil {
		return err
	}
	if !found {
		return ErrLost
	}
	return c.accept(ctx, id)
}
