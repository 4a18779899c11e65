package bitstore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/redis/go-redis/v9"
)

// Usage is the memory that a store takes, as Redis reports it for each key.
type Usage struct {
	Users  int `json:"users"`
	Bytes  int `json:"bytes"`
	Shards int `json:"shards"`
	// ShardsRead is fewer than Shards in a large store. Shards are alike, so the rest are scaled up from these.
	ShardsRead int     `json:"shards_read"`
	ByKind     []Share `json:"by_kind" doc:"Largest first."`
	ByEvent    []Share `json:"by_event" doc:"Largest first."`
	Largest    Share   `json:"largest_key"`
}

// Share is some of the memory.
type Share struct {
	Name  string `json:"name"`
	Bytes int    `json:"bytes"`
}

const (
	keysToMeasure = 50_000
	// keyOverhead is a key's place in Redis's main table, which MEMORY USAGE leaves out.
	keyOverhead = 16
)

var kindNames = map[string]string{
	"bits": "Daily bitmaps", "tallies": "Daily counters", "firsts": "First days", "ids": "User IDs", "names": "User IDs", "known": "User IDs",
	"records": "Streak records", "past": "Streak records", "past-year": "Streak records", "board": "Leaderboards",
	"changes": "Make-ups and notes", "notes": "Make-ups and notes", "mark": "Marks", "audience": "Audiences",
	"online": "Presence", "seen": "Presence", "assigned": "Flag exposure", "outbox": "Webhook backlog", "outbox-due": "Webhook backlog",
}

// Usage measures the store.
func (m *Maintenance) Usage(ctx context.Context) (Usage, error) {
	c, err := m.s.freshConfig(ctx)
	if err != nil {
		return Usage{}, err
	}
	u, read := Usage{Shards: len(m.s.shards)}, 0
	byKind, byEvent := map[string]int{}, map[string]int{}
	for ; u.ShardsRead < u.Shards && read < keysToMeasure && err == nil; u.ShardsRead++ {
		var keys []string
		if keys, err = m.s.shards[u.ShardsRead].inventory(ctx, c); err == nil {
			read += len(keys)
			err = m.measure(ctx, keys, &u, func(key keyName, bytes int) {
				kind := kindNames[key.kind]
				if s, _ := key.seriesAndDay(); key.inSeries() && s.isEvent() {
					byEvent[s.event()] += bytes
				} else if key.inSeries() {
					kind = kindNames["assigned"]
				}
				byKind[kind] += bytes
			})
		}
	}
	if err != nil {
		return u, err
	}
	u.ByKind, u.ByEvent = scaled(byKind, u), scaled(byEvent, u)
	meta := Share{Name: "Settings and logs"}
	err = m.measure(ctx, m.s.metaInventory(c), &u, func(_ keyName, bytes int) { meta.Bytes += bytes })
	u.ByKind = slices.SortedStableFunc(slices.Values(append(u.ByKind, meta)), largestFirst)
	for _, share := range u.ByKind {
		u.Bytes += share.Bytes
	}
	if err == nil {
		u.Users, err = m.s.Users.Count(ctx)
	}
	return u, err
}

func largestFirst(a, b Share) int { return cmp.Compare(b.Bytes, a.Bytes) }

func scaled(bytes map[string]int, u Usage) []Share {
	shares := []Share{}
	for _, name := range slices.Sorted(maps.Keys(bytes)) {
		shares = append(shares, Share{name, bytes[name] * u.Shards / u.ShardsRead})
	}
	slices.SortStableFunc(shares, largestFirst)
	return shares
}

func (m *Maintenance) measure(ctx context.Context, keys []string, u *Usage, add func(keyName, int)) error {
	for chunk := range slices.Chunk(keys, pieceItems) {
		sizes := make([]*redis.IntCmd, len(chunk))
		err := m.s.db.Pipe(ctx, func(p redis.Pipeliner) {
			for i, key := range chunk {
				sizes[i] = p.MemoryUsage(ctx, key)
			}
		})
		if CodeOf(err) == Internal {
			return fail(Forbidden, "this Redis does not tell how much memory a key takes (%v)", err)
		} else if err != nil {
			return err
		}
		for i, key := range chunk {
			if bytes := int(sizes[i].Val()); bytes > 0 {
				if add(parseKey(key), bytes+keyOverhead); bytes > u.Largest.Bytes {
					u.Largest = Share{key, bytes}
				}
			}
		}
	}
	return nil
}
