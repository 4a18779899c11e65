// Package wallet has users' points, and the webhook that is told of rewards and streaks.
package wallet

import (
	"embed"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/ledger"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
)

var kinds keyspace.Kinds

//go:embed lua
var luaFiles embed.FS

var scripts = conn.LoadScripts(luaFiles, directory.Lua, ledger.Lua)

// Declarations is for package bitstore.
func Declarations() subject.Declarations {
	return subject.Declarations{
		Kinds: slices.Concat(ledger.Kinds, kinds), Sections: []config.AnySection{ledger.WebhookSection, ledger.SubscriptionSection},
	}
}

// New is for package bitstore.
func New(space *keyspace.Space, cat *catalog.Catalog, log *audit.Log) (*Points, *Webhooks) {
	return &Points{space, cat, log}, &Webhooks{space, cat, cat.Clock, log}
}
