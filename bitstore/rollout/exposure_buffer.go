package rollout

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/drops"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
)

var exposeScript = scripts.Script("expose")

const (
	exposureDelay = time.Second
	// mostPending bounds memory when Redis cannot keep up. What is dropped does not depend on the value served.
	mostPending = 500_000
	// newIDsPerDay is how many offsets evaluations may hand out a day. An evaluation key is public, and
	// must not be enough to fill Redis with IDs.
	newIDsPerDay = 200_000
)

// exposureGroup is what the users of one write have in common.
type exposureGroup struct {
	flag     string
	stretch  int
	day      civil.Day
	on       bool
	assigned bool // by the hash
}

// exposures holds who was served what, until it is written. Evaluations never wait for that.
type exposures struct {
	space   *keyspace.Space
	dropped *drops.Tally
	writing sync.Mutex

	mu      sync.Mutex
	pending map[exposureGroup]servedAt
	count   int
}

// servedAt has when each user was first served, in Unix milliseconds. Someone erased since then is not written.
type servedAt map[string]int64

func (x *exposures) add(flag *Flag, d Decision, user string, now time.Time) {
	group := exposureGroup{flag.Key, flag.Stretch, civil.DayOf(now), d.On, d.Reason == ReasonPercent && flag.splits()}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.pending == nil {
		x.pending = map[exposureGroup]servedAt{}
		time.AfterFunc(exposureDelay, func() {
			if err := fault.Catch(func() error { return x.flush(context.Background()) }); err != nil {
				slog.Warn("a second of flag exposure was lost", "error", err)
			}
		})
	}
	if x.pending[group] == nil {
		x.pending[group] = servedAt{}
	}
	if _, repeated := x.pending[group][user]; !repeated && x.count < mostPending {
		x.pending[group][strings.Clone(user)] = now.UnixMilli()
		x.count++
	} else if !repeated {
		x.dropped.Note(drops.ExposureBacklog, 1, flag.Key)
	}
}

func (x *exposures) flush(ctx context.Context) error {
	x.writing.Lock()
	defer x.writing.Unlock()
	x.mu.Lock()
	pending, unwritten := x.pending, x.count
	x.pending, x.count = nil, 0
	x.mu.Unlock()

	// Earlier days go first, so that a first exposure is put on its own day.
	for _, g := range slices.SortedFunc(maps.Keys(pending), func(a, b exposureGroup) int { return int(a.day - b.day) }) {
		var calls []conn.Call
		for n, users := range x.space.ByShard(slices.Collect(maps.Keys(pending[g]))) {
			for chunk := range slices.Chunk(users, directory.UsersPerScript) {
				calls = append(calls, x.call(x.space.Shards[n], g, chunk, pending[g]))
			}
		}
		replies, err := x.space.DB.RunAll(ctx, calls)
		if err != nil {
			x.dropped.Note(drops.ExposureBacklog, unwritten, g.flag)
			return err
		}
		unwritten -= len(pending[g])
		for _, reply := range replies {
			pastLimit, _ := reply.Int() // it has succeeded
			x.dropped.Note(drops.ExposureNewUsers, pastLimit, g.flag)
		}
	}
	return nil
}

func (x *exposures) call(sh *keyspace.Shard, g exposureGroup, users []string, times servedAt) conn.Call {
	keys := slices.Concat([]string{
		directory.Names.In(sh), directory.Erased.In(sh), newIDsKey.Named(sh, g.day.String()), assignedKey.Named(sh, assignedSuffix(g.flag, g.stretch)),
	}, series.Exposure(g.flag, 0, g.on).DayKeys(sh, g.day), series.Exposure(g.flag, g.stretch, g.on).DayKeys(sh, g.day))
	var stamps []byte // one argument for all, as the script seldom needs any
	for _, user := range users {
		stamps = fmt.Appendf(stamps, "%s%016d", codec.Digest(user), times[user]-directory.ClockSkew.Milliseconds())
	}
	keys, ids := directory.WithUsers(sh, keys, users)
	args := append([]any{int(g.day), codec.NewToken(), g.assigned, newIDsPerDay / len(x.space.Shards), stamps}, ids...)
	return conn.Call{Script: exposeScript, Keys: keys, Args: args}
}

// Flush writes the exposure that is waiting. That happens by itself within a second, and when the store is closed.
func (f *Flags) Flush(ctx context.Context) error { return f.exposures.flush(ctx) }
