// Package activity records what users do: events by day, marks that happen once, and who is online. It also has their properties.
package activity

import (
	"embed"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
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

var scripts = conn.LoadScripts(luaFiles, series.Lua, audit.Lua)

// Declarations is for package bitstore.
func Declarations() subject.Declarations {
	return subject.Declarations{
		Kinds: slices.Concat(kinds, events.PropertyKinds), Sections: []config.AnySection{events.Section, markSection, events.PropertySection}, Ops: ops, InUse: []selector.InUse{usedByAGroup},
	}
}

// New is for package bitstore.
func New(space *keyspace.Space, cat *catalog.Catalog, rules *selector.Engine, log *audit.Log, dropped *notices.Drops, listener Listener) (*Activity, *Marks, *Presence) {
	return &Activity{space, cat, cat.Clock, rules, dropped, &listener}, &Marks{space, cat, rules, log}, &Presence{space, cat, cat.Clock}
}

// NewProperties is for package bitstore.
func NewProperties(space *keyspace.Space, cat *catalog.Catalog, rules *selector.Engine, dropped *notices.Drops) *Properties {
	return &Properties{space, cat, rules, dropped}
}
