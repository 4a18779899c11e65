// Package rollout has feature flags: their settings, their evaluation, who was served what, and what that did.
package rollout

import (
	"embed"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/jobs"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/notices"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
)

var (
	kinds keyspace.Kinds
	ops   selector.Ops
)

//go:embed lua
var luaFiles embed.FS

var scripts = conn.LoadScripts(luaFiles, series.Lua, member.Lua)

// Declarations is for package bitstore.
func Declarations() subject.Declarations {
	return subject.Declarations{
		Kinds: kinds, Sections: []config.AnySection{flagSection, armSection, rampSection, limitSection}, Ops: ops, InUse: []selector.InUse{usedByAFlag, usedByARamp},
	}
}

// Flags defines and evaluates feature flags.
type Flags struct {
	space     *keyspace.Space
	catalog   *catalog.Catalog
	clock     *civil.Clock
	days      *series.Reader
	rules     *selector.Engine
	checkKey  func(c *config.Config, secret string) error
	exposures exposures
	watchers  watchers
}

// New is for package bitstore. Its checkKey says whether an API key may evaluate flags.
func New(space *keyspace.Space, cat *catalog.Catalog, rules *selector.Engine, dropped *notices.Drops, checkKey func(c *config.Config, secret string) error) *Flags {
	return &Flags{space: space, catalog: cat, clock: cat.Clock, days: rules.Days, rules: rules, checkKey: checkKey, exposures: exposures{space: space, dropped: dropped}}
}

// Jobs is for package bitstore.
func Jobs(f *Flags) []jobs.Job {
	return []jobs.Job{{Name: "flag-audiences", Every: 5 * time.Minute, Run: f.RefreshAudiences}, {Name: "ramps", Every: time.Minute, Run: f.AdvanceRamps}}
}
