package upkeep

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Each server reads the rules of the store's zone from its own machine. They publish a digest of those rules,
// so that a difference is reported before it puts one moment on two days.
const (
	zoneCheckEvery = time.Minute
	zoneRulesLast  = 3 * zoneCheckEvery
)

// The digests of running servers, with when each was last published in Unix seconds.
var zoneRulesKey = kinds.Add(keyspace.Kind{
	Name: "zone-rules", Meta: true, Type: keyspace.SortedSet, Backup: keyspace.NotCopied, InEmptyStore: true,
	Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
})

// zoneRules returns a digest of a zone's offsets, over all the years that a store can hold.
func zoneRules(zone *time.Location) string {
	var changes []byte
	previous := math.MinInt
	for t := time.Unix(0, 0).In(zone); t.Year() <= civil.LastYear; {
		if _, offset := t.Zone(); offset != previous {
			changes = fmt.Appendln(changes, t.Unix(), offset)
			previous = offset
		}
		_, end := t.ZoneBounds()
		if end.IsZero() {
			break
		}
		t = t.Add(time.Second)
		if end.After(t) { // at the end of a leap year, ZoneBounds may not move on
			t = end
		} else {
			t = t.Add(24 * time.Hour)
		}
	}
	return codec.Digest(string(changes))
}

func (m *Maintenance) watchZoneRules(ctx context.Context) {
	key, ours := zoneRulesKey.In(m.space.Meta), zoneRules(m.catalog.Clock.Zone)
	for warned := false; ctx.Err() == nil; {
		now := m.catalog.Clock.Now()
		_ = m.space.DB.Pipe(ctx, func(p redis.Pipeliner) { // it is tried again
			p.ZAdd(ctx, key, redis.Z{Score: float64(now.Unix()), Member: ours})
			p.ZRemRangeByScore(ctx, key, "-inf", fmt.Sprint(now.Add(-zoneRulesLast).Unix()))
		})
		warning := m.zoneWarning(ctx)
		if warning != nil && !warned {
			slog.Warn(warning.Error())
		}
		warned = warning != nil
		select {
		case <-ctx.Done():
		case <-time.After(zoneCheckEvery):
		}
	}
}

// zoneWarning says why servers may disagree on a day, if they may.
func (m *Maintenance) zoneWarning(ctx context.Context) error {
	name := m.catalog.Identity.TimeZone
	if !m.catalog.Identity.HasPortableZone() {
		return fault.New(fault.Conflict, "zone_not_portable",
			"this store's time zone is %q, which means something else on each machine; give every server's machine the same zone", name)
	}
	var running *redis.StringSliceCmd
	since := fmt.Sprint(m.catalog.Clock.Now().Add(-zoneRulesLast).Unix())
	err := m.space.DB.Pipe(ctx, func(p redis.Pipeliner) {
		running = p.ZRangeByScore(ctx, zoneRulesKey.In(m.space.Meta), &redis.ZRangeBy{Min: since, Max: "+inf"})
	})
	ours := zoneRules(m.catalog.Clock.Zone)
	if err != nil || !slices.ContainsFunc(running.Val(), func(theirs string) bool { return theirs != ours }) {
		return nil //nolint:nilerr // an outage is reported elsewhere
	}
	return fault.New(fault.Conflict, "zone_rules_differ",
		"the servers of this store have different rules for %s, so they may put one moment on different days; "+
			"update tzdata on each, and restart them", name)
}
