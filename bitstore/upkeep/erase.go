package upkeep

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// Eraser removes users.
type Eraser struct {
	m     *Maintenance
	calls atomic.Int64
}

// Erasures counts the erasures that this process has tried, so that a server knows when to clean its files.
func (e *Eraser) Erasures() int { return int(e.calls.Load()) }

// ErasedSince returns those of users who were erased at or after an instant.
func (e *Eraser) ErasedSince(ctx context.Context, at time.Time, users ...string) ([]string, error) {
	erasures, err := directory.ErasuresOf(ctx, e.m.space, users...)
	return slices.DeleteFunc(slices.Clone(users), func(user string) bool { return !erasures.Since(user, at) }), err
}

// Erase removes a user: their ID, bits, record, notes and waiting rewards, and their name from flags' lists
// and from the audit log. Counts, boards and reports follow. Only a digest of the ID stays, so that nothing
// from before can bring them back. The ID may be used again, as a new user.
//
// It goes on if ctx is cancelled. If it fails part of the way, calling it again does the rest.
func (e *Eraser) Erase(ctx context.Context, id string) error {
	if err := valid.User(id); err != nil {
		return err
	}
	defer e.calls.Add(1)
	ctx = context.WithoutCancel(ctx)
	m, sh := e.m, e.m.space.ShardOf(id)
	offsets, err := m.retire(ctx, sh, id)
	if err != nil {
		return err
	}
	for _, offset := range offsets {
		if err := m.eraseOffset(ctx, sh, offset); err != nil {
			return err
		}
	}
	listed := false
	err = m.catalog.Change(ctx, func(c *config.Config, edit *catalog.Edit) error {
		listed = c.Forget(edit, id)
		return nil
	})
	if err != nil {
		return err
	}
	// A list of an old revision, or an entry in the audit log, may have an ID that has no offset.
	for _, place := range []*keyspace.Shard{sh, m.space.Meta} {
		if err := m.eraseID(ctx, place, id); err != nil {
			return err
		}
	}
	if len(offsets) == 0 && !listed {
		return directory.NeverSeen(id)
	}
	entry := audit.Entry{
		Action:  "user.erase",
		Subject: "SHA-256 " + codec.Digest(id)[:16] + "…",
		Before:  audit.State("stored"),
		After:   audit.State("erased"),
	}
	if err := m.log.Record(ctx, entry); err != nil {
		return err
	}
	return directory.FinishErasure(ctx, sh, id)
}

// keysToErase lists a shard's keys whose erasure is of some sort.
func (m *Maintenance) keysToErase(ctx context.Context, v keyspace.View, sort func(keyspace.Erasure) bool) ([]keyspace.Key, error) {
	return m.env.Kinds.Where(func(k *keyspace.Kind) bool { return sort(k.Erase) }).Keys(ctx, v)
}

func (m *Maintenance) retire(ctx context.Context, sh *keyspace.Shard, id string) (offsets []int, err error) {
	v, err := m.freshView(ctx, sh)
	if err != nil {
		return nil, err
	}
	keys, err := m.keysToErase(ctx, v, func(e keyspace.Erasure) bool { return e.Atomic })
	if err != nil {
		return nil, err
	}
	return directory.Retire(ctx, sh, id, v.Now, keys)
}

// eraseOffset reads the config again, as a writer may have added a name just before the offset was retired.
func (m *Maintenance) eraseOffset(ctx context.Context, sh *keyspace.Shard, offset int) error {
	v, err := m.freshView(ctx, sh)
	if err != nil {
		return err
	}
	keys, err := m.keysToErase(ctx, v, func(e keyspace.Erasure) bool { return e.Step != "" && (!e.Atomic || e.Again) })
	if err != nil {
		return err
	}
	if err := directory.Erase(ctx, sh, offset, keys); err != nil {
		return err
	}
	for _, kind := range m.env.Kinds {
		if kind.Erase.ByOffset == nil {
			continue
		}
		keys, err := keyspace.Kinds{kind}.Keys(ctx, v)
		if err != nil {
			return err
		}
		if err := kind.Erase.ByOffset(ctx, v, keys, offset); err != nil {
			return err
		}
	}
	return nil
}

func (m *Maintenance) eraseID(ctx context.Context, sh *keyspace.Shard, id string) error {
	v := m.view(sh, m.catalog.Last())
	keys, err := m.keysToErase(ctx, v, func(e keyspace.Erasure) bool { return e.ByID != nil })
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := key.Kind.Erase.ByID(ctx, v, key, id); err != nil {
			return err
		}
	}
	return nil
}
