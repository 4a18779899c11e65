// Package activity records what users do: events by day, marks that happen once, and who is online. It also has their properties.
package activity

import (
	"embed"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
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

var scripts = conn.LoadScripts(luaFiles, conn.Lua, series.Lua, audit.Lua)

func init() {
	subject.Register(subject.Declarations{
		Kinds:    slices.Concat(kinds, events.PropertyKinds, events.RecordedKinds),
		Sections: []config.AnySection{events.Section, events.SplitSection, markSection, events.PropertySection},
		Ops:      ops,
		InUse:    []selector.InUse{usedByAGroup},
	}, open)
}

func open(env *subject.Env) {
	properties := &Properties{space: env.Space, catalog: env.Catalog, selector: env.Selector, env: env}
	a := &Activity{
		env:        env,
		space:      env.Space,
		catalog:    env.Catalog,
		clock:      env.Clock,
		selector:   env.Selector,
		dropped:    env.Drops,
		properties: properties,
		memories:   directory.NewMemories(env.Space),
	}
	a.rounds.write = a.writeRound
	env.Add(
		a,
		&Marks{env: env, space: env.Space, catalog: env.Catalog, selector: env.Selector, log: env.Log},
		&Presence{space: env.Space, catalog: env.Catalog, clock: env.Clock},
		properties,
	)
}
