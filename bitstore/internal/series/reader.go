package series

import (
	"context"
	"strconv"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/lru"
)

// Reader reads days as sets, through a cache of what is packed. The sets are shared: do not modify them.
type Reader struct{ cache *lru.Cache[cached] }

// cached is what is known of one key at one version.
type cached struct {
	head   *pack
	days   *[daysPerPack]bitset.Set // nil for a day that was not read
	firsts *firstDays
	extent civil.Run // of the first days

	// See [Reader.ByGroup].
	layout   *bitset.Layout
	layoutID string
	moved    bitset.Set
}

func (c cached) bytes() (size int) {
	const headBytes, sliceBytes = 2500, 24
	if c.head != nil {
		size += headBytes
	}
	if c.days != nil {
		for _, users := range c.days {
			size += sliceBytes + cap(users)*8
		}
	}
	if c.firsts != nil {
		size += len(c.firsts.days)*2 + len(c.firsts.everyone)*8
	}
	return size
}

// NewReader returns a reader that keeps up to cacheBytes of sets.
func NewReader(cacheBytes int) *Reader { return &Reader{lru.New[cached](cacheBytes)} }

// Visitor is [Reader.EachDay] or [Reader.EachNewcomers].
type Visitor func(context.Context, *keyspace.Shard, Name, civil.Run, func(civil.Day, bitset.Set)) error

func (ix *index) cacheKey(what string) string {
	return strconv.Itoa(ix.sh.Number) + ":" + what + ":" + string(ix.name)
}

// EachDay visits, in order, the users of each day within span that has any.
func (r *Reader) EachDay(ctx context.Context, sh *keyspace.Shard, name Name, span civil.Run, visit func(civil.Day, bitset.Set)) error {
	if parts := name.parts(); parts != nil {
		return eachOfAny(ctx, sh, parts, span, r.EachDay, visit)
	}
	return name.withIndex(ctx, sh, func(ix *index) error {
		h, known := heads{}, &cachedDays{cache: r.cache, ix: ix}
		var unknown []civil.Day
		for _, start := range ix.packsIn(span) {
			if c, found := r.cache.Get(ix.cacheKey(packField(start)), ix.packs[start]); found {
				h[start] = c.head
			} else {
				unknown = append(unknown, start)
			}
		}
		if len(unknown) > 0 {
			if err := ix.readHeads(ctx, unknown, h); err != nil {
				return err
			}
		}
		known.heads = h
		defer known.leave()
		return ix.eachDay(ctx, ix.days(span, h), h, known, func(day civil.Day, users bitset.Set) {
			span.Start = day + 1 // where another try goes on
			visit(day, users)
		})
	})
}

// cachedDays goes through the cache one pack at a time.
type cachedDays struct {
	cache *lru.Cache[cached]
	ix    *index
	heads heads

	start   civil.Day
	days    [daysPerPack]bitset.Set
	changed bool
}

func (c *cachedDays) enter(day civil.Day) *bitset.Set {
	if start := packStart(day); start != c.start {
		c.leave()
		c.start = start
		c.days = [daysPerPack]bitset.Set{}
		if found, ok := c.cache.Get(c.ix.cacheKey(packField(start)), c.ix.packs[start]); ok {
			c.days = *found.days
		}
	}
	return &c.days[day-c.start]
}

func (c *cachedDays) leave() {
	if c.changed {
		entry := cached{head: c.heads[c.start], days: new(c.days)}
		c.cache.Put(c.ix.cacheKey(packField(c.start)), c.ix.packs[c.start], entry, entry.bytes())
	}
	c.changed = false
}

func (c *cachedDays) get(day civil.Day) bitset.Set { return *c.enter(day) }

func (c *cachedDays) put(day civil.Day, users bitset.Set) {
	*c.enter(day) = users
	c.changed = true
}

// Union returns the users of any day within span.
func (r *Reader) Union(ctx context.Context, sh *keyspace.Shard, name Name, span civil.Run) (users bitset.Set, err error) {
	err = r.EachDay(ctx, sh, name, span, func(_ civil.Day, day bitset.Set) { users.Merge(day) })
	return users, err
}
