package zones

import (
	"context"
	"embed"
	"encoding/binary"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/lua"
)

// Code stands for a zone. Users without one have 0.
type Code uint16

// FirstWide is the first code that is stored in the wide key. The library zones has the same number.
const FirstWide Code = 255

// Kinds has the keys of users' zones.
var Kinds keyspace.Kinds

var (
	// Key has a byte for each offset, as a script reads that without working out a position. It is the code, or [FirstWide]
	// if the code is in [WideKey]. Package props marks that with 0, but then a user without a zone would need both keys.
	Key = addKey("zones", 1)
	// WideKey has two bytes for each offset, which count only where [Key] says so.
	WideKey = addKey("wide-zones", 2)
)

func addKey(name string, bytesPerUser int) *keyspace.Kind {
	return Kinds.Add(keyspace.Kind{
		Name: name, Type: keyspace.String, Backup: keyspace.Copied, Erase: keyspace.Zero(bytesPerUser).AtOnce(), Usage: keyspace.CountedAs("Time zones"),
	})
}

//go:embed lua
var luaFiles embed.FS

// Lua has the library "zones".
var Lua = lua.NewFolder(luaFiles)

// Codes is the zones of all users of a shard.
type Codes struct{ narrow, wide []byte }

// CodesIn reads a shard's codes.
func CodesIn(ctx context.Context, sh *keyspace.Shard) (Codes, error) {
	var narrow, wide *redis.StringCmd
	err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) { narrow, wide = p.Get(ctx, Key.In(sh)), p.Get(ctx, WideKey.In(sh)) })
	if err != nil {
		return Codes{}, err
	}
	return Codes{conn.Bytes(narrow), conn.Bytes(wide)}, nil
}

// QueueCode returns what gives one user's code once the pipeline has run.
func QueueCode(ctx context.Context, p redis.Pipeliner, sh *keyspace.Shard, offset int) func() Code {
	at := int64(offset)
	narrow, wide := p.GetRange(ctx, Key.In(sh), at, at), p.GetRange(ctx, WideKey.In(sh), 2*at, 2*at+1)
	return func() Code { return Codes{conn.Bytes(narrow), conn.Bytes(wide)}.At(0) }
}

// Len is past the last offset that has a code.
func (c Codes) Len() int { return len(c.narrow) }

// At returns the code of an offset.
func (c Codes) At(offset int) Code {
	switch {
	case offset >= len(c.narrow):
		return 0
	case Code(c.narrow[offset]) < FirstWide:
		return Code(c.narrow[offset])
	case 2*offset+1 >= len(c.wide): // the key is damaged
		return 0
	}
	return Code(binary.BigEndian.Uint16(c.wide[2*offset:]))
}
