package ranking

import (
	"context"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// LongLog is the length at which a log is due for [Ranks.Trim].
const LongLog = 512

// Cuts is what a writer needs to know of a shard's boards. Its write has to check that Key still begins with Version.
type Cuts struct {
	Key, Version string

	ranks *Ranks
	shard *keyspace.Shard
	state *state
}

// Cuts returns those that were last known. It reads Redis only the first time.
func (r *Ranks) Cuts(ctx context.Context, sh *keyspace.Shard) (Cuts, error) {
	s := r.states[sh.Number].Load()
	if s == nil {
		stored, err := sh.DB.Get(ctx, countsKey.In(sh, r.program))
		if err != nil {
			return Cuts{}, err
		}
		s = parseState(string(stored))
		r.states[sh.Number].CompareAndSwap(nil, s)
	}
	return Cuts{Key: countsKey.In(sh, r.program), Version: s.version, ranks: r, shard: sh, state: s}, nil
}

// Forget is for cuts whose version a write has not found.
func (c Cuts) Forget() {
	known := &c.ranks.states[c.shard.Number]
	if s := known.Load(); s != nil && s.version == c.Version {
		known.CompareAndSwap(s, nil)
	}
}

// Writer adds commands to the write that changes a record.
type Writer interface {
	Do(command, key string, args ...any)
	// Append adds to a list. Its new length says when a log is long.
	Append(key string, entry []byte)
}

// Move writes a change of a user's standing.
func (c Cuts) Move(w Writer, user string, offset int, before, after streak.Standing) {
	m := move{before: placesOf(before), after: placesOf(after), offset: offset, user: user}
	for board, to := range m.after {
		switch from := m.before[board]; {
		case from == to:
		case c.state.leads(to, user):
			w.Do("ZADD", leadersKeys[board].In(c.shard, c.ranks.program), to.score(), user)
		case c.state.leads(from, user):
			w.Do("ZREM", leadersKeys[board].In(c.shard, c.ranks.program), user)
		}
	}
	w.Append(logKey.In(c.shard, c.ranks.program), m.encode())
}

// Trim adds a shard's log to its counts, and cuts each contest down to its room. It builds the boards if they are missing.
func (r *Ranks) Trim(ctx context.Context, sh *keyspace.Shard) error {
	views, err := r.read(ctx, []*keyspace.Shard{sh}, everyLeader)
	if err != nil {
		return err
	}
	v := views[0]
	next := v.renewed(r.now())
	for contest, leaders := range v.leaders(func(g group) bool { return !g.isLostAt(next.At) }) {
		if len(leaders) > next.Room {
			next.Cuts[contest] = leaders[next.Room-1]
		}
	}
	leftOver := slices.DeleteFunc(v.listed, func(l listed) bool { return next.leads(l.place, l.user) })
	if v.entries == 0 && len(leftOver) == 0 {
		return nil
	}
	hold, err := sh.DB.Get(ctx, holdKey.In(sh, r.program))
	if err != nil || len(hold) > 0 {
		return err
	}
	return r.replace(ctx, sh, trimScript, v.state, next, leftOver)
}

// replace runs a script that replaces a shard's summary, unless someone else has been first.
func (r *Ranks) replace(ctx context.Context, sh *keyspace.Shard, script *conn.Script, old, next *state, members []listed) error {
	encoded, err := next.encode()
	if err != nil {
		return err
	}
	args := []any{old.version, old.entries, encoded}
	for _, l := range members {
		args = append(args, l.Board, l.score(), l.user)
	}
	isWritten, err := sh.DB.Run(ctx, script, r.allKeys(sh), args...).Bool()
	if isWritten {
		r.states[sh.Number].Store(next)
	}
	return err
}
