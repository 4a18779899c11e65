package series

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/calendar"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// counter is what the index keeps for a day, so that counting needs no bitmap.
type counter struct {
	day     civil.Day
	count   int
	version string // never the same for two states of the bitmap
}

// index lists the days of one series that have data in one shard.
type index struct {
	counters      []counter // sorted by day
	firstsVersion string    // changes when a user's first day moves
}

const (
	firstsField = "firsts"
	// Past this many days it is cheaper to read a whole index than to ask for each day.
	mostDaysByName      = 200
	indexesPerRoundTrip = 64
)

// queueIndex queues a read of the counters within span, and returns a function that parses the reply.
func queueIndex(ctx context.Context, p redis.Pipeliner, key string, span civil.Run) func() index {
	if span.Days() > mostDaysByName {
		all := p.HGetAll(ctx, key)
		return func() index { return parseIndex(all.Val(), span) }
	}
	fields := []string{firstsField}
	for day := span.Start; day <= span.End; day++ {
		fields = append(fields, strconv.Itoa(int(day)))
	}
	named := p.HMGet(ctx, key, fields...)
	return func() index {
		var ix index
		for i, value := range named.Val() {
			if text, _ := value.(string); i == 0 {
				ix.firstsVersion = text
			} else if text != "" {
				ix.counters = append(ix.counters, parseCounter(span.Start+civil.Day(i-1), text))
			}
		}
		return ix
	}
}

func parseCounter(day civil.Day, text string) counter {
	digits, _, _ := strings.Cut(text, ":")
	count, _ := strconv.Atoi(digits)
	return counter{day: day, count: count, version: text}
}

func parseIndex(fields map[string]string, span civil.Run) index {
	ix := index{firstsVersion: fields[firstsField]}
	for field, value := range fields {
		if day, err := strconv.Atoi(field); err == nil && span.Holds(civil.Day(day)) {
			ix.counters = append(ix.counters, parseCounter(civil.Day(day), value))
		}
	}
	slices.SortFunc(ix.counters, func(a, b counter) int { return int(a.day - b.day) })
	return ix
}

func readIndex(ctx context.Context, sh *keyspace.Shard, name Name, span civil.Run) (found index, err error) {
	err = eachIndex(ctx, sh.DB, []string{name.index(sh)}, span, func(_ int, ix index) { found = ix })
	return found, err
}

// eachIndex reads many indexes in few round trips, and visits each with its position in keys.
func eachIndex(ctx context.Context, db *conn.Client, keys []string, span civil.Run, visit func(int, index)) error {
	for start := 0; start < len(keys); start += indexesPerRoundTrip {
		var parsers []func() index
		err := db.Pipe(ctx, func(p redis.Pipeliner) {
			for _, key := range keys[start:min(start+indexesPerRoundTrip, len(keys))] {
				parsers = append(parsers, queueIndex(ctx, p, key, span))
			}
		})
		if err != nil {
			return err
		}
		for i, parse := range parsers {
			visit(start+i, parse())
		}
	}
	return nil
}

// Days returns, in order, the days within span that have users in a shard.
func (n Name) Days(ctx context.Context, sh *keyspace.Shard, span civil.Run) ([]civil.Day, error) {
	ix, err := readIndex(ctx, sh, n, span)
	days := make([]civil.Day, len(ix.counters))
	for i, c := range ix.counters {
		days[i] = c.day
	}
	return days, err
}

// Counts returns the number of users of each day within span that has any.
func (n Name) Counts(ctx context.Context, space *keyspace.Space, span civil.Run) (map[civil.Day]int, error) {
	keys, counts := make([]string, len(space.Shards)), map[civil.Day]int{}
	for i, sh := range space.Shards {
		keys[i] = n.index(sh)
	}
	return counts, eachIndex(ctx, space.DB, keys, span, func(_ int, ix index) {
		for _, c := range ix.counters {
			counts[c.day] += c.count
		}
	})
}

// Extent returns the first and the last day within span that have data, and the sum of the days' users.
func (n Name) Extent(ctx context.Context, space *keyspace.Space, span civil.Run) (found civil.Run, total int, err error) {
	counts, err := n.Counts(ctx, space, span)
	for day, users := range counts {
		found, total = calendar.Extend(found, day), total+users
	}
	return found, total, err
}
