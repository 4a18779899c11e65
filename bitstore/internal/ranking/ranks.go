package ranking

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

var (
	readScript      = Lua.Script("read")
	summarizeScript = Lua.Script("summarize")
)

// Depth is how many users [Ranks.Top] can list.
const Depth = 1000

// usualLeaders is well over a shard's share of the top. A shard that has more of it is rebuilt with more.
func usualLeaders(shards int) int { return min(2*Depth/shards+32, Depth) }

// Ranks is one process's copy of a program's ranks in all shards.
type Ranks struct {
	space   *keyspace.Space
	program string
	states  []atomic.Pointer[state]
}

// New returns ranks that have read nothing yet.
func New(space *keyspace.Space, program string) *Ranks {
	return &Ranks{space, program, make([]atomic.Pointer[state], len(space.Shards))}
}

func (r *Ranks) leaders() int { return usualLeaders(len(r.space.Shards)) }

// update is what lua/read.lua returns.
type update struct {
	hasRecords       bool
	continues        bool // the entries follow those of the state that was asked about
	version, summary string
	entries          []string
}

// unread has a version that is no summary's, not even a missing one's.
var unread = &state{version: "?"}

func (r *Ranks) readCall(sh *keyspace.Shard, known *state) conn.Call {
	return conn.Call{Script: readScript, Keys: []string{summaryKey.In(sh, r.program), Log.In(sh, r.program), member.Records.In(sh, r.program)}, Args: []any{known.version, known.entries, known.last}}
}

func parseUpdate(reply *redis.Cmd) (update, error) {
	texts, err := reply.StringSlice()
	if len(texts) == 0 {
		return update{}, err
	}
	return update{true, texts[1] == "1", texts[0], texts[2], texts[3:]}, nil
}

func (r *Ranks) readUpdate(ctx context.Context, sh *keyspace.Shard, known *state) (update, error) {
	call := r.readCall(sh, known)
	return parseUpdate(sh.DB.Run(ctx, call.Script, call.Keys, call.Args...))
}

// read returns the present state of some shards, in one round trip unless any has to be rebuilt.
func (r *Ranks) read(ctx context.Context, shards []*keyspace.Shard, today civil.Day) ([]*state, error) {
	states, replies := make([]*state, len(shards)), make([]*redis.Cmd, len(shards))
	err := r.space.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for i, sh := range shards {
			states[i] = cmp.Or(r.states[sh.Number].Load(), unread)
			call := r.readCall(sh, states[i])
			replies[i] = call.Script.Queue(ctx, p, call.Keys, call.Args...)
		}
	})
	for i := 0; i < len(shards) && err == nil; i++ {
		var u update
		if u, err = parseUpdate(replies[i]); !u.hasRecords {
			states[i] = unread
			continue
		}
		if !u.continues {
			states[i] = parseState(u.summary)
		}
		if states[i] = states[i].after(u.entries, r.leaders()); states[i] == nil || states[i].from > today {
			states[i], err = r.rebuild(ctx, shards[i], today, r.leaders())
		} else {
			r.states[shards[i].Number].Store(states[i])
		}
	}
	return states, err
}

// store makes a state the shard's summary, unless someone else has been first.
func (r *Ranks) store(ctx context.Context, sh *keyspace.Shard, s *state, today civil.Day) error {
	next := s.summarized(today - 1) // another server's clock may be behind
	written, err := sh.DB.Run(ctx, summarizeScript, []string{summaryKey.In(sh, r.program), Log.In(sh, r.program)}, s.version, s.entries, next.encode()).Bool()
	if written {
		r.states[sh.Number].Store(next)
	}
	return err
}

// readAhead applies the log without a script, through which each entry would be copied twice. The summary may be replaced
// between its two commands, but every read checks the version again before it uses a state.
func (r *Ranks) readAhead(ctx context.Context, sh *keyspace.Shard) error {
	known := cmp.Or(r.states[sh.Number].Load(), unread)
	var version *redis.StringCmd
	err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
		version = p.GetRange(ctx, summaryKey.In(sh, r.program), 0, codec.TokenLength-1)
	})
	if err != nil || version.Val() != known.version {
		return err
	}
	var entries *redis.StringSliceCmd
	err = sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
		entries = p.LRange(ctx, Log.In(sh, r.program), int64(max(known.entries-1, 0)), -1)
	})
	if err != nil {
		return err
	}
	if next := known.afterOverlapping(entries.Val(), r.leaders()); next != nil {
		r.states[sh.Number].CompareAndSwap(known, next)
	}
	return nil
}

// Shorten moves a shard's log into its summary, and builds that if it is missing.
func (r *Ranks) Shorten(ctx context.Context, sh *keyspace.Shard, today civil.Day) error {
	if err := r.readAhead(ctx, sh); err != nil {
		return err
	}
	states, err := r.read(ctx, []*keyspace.Shard{sh}, today)
	if err != nil || states[0].entries == 0 {
		return err
	}
	if hold, err := sh.DB.Get(ctx, holdKey.In(sh, r.program)); err != nil || len(hold) > 0 {
		return err
	}
	return r.store(ctx, sh, states[0], today)
}

// Counts is how many users have each value in each group, at one moment.
type Counts struct{ states []*state }

// Counts reads all shards.
func (r *Ranks) Counts(ctx context.Context, today civil.Day) (Counts, error) {
	states, err := r.read(ctx, r.space.Shards, today)
	if err != nil {
		return Counts{}, err
	}
	return Counts{states}, nil
}

// AtLeast counts the users of some groups who have value or more.
func (c Counts) AtLeast(groups Groups, value int) (users int) {
	for _, s := range c.states {
		for _, t := range s.tablesOf(groups) {
			users += t.atLeast(value)
		}
	}
	return users
}

func (s *state) tablesOf(groups Groups) (tables []*table) {
	for g, t := range s.tables {
		if groups(g) {
			tables = append(tables, t)
		}
	}
	return tables
}

// Top returns up to depth of the first users of some groups, in order.
func (r *Ranks) Top(ctx context.Context, groups Groups, depth int, today civil.Day) ([]Leader, error) {
	states, err := r.read(ctx, r.space.Shards, today)
	// A shard whose leaders are too few gets the usual number again and, if that is not enough, as many as can be listed.
	rebuilds := make([]int, len(states))
	for err == nil {
		top, last := firstOf(states, groups, depth)
		isWhole := true
		for i := 0; i < len(states) && err == nil; i++ {
			if rebuilds[i] < 2 && slices.ContainsFunc(states[i].tablesOf(groups), func(t *table) bool { return t.hides(last) }) {
				states[i], err = r.rebuild(ctx, r.space.Shards[i], today, []int{r.leaders(), Depth}[rebuilds[i]])
				rebuilds[i], isWhole = rebuilds[i]+1, false
			}
		}
		if isWhole {
			return top, nil
		}
	}
	return nil, err
}

// firstOf returns the first leaders, and the last of them if there are as many as depth.
func firstOf(states []*state, groups Groups, depth int) (top []Leader, last *Leader) {
	for _, s := range states {
		for _, t := range s.tablesOf(groups) {
			top = append(top, t.leaders[:min(depth, len(t.leaders))]...)
		}
	}
	if slices.SortFunc(top, compare); len(top) < depth {
		return top, nil
	}
	return top[:depth], &top[depth-1]
}
