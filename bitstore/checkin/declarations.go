// Package checkin has check-in programs: streaks, freezes, make-ups, corrections, calendars and leaderboards.
package checkin

import (
	"embed"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/books"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/drops"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/lua"
	"github.com/punchcard-app/punchcard/bitstore/internal/outbox"
	"github.com/punchcard-app/punchcard/bitstore/internal/programs"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
	"github.com/punchcard-app/punchcard/bitstore/internal/record"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/settings"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
	"github.com/punchcard-app/punchcard/bitstore/internal/zones"
)

var (
	kinds keyspace.Kinds
	ops   selector.Ops
)

//go:embed lua
var luaFiles embed.FS

var scripts = lua.NewFolder(luaFiles, series.Lua, books.Lua, ranking.Lua, outbox.Lua, audit.Lua, zones.Lua)

// Declarations is for package bitstore.
func Declarations() subject.Declarations {
	return subject.Declarations{
		Kinds: slices.Concat(record.Kinds, ranking.Kinds, zones.Kinds, kinds), Ops: ops, InUse: []selector.InUse{usedByAProgram},
		Sections: []config.AnySection{settings.Section, programs.Section, zones.Section},
	}
}

// New is for package bitstore.
func New(space *keyspace.Space, cat *catalog.Catalog, rules *selector.Engine, log *audit.Log, active *activity.Activity, dropped *drops.Tally) (*Programs, *Checkins, *Boards, *Users) {
	e := &engine{space: space, catalog: cat, clock: cat.Clock, rules: rules, log: log, activity: active, dropped: dropped}
	return &Programs{e}, &Checkins{e: e}, &Boards{e: e}, &Users{e: e}
}
