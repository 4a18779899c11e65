// Package upkeep looks after a store as a whole: import, backup, restore, check, erasing, expiry and memory.
// It imports no subject, but works from the kinds of key that they declare.
package upkeep

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/jobs"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Maintenance looks after the store as a whole.
type Maintenance struct {
	space     *keyspace.Space
	catalog   *catalog.Catalog
	values    *events.Dictionary
	log       *audit.Log
	leases    *jobs.Runner
	kinds     *keyspace.Kinds // behind pointers, so that a Maintenance can be compared
	work      *Work
	dependent *events.Dependent
}

// Work is what the subjects need done from time to time.
type Work struct {
	Jobs []jobs.Job
	// Expirers each free what is past a limit of their own.
	Expirers []func(context.Context) error
}

// New is for package bitstore.
func New(space *keyspace.Space, cat *catalog.Catalog, values *events.Dictionary, log *audit.Log, kinds keyspace.Kinds, work Work, dependent events.Dependent) (*Maintenance, *Eraser) {
	m := &Maintenance{space, cat, values, log, &jobs.Runner{Meta: space.Meta, Clock: cat.Clock, Term: jobs.UsualTerm}, &kinds, &work, &dependent}
	return m, &Eraser{m: m}
}

func (m *Maintenance) view(sh *keyspace.Shard, c *config.Config) keyspace.View {
	return keyspace.View{Shard: sh, Space: m.space, Config: c, Now: m.catalog.Clock.Now()}
}

func (m *Maintenance) freshView(ctx context.Context, sh *keyspace.Shard) (keyspace.View, error) {
	c, err := m.catalog.Fresh(ctx)
	return m.view(sh, c), err
}
