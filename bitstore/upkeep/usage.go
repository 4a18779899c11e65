package upkeep

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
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

// Usage measures the store.
func (m *Maintenance) Usage(ctx context.Context) (Usage, error) {
	c, err := m.catalog.Fresh(ctx)
	if err != nil {
		return Usage{}, err
	}
	u := Usage{Shards: len(m.space.Shards)}
	shards, meta := newMeasurement(&u.Largest), newMeasurement(&u.Largest)
	for ; u.ShardsRead < u.Shards && shards.keys < keysToMeasure; u.ShardsRead++ {
		if err := shards.add(ctx, m.env.Kinds, m.view(m.space.Shards[u.ShardsRead], c)); err != nil {
			return u, err
		}
	}
	if err := meta.add(ctx, m.env.Kinds, m.view(m.space.Meta, c)); err != nil {
		return u, err
	}
	u.ByEvent = scaled(shards.byEvent, u.Shards, u.ShardsRead)
	byRow := meta.byRow
	for _, share := range scaled(shards.byRow, u.Shards, u.ShardsRead) {
		byRow[share.Name] += share.Bytes
	}
	u.ByKind = scaled(byRow, 1, 1)
	for _, share := range u.ByKind {
		u.Bytes += share.Bytes
	}
	u.Users, err = directory.Count(ctx, m.space, directory.Known.In)
	return u, err
}

func largestFirst(a, b Share) int { return cmp.Compare(b.Bytes, a.Bytes) }

func scaled(bytes map[string]int, shards, shardsRead int) []Share {
	shares := []Share{}
	for _, name := range slices.Sorted(maps.Keys(bytes)) {
		shares = append(shares, Share{Name: name, Bytes: bytes[name] * shards / shardsRead})
	}
	slices.SortStableFunc(shares, largestFirst)
	return shares
}

// measurement adds up the memory of some shards.
type measurement struct {
	keys           int
	byRow, byEvent map[string]int
	largest        *Share
}

func newMeasurement(largest *Share) *measurement {
	return &measurement{byRow: map[string]int{}, byEvent: map[string]int{}, largest: largest}
}

func (m *measurement) add(ctx context.Context, kinds keyspace.Kinds, v keyspace.View) error {
	isMeasured := func(k *keyspace.Kind) bool {
		row, _ := k.Usage("")
		return row != ""
	}
	keys, err := kinds.Where(isMeasured).Keys(ctx, v)
	if err != nil {
		return err
	}
	m.keys += len(keys)
	for chunk := range slices.Chunk(keys, conn.ItemsPerRead) {
		sizes := make([]*redis.IntCmd, len(chunk))
		err := v.DB.Pipe(ctx, func(p redis.Pipeliner) {
			for i, key := range chunk {
				sizes[i] = p.MemoryUsage(ctx, key.Name)
			}
		})
		if fault.CodeOf(err) == fault.Internal {
			return fault.New(fault.Forbidden, "memory_usage_refused", "this Redis does not tell how much memory a key takes (%v)", err)
		} else if err != nil {
			return err
		}
		for i, key := range chunk {
			if bytes := int(sizes[i].Val()); bytes > 0 {
				m.count(key, bytes)
			}
		}
	}
	return nil
}

func (m *measurement) count(key keyspace.Key, bytes int) {
	row, event := key.Kind.Usage(key.Suffix)
	m.byRow[row] += bytes + keyOverhead
	if event != "" {
		m.byEvent[event] += bytes + keyOverhead
	}
	if bytes > m.largest.Bytes {
		*m.largest = Share{Name: key.Name, Bytes: bytes}
	}
}
