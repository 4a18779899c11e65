// Package directory gives each user a dense offset in their shard, and has the plain bitmaps by offset.
// An offset is never given out twice.
package directory

import (
	"context"
	"embed"
	"strconv"

	"github.com/redis/go-redis/v9"
	"github.com/twmb/murmur3"

	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Buckets splits a shard's ID map into hashes small enough for Redis to pack.
const Buckets = 512

const bucketSeed = 2

// Kinds are the directory's keys.
var Kinds keyspace.Kinds

var (
	idUsage = keyspace.CountedAs("User IDs")

	// ID to offset. An ID without one may have an [Alias] in its place.
	idsKey = Kinds.Add(keyspace.Kind{
		Name: "ids", Type: keyspace.Hash, Backup: keyspace.NotCopied, Erase: keyspace.ErasedWithAnother, Usage: idUsage,
		List: keyspace.Known(func(keyspace.View) (buckets []string) {
			for n := range Buckets {
				buckets = append(buckets, strconv.Itoa(n))
			}
			return buckets
		}),
	})
	// Names is offset to ID. An erased user leaves an empty name.
	Names = Kinds.Add(keyspace.Kind{
		Name: "names", Type: keyspace.List, Backup: keyspace.Copied, Rebuild: rebuildIDs, Erase: keyspace.ErasedWithAnother, Usage: idUsage,
	})
	// Known is the users who have an event, a check-in or a mark.
	Known = Kinds.Add(keyspace.Kind{
		Name: "known", Type: keyspace.String, Backup: keyspace.Copied, Erase: keyspace.ClearBit, Usage: idUsage,
		Merge: keyspace.CarriedBy(keyspace.CarriesKnown),
	})
	// Erased is the digest of each erased ID, with the time in Unix milliseconds.
	Erased = Kinds.Add(keyspace.Kind{
		Name: "erased", Type: keyspace.Hash, Backup: keyspace.Copied, Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
	})
	// The offsets of erasures that are not finished, by digest.
	erasingKey = Kinds.Add(keyspace.Kind{
		Name: "erasing", Type: keyspace.Hash, Backup: keyspace.Copied, Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
	})
	// Retired is the offsets of erased users. A write by offset leaves them out, as it may have read its offsets
	// before the erasure. No such write outlasts a restore.
	Retired = Kinds.Add(keyspace.Kind{
		Name: "retired", Type: keyspace.String, Backup: keyspace.NotCopied, Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
	})
	// Leases has one for each process that has a [Memory] of the shard.
	Leases = Kinds.Add(keyspace.Kind{
		Name: "leases", Type: keyspace.Hash, Backup: keyspace.NotCopied, Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
	})
	// Scratch exists only inside a script.
	Scratch = Kinds.Add(keyspace.Kind{
		Name: "scratch", Type: keyspace.String, Backup: keyspace.NotCopied, Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
	})
)

// IDs returns the key of the hash that has a user's offset.
func IDs(sh *keyspace.Shard, user string) string {
	return idsKey.Named(sh, strconv.Itoa(int(murmur3.SeedStringSum32(bucketSeed, user)%Buckets)))
}

func rebuildIDs(ctx context.Context, p redis.Pipeliner, key keyspace.Key, names keyspace.Piece) {
	for i, user := range names.Items {
		if user != "" {
			p.HSet(ctx, IDs(key.Shard, user), user, names.At+i)
		}
	}
}

//go:embed lua
var luaFiles embed.FS

// Lua has the libraries "bitmaps", "aliases", "leases", "lists", "sets", "bulk" and "erasures".
var Lua = conn.LoadScripts(luaFiles)
