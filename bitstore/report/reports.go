// Package report counts users: active users, retention, lifecycle, stickiness, funnels and drivers.
package report

import (
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
)

// Reports counts users. Every figure is exact, and a report stops when its context is cancelled.
type Reports struct {
	space   *keyspace.Space
	catalog *catalog.Catalog
	rules   *selector.Engine
	days    *series.Reader
}

var ops selector.Ops

// Declarations is for package bitstore.
func Declarations() subject.Declarations {
	return subject.Declarations{Sections: []config.AnySection{viewSection}, Ops: ops}
}

// New is for package bitstore.
func New(space *keyspace.Space, cat *catalog.Catalog, rules *selector.Engine) *Reports {
	return &Reports{space, cat, rules, rules.Days}
}
