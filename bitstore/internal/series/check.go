package series

import (
	"context"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/calendar"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

var recountScript = Lua.Script("recount")

// Stored is the series of one shard and their days, as found by their keys and not by their indexes.
type Stored map[Name][]civil.Day

// Owns reports whether a key is of a series.
func Owns(key keyspace.Key) bool { return slices.Contains(Kinds, key.Kind) }

// Add notes a key that [Owns] accepts.
func (s *Stored) Add(key keyspace.Key) {
	if *s == nil {
		*s = Stored{}
	}
	if key.Kind == bitsKey {
		name, day := parseDaySuffix(key.Suffix)
		(*s)[name] = append((*s)[name], day)
	} else if _, seen := (*s)[Name(key.Suffix)]; !seen {
		(*s)[Name(key.Suffix)] = nil
	}
}

// CheckCounters compares the counters with the bitmaps of days, and of the days that the index has.
func (n Name) CheckCounters(ctx context.Context, sh *keyspace.Shard, days []civil.Day, c keyspace.Checker) error {
	indexed, err := n.Days(ctx, sh, calendar.AllDays)
	if err != nil {
		return err
	}
	for chunk := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(append(indexed, days...)))), daysPerScript) {
		keys, args := []string{n.index(sh)}, []any{c.Repair, codec.NewToken()}
		for _, day := range chunk {
			keys, args = append(keys, n.bits(sh, day)), append(args, int(day))
		}
		differing, err := sh.DB.Run(ctx, recountScript, keys, args...).Int64Slice()
		if err != nil {
			return err
		}
		for d := range slices.Chunk(differing, 3) {
			c.Note("%q on %s is counted as %d, and has %d bits", n, civil.Day(d[0]), d[1], d[2])
		}
	}
	return nil
}

// CheckFirstDays finds users who have a day before their first day. A first day that is too early may be one
// that has expired. It returns everyone who has any day.
func (r *Reader) CheckFirstDays(ctx context.Context, sh *keyspace.Shard, name Name, c keyspace.Checker) (everyone bitset.Set, err error) {
	began := map[civil.Day]bitset.Set{}
	err = r.EachDay(ctx, sh, name, calendar.AllDays, func(day civil.Day, users bitset.Set) {
		began[day] = bitset.AndNot(users, everyone)
		everyone.Merge(users)
	})
	if err != nil {
		return nil, err
	}
	late, err := name.lateFirsts(ctx, sh, began)
	if err != nil || len(late) == 0 {
		return everyone, err
	}
	if c.Note("%d users did %q before their first day", len(late)/2, name); c.Repair {
		err = name.lowerFirsts(ctx, sh, late)
	}
	return everyone, err
}
