package member

import (
	"context"
	"embed"
	"encoding/binary"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// ZoneCode stands for a zone. Users without one have 0.
type ZoneCode uint16

// FirstWide is the first code that is stored in the wide key. The library zones has the same number.
const FirstWide ZoneCode = 255

// ZoneKinds has the keys of users' zones.
var ZoneKinds keyspace.Kinds

var (
	// ZonesKey has a byte for each offset, as a script reads that without working out a position. It is the code, or [FirstWide]
	// if the code is in [WideKey]. Package props marks that with 0, but then a user without a zone would need both keys.
	ZonesKey = addKey("zones", 1)
	// WideKey has two bytes for each offset, which count only where [ZonesKey] says so.
	WideKey = addKey("wide-zones", 2)
)

func addKey(name string, bytesPerUser int) *keyspace.Kind {
	return ZoneKinds.Add(keyspace.Kind{
		Name: name, Type: keyspace.String, Backup: keyspace.Copied, Erase: keyspace.Zero(bytesPerUser).AtOnce(), Usage: keyspace.CountedAs("Time zones"),
	})
}

//go:embed lua
var luaFiles embed.FS

// ZoneLua has the library "zones".
var ZoneLua = conn.LoadScripts(luaFiles)

// ZoneCodes is the zones of all users of a shard.
type ZoneCodes struct{ narrow, wide []byte }

// ZoneCodesIn reads a shard's codes.
func ZoneCodesIn(ctx context.Context, sh *keyspace.Shard) (ZoneCodes, error) {
	var narrow, wide *redis.StringCmd
	err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) { narrow, wide = p.Get(ctx, ZonesKey.In(sh)), p.Get(ctx, WideKey.In(sh)) })
	if err != nil {
		return ZoneCodes{}, err
	}
	return ZoneCodes{conn.Bytes(narrow), conn.Bytes(wide)}, nil
}

// QueueZoneCode returns what gives one user's code once the pipeline has run.
func QueueZoneCode(ctx context.Context, p redis.Pipeliner, sh *keyspace.Shard, offset int) func() ZoneCode {
	at := int64(offset)
	narrow, wide := p.GetRange(ctx, ZonesKey.In(sh), at, at), p.GetRange(ctx, WideKey.In(sh), 2*at, 2*at+1)
	return func() ZoneCode { return ZoneCodes{conn.Bytes(narrow), conn.Bytes(wide)}.At(0) }
}

// Len is past the last offset that has a code.
func (c ZoneCodes) Len() int { return len(c.narrow) }

// At returns the code of an offset.
func (c ZoneCodes) At(offset int) ZoneCode {
	switch {
	case offset >= len(c.narrow):
		return 0
	case ZoneCode(c.narrow[offset]) < FirstWide:
		return ZoneCode(c.narrow[offset])
	case 2*offset+1 >= len(c.wide): // the key is damaged
		return 0
	}
	return ZoneCode(binary.BigEndian.Uint16(c.wide[2*offset:]))
}
