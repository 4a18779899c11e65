package member

import (
	"context"
	"encoding/binary"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Format 2 had a byte for each user's zone. With this one, the code was in a second key, in two bytes.
const inSecondKey = 255

var (
	oldZonesKey = Kinds.Add(keyspace.Kind{
		Name: "zones", Type: keyspace.String, Backup: keyspace.Copied, Erase: keyspace.HoldsNoUser, Usage: zonesUsage,
	})
	oldWideZonesKey = Kinds.Add(keyspace.Kind{
		Name: "wide-zones", Type: keyspace.String, Backup: keyspace.Copied, Erase: keyspace.HoldsNoUser, Usage: zonesUsage,
	})
	replaceZonesScript = Lua.Script("replace_zones")
)

// UpgradeZones moves a shard's zones out of the keys of format 2. It runs before the store takes any write, and can be repeated.
func UpgradeZones(ctx context.Context, sh *keyspace.Shard) error {
	codes, err := format2Zones(ctx, sh)
	if err != nil || len(codes) == 0 {
		return err
	}
	keys := []string{zonesKey.In(sh), oldZonesKey.In(sh), oldWideZonesKey.In(sh)}
	return sh.DB.Run(ctx, replaceZonesScript, keys, []byte(codes)).Err()
}

func format2Zones(ctx context.Context, sh *keyspace.Shard) (ZoneCodes, error) {
	var narrow, wide *redis.StringCmd
	err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
		narrow = p.Get(ctx, oldZonesKey.In(sh))
		wide = p.Get(ctx, oldWideZonesKey.In(sh))
	})
	if err != nil {
		return nil, err
	}
	var codes ZoneCodes
	for offset, b := range conn.Bytes(narrow) {
		code := ZoneCode(b)
		if code == inSecondKey {
			code = ZoneCodes(conn.Bytes(wide)).At(offset)
		}
		codes = binary.BigEndian.AppendUint16(codes, uint16(code))
	}
	return codes, nil
}

func withFormat2Zones(ctx context.Context, sh *keyspace.Shard, users []Stored) ([]Stored, error) {
	codes, err := ZoneCodesIn(ctx, sh)
	if err != nil {
		return nil, err
	}
	for i := range users {
		users[i].Zone = codes.At(users[i].Offset)
	}
	return users, nil
}
