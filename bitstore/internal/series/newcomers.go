package series

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// newcomers is the stored first days of a shard, completed with its open days.
type newcomers struct {
	cached
	ix    *index
	moved bool                     // an open day is earlier than a stored first day, so these are a changed copy
	fresh map[civil.Day]bitset.Set // those who have no stored first day, by their first open one
}

// newcomers is right for all first days up to until.
func (r *Reader) newcomers(ctx context.Context, sh *keyspace.Shard, name Name, until civil.Day) (n *newcomers, err error) {
	err = name.withIndex(ctx, sh, func(ix *index) (err error) {
		n = &newcomers{ix: ix, fresh: map[civil.Day]bitset.Set{}}
		n.cached, err = r.storedFirsts(ctx, ix)
		if err != nil {
			return err
		}
		seen := n.firsts.everyone
		return ix.eachDay(ctx, ix.openDays(civil.Span(1, until)), nil, nil, func(day civil.Day, users bitset.Set) {
			if day < n.extent.End {
				n.moveEarlier(day, users)
			}
			if fresh := bitset.AndNot(users, seen).Trimmed(); len(fresh) > 0 {
				n.fresh[day] = fresh
				seen = bitset.Or(seen, fresh)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	if n.moved {
		n.extent = n.firsts.findExtent()
	}
	return n, nil
}

func (n *newcomers) moveEarlier(day civil.Day, users bitset.Set) {
	for offset := range users.All() {
		if n.firsts.at(offset) <= day {
			continue
		}
		if !n.moved {
			n.firsts = &firstDays{days: slices.Clone(n.firsts.days), everyone: slices.Clone(n.firsts.everyone)}
			n.moved = true
		}
		n.firsts.set(offset, day)
	}
}

func (r *Reader) storedFirsts(ctx context.Context, ix *index) (c cached, err error) {
	c, found := r.cache.Get(ix.cacheKey(firstsField), ix.firsts)
	if found {
		return c, nil
	}
	c.firsts, err = ix.readFirsts(ctx)
	if err != nil {
		return c, err
	}
	c.extent = c.firsts.findExtent()
	if ix.firsts != "" { // format 1 may have given them no version
		r.cache.Put(ix.cacheKey(firstsField), ix.firsts, c, c.bytes())
	}
	return c, nil
}

func (ix *index) readFirsts(ctx context.Context) (*firstDays, error) {
	var stored *redis.StringCmd
	if err := ix.read(ctx, nil, func(p redis.Pipeliner) { stored = p.Get(ctx, ix.name.firsts(ix.sh)) }); err != nil {
		return nil, err
	}
	firsts, err := parseFirstDays(conn.Bytes(stored))
	return firsts, damaged(ix.name.firsts(ix.sh), err)
}

// cohorts returns the users whose stored first day is each day of a pack.
func (r *Reader) cohorts(n *newcomers, start civil.Day) *[daysPerPack]bitset.Set {
	if n.moved || n.ix.firsts == "" {
		return n.firsts.byDay(start)
	}
	key := n.ix.cacheKey(firstsField + openField(start))
	c, found := r.cache.Get(key, n.ix.firsts)
	if !found {
		c.days = n.firsts.byDay(start)
		r.cache.Put(key, n.ix.firsts, c, c.bytes())
	}
	return c.days
}

// EachNewcomers visits, in order, the users whose first day ever is each day within span.
func (r *Reader) EachNewcomers(
	ctx context.Context, sh *keyspace.Shard, name Name, span civil.Run, visit func(civil.Day, bitset.Set),
) error {
	if parts := name.parts(); parts != nil {
		return r.eachNewcomersOfAny(ctx, sh, parts, span, visit)
	}
	n, err := r.newcomers(ctx, sh, name, span.End)
	if err != nil {
		return err
	}
	var cohorts *[daysPerPack]bitset.Set
	for day := max(span.Start, 1); day <= span.End; day++ {
		users := n.fresh[day]
		if n.extent.Holds(day) {
			if cohorts == nil || day == packStart(day) {
				cohorts = r.cohorts(n, packStart(day))
			}
			if stored := cohorts[day-packStart(day)]; users == nil {
				users = stored
			} else {
				users.Merge(stored)
			}
		}
		if users != nil {
			visit(day, users)
		}
	}
	return nil
}

// BeganIn returns the users whose first day ever is within span, even if that day has expired.
func (r *Reader) BeganIn(ctx context.Context, sh *keyspace.Shard, name Name, span civil.Run) (users bitset.Set, err error) {
	if parts := name.parts(); parts != nil {
		return r.firstBeganAnyIn(ctx, sh, parts, span)
	}
	n, err := r.newcomers(ctx, sh, name, span.End)
	if err != nil {
		return nil, err
	}
	for offset, day := range slices.Backward(n.firsts.days) {
		if day != 0 && span.Holds(civil.Day(day)) {
			users.Add(offset)
		}
	}
	for day, fresh := range n.fresh {
		if span.Holds(day) {
			users.Merge(fresh)
		}
	}
	return users, nil
}

// NewcomerExtent returns the earliest and the latest of all users' first days.
func (r *Reader) NewcomerExtent(ctx context.Context, space *keyspace.Space, name Name) (all civil.Run, err error) {
	if parts := name.parts(); parts != nil {
		return extentOfAny(parts, func(part Name) (civil.Run, error) { return r.NewcomerExtent(ctx, space, part) })
	}
	var mu sync.Mutex
	err = space.EachShard(ctx, func(ctx context.Context, sh *keyspace.Shard) error {
		n, err := r.newcomers(ctx, sh, name, civil.AllDays.End)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		for _, day := range append(slices.Collect(maps.Keys(n.fresh)), n.extent.Start, n.extent.End) {
			all = civil.Extend(all, day)
		}
		return nil
	})
	return all, err
}
