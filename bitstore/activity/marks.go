package activity

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

var (
	setMarkScript   = scripts.Script("set_mark")
	clearMarkScript = scripts.Script("clear_mark")

	markSection = &config.Section[struct{}]{Name: "mark", Cached: true}
	// The users who have a mark.
	markSets = directory.AddSets(&kinds, keyspace.Kind{
		Name:        "mark",
		List:        keyspace.PerEntry(markSection),
		ListedFirst: true,
		Merge:       keyspace.CarriedBy(keyspace.CarriesSets).OnlyOfAccounts(),
		Usage:       keyspace.CountedAs("Marks"),
	})
	// The tokens of the marks that were set in the last minutes.
	recentMarksKey = kinds.Add(keyspace.Kind{
		Name: "recent-marks", Type: keyspace.SortedSet, Backup: keyspace.NotCopied, Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
	})

	markNames = &events.Registry[struct{}]{
		Section: markSection, Max: MaxMarkNames,
		TooMany: func(name string) error {
			return fault.Input("mark", "too_many_marks",
				"mark %q would pass the limit of %d mark names; keep IDs out of names, or delete a mark", name, MaxMarkNames)
		},
		Drop: markSets.Drop,
	}
)

// OpMark selects those who have the mark Name.
const OpMark rule.Op = "mark"

var _ = ops.Add(selector.Op{
	Name: OpMark, Refs: selector.RefToName(markSection),
	Compile: func(c *selector.Compiler, r rule.Rule) (selector.Func, error) {
		return selector.InSet(markSets, r.Name), checkMarkExists(c.Config, "name", r.Name)
	},
})

// Marks records things that happen to a user once, such as claiming a welcome gift.
type Marks struct {
	env      *subject.Env
	space    *keyspace.Space
	catalog  *catalog.Catalog
	selector *selector.Engine
	log      *audit.Log
}

// MaxMarkNames is the most distinct marks that a store holds. Each costs up to a bit a user.
const MaxMarkNames = 200

// Mark is a mark's name and the number of users who have it.
type Mark struct {
	Name  string `json:"name"`
	Users int    `json:"users"`
}

func checkMarkName(name string) error {
	return valid.Required("mark", "the mark's name", name, valid.MaxNameBytes)
}

func checkMarkExists(c *config.Config, field, name string) error {
	if !markSection.Has(c, name) {
		return fault.Input(field, "mark_not_found", "no mark is named %.128q", name)
	}
	return nil
}

// The results of lua/set_mark.lua.
const (
	wasSetBefore = iota
	wasSet
	wasSetInNewKey
	hasAlias
)

// Set gives a user a mark, and reports whether this call was the one that did. Of any number of calls at
// the same time, exactly one is.
func (m *Marks) Set(ctx context.Context, user, mark string) (first bool, err error) {
	if err := valid.User(user); err != nil {
		return false, err
	}
	if err := checkMarkName(mark); err != nil {
		return false, err
	}
	if err := markNames.Register(ctx, m.catalog, mark); err != nil {
		return false, err
	}
	sh := m.space.ShardOf(user)
	entry := m.log.PendingIfStaff(ctx, audit.Entry{
		Action:  "user.mark",
		User:    user,
		Subject: mark,
		Before:  audit.State("not_set"),
		After:   audit.State("set"),
	})
	keys := []string{directory.IDs(sh, user), directory.Names.In(sh), directory.Known.In(sh), recentMarksKey.In(sh)}
	keys = append(keys, markSets.Keys(sh, mark)...)
	if entry != "" {
		keys = append(keys, audit.PendingKey.In(sh))
		defer m.log.Relay(ctx, sh)
	}
	result, err := sh.DB.RunShared(ctx, setMarkScript, keys, user, codec.NewToken(), m.catalog.Clock.Now().Unix(), entry).Int()
	if result == hasAlias {
		user, err := m.env.Account(ctx, user)
		if err != nil {
			return false, err
		}
		return m.Set(ctx, user, mark)
	}
	if result == wasSetInNewKey || err != nil {
		// The mark is set, so the caller must hear that it was first even if this fails.
		_, _ = markNames.Confirm(ctx, m.catalog, m.space, mark)
	}
	return result != wasSetBefore, err
}

// SetAll gives a mark to many users, in bulk.
func (m *Marks) SetAll(ctx context.Context, users []string, mark string) error {
	if err := checkMarkName(mark); err != nil {
		return err
	}
	if err := valid.Users(users); err != nil {
		return err
	}
	if err := m.catalog.EnsureCreated(ctx); err != nil {
		return err
	}
	if err := markNames.Register(ctx, m.catalog, mark); err != nil {
		return err
	}
	return markNames.WriteWhole(ctx, m.catalog, m.space, []string{mark}, func() error { return m.addToAccounts(ctx, users, mark) })
}

// addToAccounts writes again for the IDs that have an alias, which a write by offset skips.
func (m *Marks) addToAccounts(ctx context.Context, users []string, mark string) error {
	if err := m.addAll(ctx, users, mark); err != nil {
		return err
	}
	aliases, err := directory.Aliases(ctx, m.space, users)
	if err != nil || len(aliases) == 0 {
		return err
	}
	var accounts []string
	for id := range aliases {
		account, err := m.env.Account(ctx, id)
		if err != nil {
			return err
		}
		accounts = append(accounts, account)
	}
	return m.addToAccounts(ctx, accounts, mark)
}

func (m *Marks) addAll(ctx context.Context, users []string, mark string) error {
	groups := m.space.ByShard(users)
	return m.space.EachShard(ctx, func(ctx context.Context, sh *keyspace.Shard) error {
		set, err := directory.AllocateSet(ctx, sh, groups[sh.Number])
		if err != nil {
			return err
		}
		if err := directory.MakeKnown(ctx, sh, set); err != nil {
			return err
		}
		return markSets.Add(ctx, sh, mark, set)
	})
}

// Has reports whether a user has a mark. Neither need exist.
func (m *Marks) Has(ctx context.Context, user, mark string) (bool, error) {
	user, err := directory.Meant(ctx, m.space, directory.MergesOnly, user)
	if err != nil {
		return false, err
	}
	set, err := markSets.Has(ctx, m.space.ShardOf(user), user, mark)
	return set[0], err
}

// Clear takes a mark from a user, and reports whether they had it.
func (m *Marks) Clear(ctx context.Context, user, mark string) (bool, error) {
	user, err := directory.Meant(ctx, m.space, directory.MergesOnly, user)
	if err != nil {
		return false, err
	}
	sh := m.space.ShardOf(user)
	entry := m.log.PendingIfStaff(ctx, audit.Entry{
		Action:  "user.unmark",
		User:    user,
		Subject: mark,
		Before:  audit.State("set"),
		After:   audit.State("not_set"),
	})
	keys := append([]string{directory.IDs(sh, user)}, markSets.Keys(sh, mark)...)
	if entry != "" {
		keys = append(keys, audit.PendingKey.In(sh))
		defer m.log.Relay(ctx, sh)
	}
	return sh.DB.Run(ctx, clearMarkScript, keys, user, entry).Bool()
}

// Names returns the names of all marks, sorted.
func (m *Marks) Names(ctx context.Context) ([]string, error) {
	c, err := m.catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	return markSection.Names(c), nil
}

// Of returns the names of a user's marks, sorted.
func (m *Marks) Of(ctx context.Context, user string) ([]string, error) {
	user, err := directory.Meant(ctx, m.space, directory.MergesOnly, user)
	if err != nil {
		return nil, err
	}
	all, err := m.Names(ctx)
	if err != nil {
		return nil, err
	}
	set, err := markSets.Has(ctx, m.space.ShardOf(user), user, all...)
	held := []string{}
	for i := range set {
		if set[i] {
			held = append(held, all[i])
		}
	}
	return held, err
}

// List returns every mark with its count, by name.
func (m *Marks) List(ctx context.Context) ([]Mark, error) {
	all, err := m.Names(ctx)
	if err != nil {
		return nil, err
	}
	marks := make([]Mark, len(all))
	for i, name := range all {
		users, err := markSets.Count(ctx, m.space, name)
		if err != nil {
			return nil, err
		}
		marks[i] = Mark{Name: name, Users: users}
	}
	return marks, nil
}

// Delete takes a mark from everyone, and frees its name.
func (m *Marks) Delete(ctx context.Context, mark string) error {
	return markNames.Delete(ctx, m.catalog, m.space, mark, func(c *config.Config) error {
		if err := checkMarkExists(c, "mark", mark); err != nil {
			return err
		}
		return m.selector.CheckUnused(c, selector.Ref{Section: markSection.Name, Name: mark})
	})
}
