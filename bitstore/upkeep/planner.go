package upkeep

import (
	"cmp"
	"math"

	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/record"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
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
	// usersPerShard keeps the largest key to some tens of megabytes, and the ID map packed.
	usersPerShard = 250_000
	packedLimit   = 128 // members up to which Redis packs a sorted set, and at least a hash
)

// Estimate calculates a plan's memory, with every event happening every day.
func (p Plan) Estimate() (Estimate, error) {
	p.IDBytes = cmp.Or(p.IDBytes, 10)
	err := cmp.Or(valid.Range("users", "the number of users", p.Users, 1, 4_000_000_000),
		valid.Range("events.planned", "the number of events", p.Events, 0, events.MaxNames-2),
		valid.Range("days", "the days kept", p.Days, 1, valid.MaxRangeDays),
		valid.Range("id_bytes", "the length of an ID", p.IDBytes, 1, valid.MaxUserBytes),
		valid.Range("shards", "the number of shards", p.Shards, 0, catalog.MaxShards))
	if err != nil {
		return Estimate{}, err
	}
	shards := cmp.Or(p.Shards, catalog.DefaultShards)
	for p.Shards == 0 && p.Users/shards > usersPerShard && shards < catalog.MaxShards {
		shards *= 2
	}
	users, id := float64(p.Users)/float64(shards), float64(p.IDBytes) // of one shard, as is all that follows
	keyBytes, rankedBytes := 100.0, 88.0                              // a key apart from its value, and a member of a large sorted set
	if p.Compact {
		keyBytes, rankedBytes = 70, 60
	}
	idEntry := id + 7
	if users/directory.Buckets > 4*packedLimit || id > 64 {
		idEntry = id + 64
	}
	buckets := directory.Buckets * (1 - math.Exp(-users/directory.Buckets))
	names := users * (id + 2)
	perEvent, day := series.PlannedBytes(users, float64(p.Days), keyBytes)
	bytes, largest := buckets*(keyBytes+12)+users*idEntry*1.1+names+day, names
	eventCount := float64(p.Events + 1)
	if !p.NoCheckins {
		board := users * (rankedBytes + directory.Allocation(id-9))
		if users <= packedLimit {
			board = users * (id + 8)
		}
		eventCount, bytes, largest = eventCount+1, bytes+directory.Allocation(users*record.Size)+3*board, max(board, users*record.Size)
	}
	bytes += eventCount * perEvent
	return Estimate{Bytes: int(bytes) * shards, Shards: shards, DayKey: int(day), LargestKey: int(largest)}, nil
}
