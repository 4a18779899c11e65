package upkeep

import (
	"context"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/jobs"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/moves"
)

// Eraser removes users.
type Eraser struct{ m *Maintenance }

// Erasures counts the erasures that this process has tried, so that a server knows when to clean its files.
func (e *Eraser) Erasures() int { return int(e.m.erasures.Load()) }

// ErasedSince returns those of users who were erased at or after an instant.
func (e *Eraser) ErasedSince(ctx context.Context, at time.Time, users ...string) ([]string, error) {
	erasures, err := directory.ErasuresOf(ctx, e.m.space, users...)
	return slices.DeleteFunc(slices.Clone(users), func(user string) bool { return !erasures.Since(user, at) }), err
}

// Erase removes a user: their IDs, bits, record, notes and waiting rewards, and their name from flags' lists
// and from the audit log. Counts, boards and reports follow. Only a digest of the ID stays, so that nothing
// from before can bring them back. The ID may be used again, as a new user.
//
// It goes on if ctx is cancelled. If it fails part of the way, calling it again does the rest.
func (e *Eraser) Erase(ctx context.Context, id string) error {
	ctx = context.WithoutCancel(ctx)
	id, err := e.accountOf(ctx, id)
	if err != nil {
		return err
	}
	return e.m.erase(ctx, id, e.m.catalog.Clock.Now)
}

// erase gives each ID the time that at returns when its turn comes.
func (m *Maintenance) erase(ctx context.Context, id string, at func() time.Time) error {
	defer m.erasures.Add(1)
	hadOthers, err := m.eraseOtherIDs(ctx, id, at)
	if err != nil {
		return err
	}
	wasFound, err := m.eraseUnfinished(ctx, id, at)
	if err != nil {
		return err
	}
	if !wasFound && !hadOthers {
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
	return directory.FinishErasure(ctx, m.space.ShardOf(id), id)
}

// accountOf refuses a linked visitor's ID. Anyone may have made that link, so it must not lead to an erasure.
func (e *Eraser) accountOf(ctx context.Context, id string) (string, error) {
	account, err := directory.Meant(ctx, e.m.space, directory.MergesOnly, id)
	if err != nil {
		return "", err
	}
	user, err := directory.Meant(ctx, e.m.space, directory.LinksToo, account)
	if err != nil {
		return "", err
	}
	if user != account {
		return "", fault.New(fault.Conflict, "id_of_a_visitor", "%q is a visitor's ID of the user %q; erase that user", id, user)
	}
	return account, nil
}

// eraseOtherIDs goes backwards, so that those which remain after a failure still lead to the user.
func (m *Maintenance) eraseOtherIDs(ctx context.Context, user string, at func() time.Time) (hadAny bool, err error) {
	// What is on its way to the user is erased with them.
	if err := m.mover.finishAll(ctx); err != nil {
		return false, err
	}
	others, err := moves.OtherIDs(ctx, m.space, user)
	if err != nil {
		return false, err
	}
	for _, other := range slices.Backward(others) {
		// The alias goes last, as it is what a second call finds.
		if _, err := m.eraseMentions(ctx, other.ID); err != nil {
			return false, err
		}
		if _, err := directory.Retire(ctx, m.space.ShardOf(other.ID), other.ID, at(), nil); err != nil {
			return false, err
		}
	}
	return len(others) > 0, nil
}

// eraseUnfinished does all of an erasure but for its last step.
func (m *Maintenance) eraseUnfinished(ctx context.Context, id string, at func() time.Time) (wasFound bool, err error) {
	sh := m.space.ShardOf(id)
	offsets, err := m.retire(ctx, sh, id, at)
	if err != nil {
		return false, err
	}
	if err := m.eraseRetired(ctx, sh, offsets); err != nil {
		return false, err
	}
	// A link may have been made until the offset was retired.
	if _, err := m.eraseOtherIDs(ctx, id, at); err != nil {
		return false, err
	}
	wasListed, err := m.eraseMentions(ctx, id)
	return wasListed || len(offsets) > 0, err
}

func (m *Maintenance) erasuresJob() jobs.Job {
	run := func(ctx context.Context) error { return m.space.EachShard(ctx, m.resumeErasures) }
	return jobs.Job{Name: "erasures", Every: 10 * time.Minute, Run: run}
}

// resumeErasures removes the data of those whose erasure was cut short. Their IDs are no longer known, so only a second call ends it.
func (m *Maintenance) resumeErasures(ctx context.Context, sh *keyspace.Shard) error {
	offsets, err := directory.UnfinishedErasures(ctx, sh)
	if err != nil {
		return err
	}
	return m.eraseRetired(ctx, sh, offsets)
}

func (m *Maintenance) eraseRetired(ctx context.Context, sh *keyspace.Shard, offsets []int) error {
	for _, offset := range offsets {
		if err := m.values.ForgetOwn(ctx, m.catalog, m.view(sh, m.catalog.Last()), offset); err != nil {
			return err
		}
		if err := m.eraseOffset(ctx, sh, offset); err != nil {
			return err
		}
	}
	return nil
}

// eraseMentions takes an ID out of flags' lists and the logs. It need not have an offset to be there.
func (m *Maintenance) eraseMentions(ctx context.Context, id string) (wasListed bool, err error) {
	err = m.catalog.Change(ctx, func(c *config.Config, edit *catalog.Edit) error {
		wasListed = c.Forget(edit, id)
		return nil
	})
	if err != nil {
		return false, err
	}
	for _, place := range []*keyspace.Shard{m.space.ShardOf(id), m.space.Meta} {
		if err := m.eraseID(ctx, place, id); err != nil {
			return false, err
		}
	}
	return wasListed, nil
}

func isStepAfterRetiring(e keyspace.Erasure) bool { return e.Step != "" && (!e.Atomic || e.Again) }

// keysToErase lists a shard's keys whose erasure is of some sort.
func (m *Maintenance) keysToErase(ctx context.Context, v keyspace.View, sort func(keyspace.Erasure) bool) ([]keyspace.Key, error) {
	return m.env.Kinds.Where(func(k *keyspace.Kind) bool { return sort(k.Erase) }).Keys(ctx, v)
}

func (m *Maintenance) retire(ctx context.Context, sh *keyspace.Shard, id string, at func() time.Time) (offsets []int, err error) {
	v, err := m.freshView(ctx, sh)
	if err != nil {
		return nil, err
	}
	keys, err := m.keysToErase(ctx, v, func(e keyspace.Erasure) bool { return e.Atomic })
	if err != nil {
		return nil, err
	}
	return directory.Retire(ctx, sh, id, at(), keys)
}

// eraseOffset reads the config again, as a writer may have added a name just before the offset was retired.
func (m *Maintenance) eraseOffset(ctx context.Context, sh *keyspace.Shard, offset int) error {
	v, err := m.freshView(ctx, sh)
	if err != nil {
		return err
	}
	keys, err := m.keysToErase(ctx, v, isStepAfterRetiring)
	if err != nil {
		return err
	}
	if err := directory.Erase(ctx, sh, keys, offset); err != nil {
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
