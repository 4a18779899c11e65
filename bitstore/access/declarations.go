// Package access says who may do what, and who did what: accounts, sessions, API keys and the audit log.
package access

import (
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
)

var kinds keyspace.Kinds

// Declarations is for package bitstore.
func Declarations() subject.Declarations {
	return subject.Declarations{Kinds: slices.Concat(kinds, audit.Kinds), Sections: []config.AnySection{accountSection, signOnSection, apiKeySection, auditLimitSection, tokenSecretSection}}
}

// New is for package bitstore.
func New(meta *keyspace.Shard, cat *catalog.Catalog, log *audit.Log, adminToken string, passwordCost int) (*Accounts, *Sessions, *Forms, *APIKeys, *Audit) {
	keys := &APIKeys{catalog: cat}
	if adminToken != "" {
		keys.adminDigest = codec.Digest(adminToken)
	}
	return newAccounts(meta, cat, passwordCost), &Sessions{meta}, &Forms{meta: meta}, keys, &Audit{log, cat}
}
