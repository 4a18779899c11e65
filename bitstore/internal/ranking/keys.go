// Package ranking keeps what the leaderboards need of each shard: how many users have each value, and who leads.
//
// A script that changes a record only appends the change to a log. Readers apply the log to a summary, and whoever finds
// the log long writes a new summary. Both follow from the records, and are rebuilt from those when they are missing.
package ranking

import (
	"embed"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

// Kinds are the package's keys.
var Kinds keyspace.Kinds

var (
	usage = keyspace.CountedAs("Leaderboards")
	// A version, and then the tables as they were before the log. An erasure leaves only a new version.
	summaryKey = member.AddKind(&Kinds, keyspace.Kind{
		Name: "ranks", Type: keyspace.String, Backup: keyspace.NotCopied, Usage: usage,
		Erase: keyspace.Replace(func() []byte { return []byte(codec.NewToken()) }).AtOnce(),
	}, nil)
	// Log has the changes since the summary. Each is a record's standing before and after, its offset, a space and its ID.
	Log = member.AddKind(&Kinds, keyspace.Kind{
		Name: "rank-log", Type: keyspace.List, Backup: keyspace.NotCopied, Erase: keyspace.Replace(nil).AtOnce(), Usage: usage,
	}, nil)
	// It exists for some seconds while a rebuild needs the log to stay as it is.
	holdKey = member.AddKind(&Kinds, keyspace.Kind{
		Name: "rank-hold", Type: keyspace.String, Backup: keyspace.NotCopied, Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
	}, nil)
	// Format 1 had everyone in three sorted sets.
	_ = Kinds.Add(keyspace.Kind{
		Name: "board", Type: keyspace.SortedSet, Obsolete: true, Backup: keyspace.NotCopied, Erase: keyspace.RemoveMember, Usage: usage,
		List: keyspace.Known(func(keyspace.View) []string { return []string{"current", "longest", "month"} }),
	})
)

// Keys are those that each program has.
var Keys = []member.ProgramKind{summaryKey, Log, holdKey}

// LongLog is the length at which a log is due for [Ranks.Shorten].
const LongLog = 512

//go:embed lua
var luaFiles embed.FS

// Lua has the library "rank_log".
var Lua = conn.LoadScripts(luaFiles)

// PlannedBytes calculates the memory of a shard's boards, with a log that is half way to being long.
func PlannedBytes(users, idBytes float64, shards int) float64 {
	const tables, countBytes = 6, 1000
	return tables*min(users, float64(usualLeaders(shards)))*(idBytes+5) + countBytes + min(users, LongLog/2)*(2*float64(member.StandingSize)+idBytes+8)
}
