package bitstore

import (
	"context"
	"maps"
	"slices"

	"github.com/redis/go-redis/v9"
)

// The config says which keys can exist, so requests find them all without SCAN.

// allSeries lists every series that can have data.
func (c *config) allSeries() (all []series) {
	for _, name := range slices.Sorted(maps.Keys(c.events)) {
		all = append(all, eventSeries(name))
	}
	for key, flag := range c.flags {
		for stretch := range flag.Stretch + 1 {
			all = append(all, exposureSeries(key, stretch, true), exposureSeries(key, stretch, false))
		}
	}
	return all
}

// indexes reads the whole index of some series.
func (sh *shard) indexes(ctx context.Context, all []series) (map[series]index, error) {
	indexes := map[series]index{}
	for chunk := range slices.Chunk(all, 64) {
		parsers := make([]func() index, len(chunk))
		err := sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
			for i, s := range chunk {
				parsers[i] = sh.queueIndex(ctx, p, s, allDays)
			}
		})
		if err != nil {
			return nil, err
		}
		for i, s := range chunk {
			indexes[s] = parsers[i]()
		}
	}
	return indexes, nil
}

// plainBitmaps lists the shard's bitmaps that belong to no series.
func (sh *shard) plainBitmaps(c *config) []string {
	k, now := sh.keys, sh.s.Now()
	keys := append(k.slicesWithin(maxPresenceWindow+4*sliceLength, now), k.known())
	for age := range int64(quartersKept + 3) {
		keys = append(keys, k.seen(now.Unix()/quarterLength-age))
	}
	for name := range c.marks {
		keys = append(keys, k.mark(name))
	}
	for id := range c.audiences {
		keys = append(keys, k.snapshot(id))
	}
	for key, flag := range c.flags {
		for stretch := range flag.Stretch {
			keys = append(keys, k.assigned(key, stretch+1))
		}
	}
	return keys
}

// inventory lists the keys that the shard can have, apart from a few that stay small.
func (sh *shard) inventory(ctx context.Context, c *config) ([]string, error) {
	k := sh.keys
	keys := append(sh.plainBitmaps(c), k.names(), k.records(), k.changes(), k.past(), k.outbox(), k.outboxDue())
	for n := range idBuckets {
		keys = append(keys, k.idBucket(n))
	}
	for _, b := range allBoards {
		keys = append(keys, k.board(b))
	}
	for year := firstYear; year <= c.floor(CheckinEvent, sh.s.Today()).Time().Year(); year++ {
		keys = append(keys, k.pastYear(year))
	}
	indexes, err := sh.indexes(ctx, c.allSeries())
	for s, ix := range indexes {
		keys = append(keys, k.tallies(s), k.firsts(s))
		for _, t := range ix.tallies {
			if keys = append(keys, k.bits(s, t.day)); s == checkinSeries {
				keys = append(keys, k.notes(t.day))
			}
		}
	}
	return keys, err
}

func (s *Store) metaInventory(c *config) []string {
	keys := []string{s.meta.config(), s.meta.audit()}
	for key := range c.flags {
		keys = append(keys, s.meta.flagHistory(key))
	}
	return keys
}
