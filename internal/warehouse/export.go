package warehouse

import (
	"context"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
)

// Options say what to write, and where.
type Options struct {
	Dir    string
	Format string    // csv or parquet
	Since  civil.Day // optional. Users, their other IDs, their properties and the ledger's running sums are always whole.
}

// File is a table that has been written.
type File struct {
	Path string
	Rows int
}

type export struct {
	Options
	store   *bitstore.Store
	written []File
}

// Write replaces the tables in a folder.
func Write(ctx context.Context, store *bitstore.Store, o Options) ([]File, error) {
	if _, err := store.Activity.Export(ctx, activity.Export{Event: activity.ActiveEvent}); err != nil { // as there may be no store
		return nil, err
	}
	if err := os.MkdirAll(o.Dir, 0o750); err != nil {
		return nil, err
	}
	e := &export{Options: o, store: store}
	// The users come after their rows, and the other IDs after the users. So an ID that is in neither has been erased.
	for _, write := range []func(context.Context) error{e.userDays, e.exposures, e.properties, e.usersAndLedger, e.otherIDs} {
		if err := write(ctx); err != nil {
			return e.written, err
		}
	}
	return e.written, nil
}

func (e *export) userDays(ctx context.Context) error {
	events, err := e.ownEvents(ctx)
	if err != nil {
		return err
	}
	programs, err := e.store.Programs.List(ctx)
	if err != nil {
		return err
	}
	programOf := map[string]string{}
	for _, p := range programs {
		programOf[p.Days()] = p.Key
	}
	return writeTable(e, "user_days", func(add func(userDay) error) error {
		for _, event := range events {
			rows, err := e.store.Activity.Export(ctx, activity.Export{Event: event, From: e.Since})
			if err != nil {
				return err
			}
			err = rows(func(user string, day civil.Day) error {
				return add(userDay{User: user, Date: dateOf(day), Event: event, Program: programOf[event]})
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// ownEvents leaves out the groups, whose days are those of their events.
func (e *export) ownEvents(ctx context.Context) ([]string, error) {
	names, err := e.store.Activity.Names(ctx)
	if err != nil {
		return nil, err
	}
	groups, err := e.store.Activity.Groups(ctx)
	for _, group := range groups {
		names = slices.DeleteFunc(names, func(name string) bool { return name == group.Name })
	}
	return names, err
}

func (e *export) exposures(ctx context.Context) error {
	return writeTable(e, "exposures", func(add func(exposure) error) error {
		return e.store.Flags.ExportExposure(ctx, e.Since, func(user string, day civil.Day, flag string, on bool) error {
			return add(exposure{User: user, Date: dateOf(day), Flag: flag, Enabled: on})
		})
	})
}

func (e *export) properties(ctx context.Context) error {
	return writeTable(e, "user_properties", func(add func(userProperty) error) error {
		return e.store.Properties.Export(ctx, func(user, property, value string) error {
			return add(userProperty{User: user, Property: property, Value: value})
		})
	})
}

// usersAndLedger reads each statement once, so that it adds up to the balance also while the store is in use.
func (e *export) usersAndLedger(ctx context.Context) error {
	everyone, err := e.store.Audiences.Select(ctx, rule.Rule{Op: activity.OpKnown})
	if err != nil {
		return err
	}
	return writeTable(e, "users", func(addUser func(user) error) error {
		return writeTable(e, "ledger", func(addEntry func(ledgerEntry) error) error {
			return everyone.EachUser(ctx, func(users []checkin.User) error { return e.addUsers(ctx, users, addUser, addEntry) })
		})
	})
}

func (e *export) addUsers(ctx context.Context, users []checkin.User, addUser func(user) error, addEntry func(ledgerEntry) error) error {
	var ids []string
	for _, u := range users {
		ids = append(ids, u.ID)
	}
	statements, err := e.store.Points.Statements(ctx, ids)
	if err != nil {
		return err
	}
	for _, u := range users {
		if err := addUser(user{User: u.ID, Points: int64(statements[u.ID].Balance), TimeZone: u.TimeZone}); err != nil {
			return err
		}
		for _, entry := range statements[u.ID].Entries {
			if !entry.At.IsZero() && civil.DayOf(entry.At.In(e.store.Location())) < e.Since {
				continue
			}
			if err := addEntry(ledgerRow(u.ID, entry)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *export) otherIDs(ctx context.Context) error {
	everyone, err := e.store.Audiences.Select(ctx, rule.Rule{Op: activity.OpKnown})
	if err != nil {
		return err
	}
	return writeTable(e, "other_ids", func(add func(otherID) error) error {
		return everyone.Each(ctx, func(users []string) error { return e.addOtherIDs(ctx, users, add) })
	})
}

const readsAtOnce = 64

func (e *export) addOtherIDs(ctx context.Context, users []string, add func(otherID) error) error {
	lists := make([][]upkeep.OtherID, len(users))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(readsAtOnce)
	for i, user := range users {
		reads.Go(func() error {
			return fault.Catch(func() (err error) {
				lists[i], err = e.store.Users.OtherIDs(ctx, user)
				return err
			})
		})
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	for i, user := range users {
		if slices.Contains(lists[i], upkeep.OtherID{ID: user, Merged: true}) { // it has just been merged, so the list is another's
			continue
		}
		for _, other := range lists[i] {
			if err := add(otherID{ID: other.ID, User: user}); err != nil {
				return err
			}
		}
	}
	return nil
}

func ledgerRow(user string, entry wallet.Entry) ledgerEntry {
	r := ledgerEntry{
		User: user, Kind: string(entry.Kind), Points: int64(entry.Points), Program: entry.Program,
		ID: entry.ID, Refunds: entry.Refunds, Reason: entry.Reason, Actor: entry.Actor,
	}
	if !entry.At.IsZero() {
		r.At = entry.At.UnixMilli()
	}
	if entry.Date != 0 {
		r.Date = dateOf(entry.Date)
	}
	return r
}
