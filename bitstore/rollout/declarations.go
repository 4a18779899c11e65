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

func init() {
	subject.Register(subject.Declarations{
		Kinds:    kinds,
		Sections: []config.AnySection{flagSection, armSection, rampSection, requestSection, limitSection},
		Ops:      ops,
		InUse:    []selector.InUse{usedByAFlag},
	}, open)
}

// Flags defines and evaluates feature flags.
type Flags struct {
	space     *keyspace.Space
	catalog   *catalog.Catalog
	clock     *civil.Clock
	days      *series.Reader
	selector  *selector.Engine
	checkKey  func(c *config.Config, secret string) error
	creators  func(c *config.Config, actor string) []string
	exposures exposures
	watchers  watchers
	features  featureCache
	fetches   recentFetches
}

func open(env *subject.Env) {
	f := &Flags{
		space:     env.Space,
		catalog:   env.Catalog,
		clock:     env.Clock,
		days:      env.Selector.Days,
		selector:  env.Selector,
		checkKey:  func(c *config.Config, secret string) error { return env.MayEvaluate(c, secret) },
		creators:  func(c *config.Config, actor string) []string { return env.KeyCreators(c, actor) },
		exposures: exposures{space: env.Space, catalog: env.Catalog, dropped: env.Drops},
	}
	env.Add(f)
	env.MayDeclare = f.mayDeclare
	env.Flags = assignments{f}
	env.Carriers = append(env.Carriers, f.listCarrier())
	env.Closers = append(env.Closers, f.exposures.close)
	env.Expirers = append(env.Expirers, f.expire)
	env.Jobs = append(env.Jobs,
		jobs.Job{Name: "flag-audiences", Every: 5 * time.Minute, Run: f.RefreshAudiences},
		jobs.Job{Name: "ramps", Every: time.Minute, Run: f.AdvanceRamps},
	)
}
