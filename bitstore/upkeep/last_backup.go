package upkeep

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// When the latest good daily backup began, so that every server can show it.
var lastBackupKey = kinds.Add(keyspace.Kind{
	Name: "last-backup", Meta: true, Type: keyspace.String, Backup: keyspace.NotCopied, InEmptyStore: true,
	Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
})

// LastBackup returns the latest time that [Maintenance.NoteBackup] was given, or zero.
func (m *Maintenance) LastBackup(ctx context.Context) (time.Time, error) {
	text, err := m.space.DB.Get(ctx, lastBackupKey.In(m.space.Meta))
	if err != nil || len(text) == 0 {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339, string(text))
}

// NoteBackup records that a backup which began at a time is safe on disk.
func (m *Maintenance) NoteBackup(ctx context.Context, began time.Time) error {
	last, err := m.LastBackup(ctx)
	if err != nil || !began.After(last) {
		return err
	}
	return m.space.DB.Pipe(ctx, func(p redis.Pipeliner) {
		p.Set(ctx, lastBackupKey.In(m.space.Meta), began.UTC().Format(time.RFC3339), 0)
	})
}
