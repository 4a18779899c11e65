package bitstore

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

var (
	markScript      = script("mark")
	mergeMarkScript = script("merge_mark")
)

// Marks records things that happen to a user once, such as claiming a welcome gift.
type Marks struct{ s *Store }

// MaxMarkNames is the most distinct marks that a store holds. Each costs a bit a user.
const MaxMarkNames = 200

// Mark is a mark's name and the number of users who have it.
type Mark struct {
	Name  string `json:"name"`
	Users int    `json:"users"`
}

// Set gives a user a mark, and reports whether this call was the one that did. Of any number of calls at
// the same time, exactly one is.
func (m *Marks) Set(ctx context.Context, user, mark string) (first bool, err error) {
	if err := cmp.Or(checkUser(user), checkRequired("mark", "the mark's name", mark, maxNameBytes)); err != nil {
		return false, err
	}
	if err := m.register(ctx, mark); err != nil {
		return false, err
	}
	k := m.s.shardOf(user).keys
	first, err = m.s.db.RunShared(ctx, markScript, []string{k.ids(user), k.names(), k.known(), k.mark(mark), k.recentMarks()},
		user, newToken(), m.s.Now().Unix()).Bool()
	if first && actorOf(ctx) != "" {
		m.s.Audit.record(ctx, AuditEntry{Action: "user.mark", User: user, Subject: mark, Before: "not set", After: "set"})
	}
	return first, err
}

// SetAll gives a mark to many users, in bulk.
func (m *Marks) SetAll(ctx context.Context, users []string, mark string) error {
	err := checkRequired("mark", "the mark's name", mark, maxNameBytes)
	for _, user := range users {
		err = cmp.Or(err, checkUser(user))
	}
	if err == nil {
		err = m.s.ensureCreated(ctx)
	}
	if err == nil {
		err = m.register(ctx, mark)
	}
	if err != nil {
		return err
	}
	listed := m.s.listed(users)
	return m.s.eachShard(ctx, func(ctx context.Context, sh *shard) error {
		set, err := listed(ctx, sh)
		if err != nil || len(set) == 0 {
			return err
		}
		return m.s.db.Run(ctx, mergeMarkScript, []string{sh.keys.scratch(), sh.keys.mark(mark), sh.keys.known()}, set.Bytes()).Err()
	})
}

func (m *Marks) register(ctx context.Context, mark string) error {
	if c, err := m.s.recentConfig(ctx); err != nil || c.marks[mark] {
		return err
	}
	return m.s.configure(ctx, func(c *config, e *edit) error {
		if c.marks[mark] {
			return nil
		}
		if len(c.marks) >= MaxMarkNames {
			return invalid("mark", "mark %q would pass the limit of %d mark names; keep IDs out of names, or delete a mark", mark, MaxMarkNames)
		}
		put(e, markSection, mark, struct{}{})
		return nil
	})
}

// Has reports whether a user has a mark. Neither need exist.
func (m *Marks) Has(ctx context.Context, user, mark string) (bool, error) {
	set, err := m.s.testBits(ctx, user, []string{m.s.shardOf(user).keys.mark(mark)})
	return err == nil && set[0], err
}

// Clear takes a mark from a user, and reports whether they had it.
func (m *Marks) Clear(ctx context.Context, user, mark string) (bool, error) {
	had, err := m.s.clearBits(ctx, user, []string{m.s.shardOf(user).keys.mark(mark)})
	if had && actorOf(ctx) != "" {
		m.s.Audit.record(ctx, AuditEntry{Action: "user.unmark", User: user, Subject: mark, Before: "set", After: "not set"})
	}
	return had, err
}

// Names returns the names of all marks, sorted.
func (m *Marks) Names(ctx context.Context) ([]string, error) {
	c, err := m.s.freshConfig(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(c.marks)), nil
}

// Of returns the names of a user's marks, sorted.
func (m *Marks) Of(ctx context.Context, user string) ([]string, error) {
	names, err := m.Names(ctx)
	if err != nil {
		return nil, err
	}
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = m.s.shardOf(user).keys.mark(name)
	}
	set, err := m.s.testBits(ctx, user, keys)
	held := []string{}
	for i := range set {
		if set[i] {
			held = append(held, names[i])
		}
	}
	return held, err
}

// List returns every mark with its count, by name.
func (m *Marks) List(ctx context.Context) ([]Mark, error) {
	names, err := m.Names(ctx)
	marks := make([]Mark, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		marks[i].Name = names[i]
		marks[i].Users, err = m.s.countEverywhere(ctx, func(k shardKeys) string { return k.mark(names[i]) })
	}
	return marks, err
}

func (c *config) checkMark(field, name string) error {
	if !c.marks[name] {
		return invalid(field, "no mark is named %.128q", name)
	}
	return nil
}

// Delete takes a mark from everyone, and frees its name.
func (m *Marks) Delete(ctx context.Context, mark string) error {
	return m.s.deleteNamed(ctx, markSection, mark,
		func(c *config) error { return cmp.Or(c.checkMark("mark", mark), c.checkUnused(mark, OpMark)) },
		func() error { return m.s.unlinkEverywhere(ctx, func(k shardKeys) string { return k.mark(mark) }) })
}
