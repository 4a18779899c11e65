// Package series stores sets of users by day. It is the only package that knows how: the others ask it for sets,
// counts or one user's days, and their scripts write through its Lua libraries.
package series

import (
	"context"
	"embed"
	"strconv"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/calendar"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/lua"
)

// Name names a series.
type Name string

const eventPrefix = "e:"

// Event returns the series of the users who did an event.
func Event(event string) Name { return Name(eventPrefix + event) }

// Exposure returns the series of those whom the hash first assigned to one side of a flag in a stretch or,
// for stretch 0, of all who were served that value.
func Exposure(flag string, stretch int, on bool) Name {
	return Name("x:" + strconv.Itoa(stretch) + ":" + strconv.FormatBool(on) + ":" + flag)
}

// Event returns the event of a series, if it has one.
func (n Name) Event() (event string, ok bool) { return strings.CutPrefix(string(n), eventPrefix) }

// ExposureUsage is the row of the Storage page for flags' series.
const ExposureUsage = "Flag exposure"

// Kinds are the keys of all series.
var Kinds keyspace.Kinds

var (
	perSeries = keyspace.Known(func(v keyspace.View) []string { return v.Config.Series() })

	// One day's users. The suffix is DATE:SERIES.
	bitsKey = Kinds.Add(keyspace.Kind{
		Name: "bits", Type: keyspace.String, List: listDays, Backup: keyspace.WithDays, Erase: keyspace.EraseByOffset(eraseDays),
		Usage: func(suffix string) (string, string) {
			name, _ := parseDaySuffix(suffix)
			return usage("Daily bitmaps")(string(name))
		},
	})
	// A series' index: for each day that has a bitmap, its count and its version.
	indexKey = Kinds.Add(keyspace.Kind{
		Name: "tallies", Type: keyspace.Hash, List: perSeries, Backup: keyspace.NotCopied,
		Erase: keyspace.ErasedWithAnother, Usage: usage("Daily counters"),
	})
	// Each user's first day of an event, in two bytes.
	firstsKey = Kinds.Add(keyspace.Kind{
		Name: "firsts", Type: keyspace.String, List: perSeries, Backup: keyspace.WithDays,
		Erase: keyspace.EraseByOffset(eraseFirstDays), Usage: usage("First days"),
	})
)

func usage(row string) keyspace.Usage {
	return func(name string) (string, string) {
		if event, ok := Name(name).Event(); ok {
			return row, event
		}
		return ExposureUsage, ""
	}
}

func daySuffix(name Name, day civil.Day) string { return day.String() + ":" + string(name) }

func parseDaySuffix(suffix string) (Name, civil.Day) {
	date, name, _ := strings.Cut(suffix, ":")
	day, _ := civil.ParseDay(date)
	return Name(name), day
}

func (n Name) bits(sh *keyspace.Shard, day civil.Day) string {
	return bitsKey.Named(sh, daySuffix(n, day))
}
func (n Name) index(sh *keyspace.Shard) string  { return indexKey.Named(sh, string(n)) }
func (n Name) firsts(sh *keyspace.Shard) string { return firstsKey.Named(sh, string(n)) }

// DayKeys returns what a script needs in KEYS to write one day. It passes their position to the libraries.
func (n Name) DayKeys(sh *keyspace.Shard, day civil.Day) []string {
	return []string{n.bits(sh, day), n.index(sh), n.firsts(sh)}
}

func listDays(ctx context.Context, v keyspace.View) (suffixes []string, err error) {
	names := v.Config.Series()
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = Name(name).index(v.Shard)
	}
	err = eachIndex(ctx, v.DB, keys, calendar.AllDays, func(i int, ix index) {
		for _, c := range ix.counters {
			suffixes = append(suffixes, daySuffix(Name(names[i]), c.day))
		}
	})
	return suffixes, err
}

// PlannedBytes calculates the memory of one series in a shard, and of its largest day.
// A key costs keyBytes apart from its value.
func PlannedBytes(users, days, keyBytes float64) (total, day float64) {
	const counterBytes = 20
	day = directory.Allocation(users / 8)
	return days*(day+keyBytes+counterBytes) + directory.Allocation(users*2), day
}

//go:embed lua
var luaFiles embed.FS

// Lua has the libraries "day_keys", "days", "more_days" and "open_days", and those of the directory.
var Lua = lua.NewFolder(luaFiles, directory.Lua)
