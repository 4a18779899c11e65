package bitstore

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// tally is what a shard keeps beside each day's bitmap, so that counting needs no bitmap.
type tally struct {
	day     Day
	count   int
	version string // never the same for two states of the bitmap
}

// index lists the days of one series that have data in one shard.
type index struct {
	tallies       []tally // sorted by day
	firstsVersion string  // changes when a user's first day moves
}

const (
	firstsField = "firsts"
	// Past this many days it is cheaper to read a shard's whole index than to ask for each day.
	mostDaysByName = 200
)

// allDays covers every day that can be stored.
var allDays = Run{Start: 1, End: maxStreak}

// queueIndex queues a read of the tallies within span, and returns what parses the reply.
func (sh *shard) queueIndex(ctx context.Context, p redis.Pipeliner, s series, span Run) func() index {
	if span.Days() > mostDaysByName {
		all := p.HGetAll(ctx, sh.keys.tallies(s))
		return func() index { return parseIndex(all.Val(), span) }
	}
	fields := []string{firstsField}
	for day := span.Start; day <= span.End; day++ {
		fields = append(fields, strconv.Itoa(int(day)))
	}
	named := p.HMGet(ctx, sh.keys.tallies(s), fields...)
	return func() index {
		var ix index
		for i, value := range named.Val() {
			if text, _ := value.(string); i == 0 {
				ix.firstsVersion = text
			} else if text != "" {
				ix.tallies = append(ix.tallies, parseTally(span.Start+Day(i-1), text))
			}
		}
		return ix
	}
}

func parseTally(day Day, text string) tally {
	digits, _, _ := strings.Cut(text, ":")
	count, _ := strconv.Atoi(digits)
	return tally{day: day, count: count, version: text}
}

func parseIndex(fields map[string]string, span Run) index {
	ix := index{firstsVersion: fields[firstsField]}
	for field, value := range fields {
		if day, err := strconv.Atoi(field); err == nil && span.holds(Day(day)) {
			ix.tallies = append(ix.tallies, parseTally(Day(day), value))
		}
	}
	slices.SortFunc(ix.tallies, func(a, b tally) int { return int(a.day - b.day) })
	return ix
}

func (sh *shard) index(ctx context.Context, s series, span Run) (index, error) {
	var parse func() index
	if err := sh.s.db.Pipe(ctx, func(p redis.Pipeliner) { parse = sh.queueIndex(ctx, p, s, span) }); err != nil {
		return index{}, err
	}
	return parse(), nil
}

// dailyCounts returns the users of each day within span that has any.
func (s *Store) dailyCounts(ctx context.Context, of series, span Run) (map[Day]int, error) {
	counts := map[Day]int{}
	for shards := range slices.Chunk(s.shards, defaultShards) {
		parsers := make([]func() index, len(shards))
		err := s.db.Pipe(ctx, func(p redis.Pipeliner) {
			for i, sh := range shards {
				parsers[i] = sh.queueIndex(ctx, p, of, span)
			}
		})
		if err != nil {
			return nil, err
		}
		for _, parse := range parsers {
			for _, t := range parse().tallies {
				counts[t.day] += t.count
			}
		}
	}
	return counts, nil
}

// extent returns the first and the last day within span that have data, and the sum of the days' users.
func (s *Store) extent(ctx context.Context, of series, span Run) (found Run, total int, err error) {
	counts, err := s.dailyCounts(ctx, of, span)
	for day, users := range counts {
		found.cover(day)
		total += users
	}
	return found, total, err
}
