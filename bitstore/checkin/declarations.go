// Package checkin has check-in programs: streaks, freezes, make-ups, corrections, calendars and leaderboards.
package checkin

import (
	"embed"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/ledger"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/notices"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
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

var scripts = conn.LoadScripts(luaFiles, series.Lua, ledger.Lua, ranking.Lua, audit.Lua, member.ZoneLua)

// Declarations is for package bitstore.
func Declarations() subject.Declarations {
	return subject.Declarations{
		Kinds: slices.Concat(member.Kinds, ranking.Kinds, member.ZoneKinds, kinds), Ops: ops, InUse: []selector.InUse{usedByAProgram},
		Sections: []config.AnySection{catalog.SettingsSection, member.ProgramSection, member.ZoneSection},
	}
}

// New is for package bitstore.
func New(space *keyspace.Space, cat *catalog.Catalog, rules *selector.Engine, log *audit.Log, active *activity.Activity, dropped *notices.Drops) (*Programs, *Checkins, *Boards, *Users) {
	e := &engine{space: space, catalog: cat, clock: cat.Clock, rules: rules, log: log, activity: active, dropped: dropped}
	return &Programs{e}, &Checkins{e: e}, &Boards{e: e}, &Users{e: e}
}
