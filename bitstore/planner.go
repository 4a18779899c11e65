package bitstore

import (
	"cmp"
	"math"
)

// Plan describes a store that does not exist yet.
type Plan struct {
	Users  int
	Events int // besides active and checkin
	Days   int // kept
	// IDBytes is the length of a user ID; 10 by default.
	IDBytes int
	// NoCheckins leaves check-ins out. Otherwise every user is taken to be on every board.
	NoCheckins bool
	// Compact plans for Redis 8 or Valkey, which spend less on each key and each member of a board.
	Compact bool
	// Shards is by default the number that [Plan.Estimate] recommends.
	Shards int
}

// Estimate is what a plan needs. It is calculated.
type Estimate struct {
	Bytes      int `json:"bytes"`
	Shards     int `json:"shards"`
	DayKey     int `json:"day_key_bytes" doc:"One day's bitmap in one shard."`
	LargestKey int `json:"largest_key_bytes"`
}

const (
	// usersAShard keeps the largest key to some tens of megabytes, and the ID map packed.
	usersAShard = 250_000
	tallyBytes  = 20
	packedLimit = 128 // members up to which Redis packs a sorted set, and at least a hash
)

// allocation rounds a string up to its size class in Redis's allocator, as lua/lib/bitmaps.lua does.
func allocation(bytes float64) float64 {
	step := 16.0
	for step*8 < bytes+10 {
		step *= 2
	}
	return math.Ceil((bytes+10)/step) * step
}

// Estimate calculates a plan's memory, with every event happening every day.
func (p Plan) Estimate() (Estimate, error) {
	p.IDBytes = cmp.Or(p.IDBytes, 10)
	err := cmp.Or(checkRange("users", "the number of users", p.Users, 1, 4_000_000_000),
		checkRange("events", "the number of events", p.Events, 0, MaxEventNames-2),
		checkRange("days", "the days kept", p.Days, 1, maxRangeDays),
		checkRange("id_bytes", "the length of an ID", p.IDBytes, 1, maxUserBytes),
		checkRange("shards", "the number of shards", p.Shards, 0, maxShards))
	if err != nil {
		return Estimate{}, err
	}
	shards := cmp.Or(p.Shards, defaultShards)
	for p.Shards == 0 && p.Users/shards > usersAShard && shards < maxShards {
		shards *= 2
	}
	users, id := float64(p.Users)/float64(shards), float64(p.IDBytes) // of one shard, as is all that follows
	keyBytes, rankedBytes := 100.0, 88.0                              // a key apart from its value, and a member of a large sorted set
	if p.Compact {
		keyBytes, rankedBytes = 70, 60
	}
	idEntry := id + 7
	if users/idBuckets > 4*packedLimit || id > 64 {
		idEntry = id + 64
	}
	buckets := idBuckets * (1 - math.Exp(-users/idBuckets))
	names, day := users*(id+2), allocation(users/8)
	bytes, largest := buckets*(keyBytes+12)+users*idEntry*1.1+names+day, names
	series := float64(p.Events + 1)
	if !p.NoCheckins {
		board := users * (rankedBytes + allocation(id-9))
		if users <= packedLimit {
			board = users * (id + 8)
		}
		series, bytes, largest = series+1, bytes+allocation(users*recordSize)+3*board, max(board, users*recordSize)
	}
	bytes += series * (float64(p.Days)*(day+keyBytes+tallyBytes) + allocation(users*2))
	return Estimate{Bytes: int(bytes) * shards, Shards: shards, DayKey: int(day), LargestKey: int(largest)}, nil
}
