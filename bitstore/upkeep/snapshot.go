package upkeep

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/ledger"
)

// keySet has keys by name.
type keySet map[string]keyspace.Key

// add reports whether any of keys was new.
func (s keySet) add(keys ...keyspace.Key) bool {
	before := len(s)
	for _, key := range keys {
		s[key.Name] = key
	}
	return len(s) > before
}

func (s keySet) sorted() []keyspace.Key {
	return slices.SortedFunc(maps.Values(s), func(a, b keyspace.Key) int { return strings.Compare(a.Name, b.Name) })
}

// addListed adds the keys that a shard can have now, and reports whether any was new.
func (m *Maintenance) addListed(ctx context.Context, sh *keyspace.Shard, keys keySet) (bool, error) {
	v, err := m.freshView(ctx, sh)
	if err != nil {
		return false, err
	}
	listed, err := m.env.Kinds.Where(isCopied).Keys(ctx, v)
	return keys.add(listed...), err
}

// snapshot reads a shard as of one moment. Packed days and the ledger are most of its bytes and change little, so they are
// read ahead, and one transaction reads the rest. If that shows that a key was missed or has changed, the next one takes that key too.
func (m *Maintenance) snapshot(ctx context.Context, sh *keyspace.Shard, found []keyspace.Key) ([]value, error) {
	keys := keySet{}
	keys.add(found...)
	if _, err := m.addListed(ctx, sh, keys); err != nil {
		return nil, err
	}
	ahead, err := readAhead(ctx, sh, keys)
	if err != nil {
		return nil, err
	}
	now := m.catalog.Clock.Now()
	for {
		entries, err := ledger.StartCopy(ctx, sh)
		if err != nil {
			return nil, err
		}
		rest := slices.DeleteFunc(keys.sorted(), func(key keyspace.Key) bool {
			return ahead.has(key) || isCopiedAfter(key, now) || key.Kind == ledger.EntriesKey
		})
		var values []value
		err = sh.DB.AtOneMoment(ctx, func(p redis.Pipeliner) {
			values = queueReads(ctx, p, rest)
			entries.CatchUp(ctx, p)
		})
		if err != nil {
			return nil, err
		}
		unchanged, isWhole := ahead.matching(partsIn(values), keys)
		hasGrown, err := m.addListed(ctx, sh, keys)
		if err != nil {
			return nil, err
		}
		if isWhole && !hasGrown && entries.HasCaughtUp() {
			values = append(values, unscored(ctx, keys[ledger.EntriesKey.In(sh)], entries.Members()))
			later, err := readAfter(ctx, sh, keys, now, offsetsIn(values))
			return slices.Concat(values, unchanged, later), err
		}
	}
}

func isCopiedAfter(key keyspace.Key, now time.Time) bool {
	return key.Kind.IsCopiedAfter != nil && key.Kind.IsCopiedAfter(key, now)
}

func offsetsIn(values []value) int {
	names := slices.IndexFunc(values, func(v value) bool { return v.key.Kind == directory.Names })
	return len(values[names].reply.(*redis.StringSliceCmd).Val())
}

// readAfter leaves out the users who came after the snapshot, as a restored store gives their offsets to others.
func readAfter(ctx context.Context, sh *keyspace.Shard, keys keySet, now time.Time, offsets int) (values []value, err error) {
	later := slices.DeleteFunc(keys.sorted(), func(key keyspace.Key) bool { return !isCopiedAfter(key, now) })
	for some := range slices.Chunk(later, partsPerRoundTrip) {
		if err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) { values = append(values, queueReads(ctx, p, some)...) }); err != nil {
			return nil, err
		}
	}
	for _, v := range values {
		maps.DeleteFunc(v.fields(), func(field, _ string) bool {
			offset, _ := strconv.Atoi(field) // a script wrote it
			return offset >= offsets
		})
	}
	return values, nil
}

// readEarly is a part, with the version that it had just before it was read.
type readEarly struct {
	value
	version string
}

// earlyParts has them by name.
type earlyParts map[string]readEarly

func (e earlyParts) has(key keyspace.Key) bool {
	_, has := e[key.Name]
	return has
}

// matching returns the values of those parts that have not changed since they were read. It leaves
// the others to the next transaction, and reports whether the last one had them all.
func (e earlyParts) matching(parts []keyspace.Part, keys keySet) (unchanged []value, isWhole bool) {
	isWhole = true
	for _, part := range parts {
		early, wasRead := e[part.Key.Name]
		if wasRead && early.version == part.Version {
			unchanged = append(unchanged, early.value)
			continue
		}
		delete(e, part.Key.Name)
		if isNew := keys.add(part.Key); isNew || wasRead {
			isWhole = false
		}
	}
	return unchanged, isWhole
}

const partsPerRoundTrip = 8

func readAhead(ctx context.Context, sh *keyspace.Shard, keys keySet) (earlyParts, error) {
	indexes, err := readAtOneMoment(ctx, sh, slices.DeleteFunc(keys.sorted(), func(key keyspace.Key) bool { return key.Kind.Parts == nil }))
	if err != nil {
		return nil, err
	}
	early := earlyParts{}
	versioned := slices.DeleteFunc(partsIn(indexes), func(part keyspace.Part) bool { return part.Version == "" })
	for parts := range slices.Chunk(versioned, partsPerRoundTrip) {
		err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
			for _, part := range parts {
				early[part.Key.Name] = readEarly{value: queueRead(ctx, p, part.Key), version: part.Version}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return early, nil
}

func partsIn(values []value) (parts []keyspace.Part) {
	for _, v := range values {
		if v.key.Kind.Parts != nil {
			parts = append(parts, v.key.Kind.Parts(v.key, v.fields())...)
		}
	}
	return parts
}

func readAtOneMoment(ctx context.Context, sh *keyspace.Shard, keys []keyspace.Key) (values []value, err error) {
	err = sh.DB.AtOneMoment(ctx, func(p redis.Pipeliner) { values = queueReads(ctx, p, keys) })
	return values, err
}
