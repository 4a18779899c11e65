// Package upkeep looks after a store as a whole: import, backup, restore, check, erasing, merging, expiry and memory.
// It imports no subject, but works from the kinds of key that they declare.
package upkeep

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/jobs"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/moves"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
)

// Maintenance looks after the store as a whole.
type Maintenance struct {
	env     *subject.Env
	space   *keyspace.Space
	catalog *catalog.Catalog
	values  *events.Dictionary
	log     *audit.Log
	runner  *jobs.Runner
	mover   *mover

	erasures atomic.Int64 // that this process has tried
}

var kinds keyspace.Kinds

func init() { subject.Register(subject.Declarations{Kinds: slices.Concat(kinds, moves.Kinds)}, open) }

func open(env *subject.Env) {
	m := &Maintenance{
		env:     env,
		space:   env.Space,
		catalog: env.Catalog,
		values:  env.Selector.Values,
		log:     env.Log,
		runner:  &jobs.Runner{Meta: env.Space.Meta, Clock: env.Clock, Term: jobs.UsualTerm},
	}
	m.mover = &mover{m: m, working: make([]sync.Mutex, len(env.Space.Shards))}
	env.Add(m, &Eraser{m: m}, &Merger{m: m})
	env.FinishMovesSoon = m.mover.finishSoon
	env.Account = m.mover.account
	env.Closers = append(env.Closers, m.mover.close)
	env.Restore = m.restore
}

func (m *Maintenance) view(sh *keyspace.Shard, c *config.Config) keyspace.View {
	return keyspace.View{Shard: sh, Space: m.space, Config: c, Now: m.catalog.Clock.Now()}
}

func (m *Maintenance) freshView(ctx context.Context, sh *keyspace.Shard) (keyspace.View, error) {
	c, err := m.catalog.Fresh(ctx)
	return m.view(sh, c), err
}
