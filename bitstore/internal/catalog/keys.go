// Package catalog keeps a store's identity, and a server's copy of its config up to date.
package catalog

import (
	"context"
	"embed"

	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

const versionField = "version"

// Kinds are the catalog's keys.
var Kinds keyspace.Kinds

var (
	// IdentityKey has the [Identity]. A backup begins with it.
	IdentityKey = Kinds.Add(keyspace.Kind{
		Name: "store", Meta: true, Type: keyspace.String, Backup: keyspace.NotCopied, InEmptyStore: true,
		Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
	})
	// The config, under one version. Each section says how a user is erased from it.
	configKey = Kinds.Add(keyspace.Kind{
		Name: "config", Meta: true, Type: keyspace.Hash, Backup: keyspace.Copied, CopiesField: isEntry, InEmptyStore: true,
		Erase: keyspace.ErasedWithAnother, Usage: keyspace.SettingsAndLogs,
	})
	// The fields that the latest changes of the config touched, newest first.
	changesKey = Kinds.Add(keyspace.Kind{
		Name: "config-changes", Meta: true, Type: keyspace.List, Backup: keyspace.NotCopied, InEmptyStore: true,
		Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
	})
)

func readAll(ctx context.Context, db *conn.Client, key string) (version string, fields map[string]string, err error) {
	fields, err = db.Fields(ctx, key)
	version = fields[versionField]
	delete(fields, versionField)
	return version, fields, err
}

func isEntry(field, _ string) bool { return field != versionField }

// HasEntries reports whether anything has been put into the config.
func HasEntries(ctx context.Context, meta *keyspace.Shard) (bool, error) {
	_, fields, err := readAll(ctx, meta.DB, configKey.In(meta))
	return len(fields) > 0, err
}

//go:embed lua
var luaFiles embed.FS

var scripts = conn.LoadScripts(luaFiles)
