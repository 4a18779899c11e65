package storetest

import (
	"bytes"
	"context"
	"fmt"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// Furnished returns a store with something of every kind in it.
func Furnished(t *testing.T) *World {
	w := NewWorld(t, "Asia/Shanghai", "2026-01-05T09:00:00Z")
	Must(w.Webhooks.Set(ctx, "http://127.0.0.1:1/hook"))
	Must(w.Accounts.Create(ctx, access.NewAccount{Name: "mei", Password: "correct horse", Role: access.Admin}))
	Must(w.APIKeys.Create(ctx, access.APIKey{Name: "app", Scopes: []access.Scope{access.ScopeRead}}))
	w.Rewards(bitstore.Milestone{Days: 7, Points: 50, Repeat: true})
	w.Load("checkin", "ada 2025-10-01..2026-01-03", "张三 2026-01-02..2026-01-04", "gone 2025-10-01")
	w.Load("buy", "ada 2026-01-02", "bob 2026-01-03")
	Check(w.Activity.SetLimit(ctx, "checkin", 60))
	Check(w.Maintenance.Expire(ctx))
	Must(w.Checkins.CheckIn(ctx, checkin.Checkin{User: "ada", Note: "early"}))
	w.MakeUp("ada", "2026-01-04")
	w.Correct("张三", streak.Revoked, "2026-01-03")
	Must(w.Marks.Set(ctx, "ada", "gift"))
	beta := Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "beta", Users: []string{"ada", "bob", "unseen"}}))
	w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: 100, Allow: []string{"ada", "bob"}})
	w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: 99, Audience: beta.ID})
	w.Decide("ada")
	Check(w.Flags.Flush(ctx))
	Check(w.Users.Erase(ctx, "gone"))
	return w
}

// HoldsTheFurniture checks, through the API, all that [Furnished] put in.
func HoldsTheFurniture(w *World) {
	t := w.T
	Same(t, "zone", w.Location().String(), "Asia/Shanghai")
	Must(w.Accounts.SignIn(ctx, access.SignIn{Name: "mei", Password: "correct horse"}))
	Same(t, "keys, waiting rewards and users",
		[]int{len(Must(w.APIKeys.List(ctx))), Must(w.Webhooks.Backlog(ctx)).Waiting, Must(w.Users.Count(ctx))}, []int{1, 2, 3})
	Same(t, "board", w.Top(board.CurrentStreak), []board.Entry{{Rank: 1, User: "ada", Days: 97}, {Rank: 2, User: "张三", Days: 1}})
	Same(t, "points", w.User("ada").Points, 20)
	Same(t, "years", Must(w.Users.History(ctx, "ada")).Years, []checkin.YearTotal{{Year: 2025, Days: 92}, {Year: 2026, Days: 5}})
	calendar := Must(w.Checkins.Calendar(ctx, "ada", 0))
	Same(t, "make-up and note", fmt.Sprint(calendar.MadeUp, calendar.Cells[4].Note), "[2026-01-04]early")
	Same(t, "revoked", Must(w.Checkins.Calendar(ctx, "张三", 0)).Cells[2].Revoked, true)
	Same(t, "buyers", Must(w.Activity.Summary(ctx, "buy")).UserDays, 2)
	first := Day("2025-10-01")
	Same(t, "first days", w.Members(rule.Rule{Op: "first", Name: "checkin", From: first, To: first}), []string{"ada"})
	Same(t, "marks", Must(w.Marks.Of(ctx, "ada")), []string{"gift"})
	Same(t, "audience", w.Members(Must(w.Audiences.List(ctx))[0].Users()), []string{"ada", "bob", "unseen"})
	Same(t, "exposure", Must(w.Flags.Exposure(ctx, "f")), []rollout.Served{{Date: Day("2026-01-05"), On: 1}})
	reverted := Must(w.Flags.Revert(ctx, rollout.Reversion{Key: "f", To: 1, WithSwitch: true, WithArchived: true}))
	Same(t, "rollback", reverted.Allow, []string{"ada", "bob"})
	Same(t, "delivered", Must(w.Webhooks.Deliver(ctx, func(context.Context, wallet.Webhook, wallet.Grant) error { return nil })), 2)
	Same(t, "a second check-in today", w.CheckIn("ada").Points, 0)
	w.NextDay()
	Same(t, "the 98th day", w.CheckIn("ada").Points, 60)
	Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
}

// Backup returns the file of a backup.
func (w *World) Backup() []byte {
	var file bytes.Buffer
	Check(w.Maintenance.Backup(ctx, &file))
	return file.Bytes()
}

// Restore fills a store from the file of a backup.
func Restore(o bitstore.Options, file []byte) error {
	return bitstore.Restore(ctx, o, bytes.NewReader(file), int64(len(file)))
}

// Restored opens a store that was filled from the file of a backup.
func Restored(t *testing.T, o bitstore.Options, file []byte) *World {
	w := &World{T: t, Clock: redistest.NewClock("2026-01-05T09:00:00Z"), Options: o}
	w.Options.Now = w.Clock.Now
	Check(Restore(w.Options, file))
	w.Store = w.SecondServer()
	return w
}

// AnyShards returns the options of an empty store that takes its number of shards from a backup.
func AnyShards() bitstore.Options {
	o := redistest.Options()
	o.Shards = 0
	return o
}
