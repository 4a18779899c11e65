package bitstore_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
)

func link(c context.Context, w *World, visitor, user string) error {
	refused := Must(w.Activity.Collect(c, activity.Batch{Links: []activity.Link{{Visitor: visitor, User: user}}}, time.Time{}))
	Check(w.Maintenance.FinishMoves(ctx))
	return refused.Links[0]
}

func TestALinkTakesNoAccountAndMovesNoReward(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	p := streak.NewProgram("habit")
	p.Name = "Habit"
	p.Event = "lesson"
	Check(ErrOf2(w.Programs.Save(ctx, p)))
	w.CheckIn("checked in")
	Must(w.Points.Transfer(ctx, wallet.Transfer{User: "has points", ID: "gift", Points: 1}))
	Check(w.Activity.Track(ctx, activity.Event{User: "learns", Name: "lesson"}, activity.Event{Visitor: "tablet", Name: "lesson"}))
	Check(link(ctx, w, "tablet", "has a visitor"))
	Must(w.Marks.Set(ctx, "has a mark", "gift"))
	for _, id := range []string{"checked in", "has a mark", "has points", "learns", "has a visitor"} {
		Refused(t, link(ctx, w, id, "thief"), fault.Conflict, "merge the two")
	}
	Refused(t, link(ctx, w, "tablet", "thief"), fault.Conflict, "another user")
	Same(t, "what the refusals have left", w.KeysWith("thief"), nil)
	Same(t, "the points of a visitor's lesson", w.User("has a visitor").Points, 0)

	for _, id := range []string{"next 1", "next 2", "next 3", "next4", "next 5", "next 6"} { // IDs that the app has yet to give out
		Check(link(ctx, w, id, "thief"))
	}
	w.CheckIn("next 1")
	Check(w.Activity.Track(ctx, activity.Event{User: "next 2", Name: "lesson"}))
	w.Load("checkin", "next4 2026-01-04")
	Must(w.Marks.Set(ctx, "next 5", "gift"))
	Check(w.Marks.SetAll(ctx, []string{"next 6"}, "gift"))
	Same(t, "who has the mark", w.Members(rule.Rule{Op: activity.OpMark, Name: "gift"}), []string{"has a mark", "next 5", "next 6"})
	Must(w.Points.Transfer(ctx, wallet.Transfer{User: "next 3", ID: "gift", Points: 10}))
	points := func(id string) int { return Must(w.Points.Statement(ctx, id, paging.Page{})).Balance }
	Same(t, "points", []int{points("next 1"), points("next 2"), points("next 3"), points("thief")}, []int{10, 10, 10, 0})
	Same(t, "the links that are left", Must(w.Users.OtherIDs(ctx, "thief")), nil)
	Same(t, "after a restore", Must(Restored(t, AnyShards(), w.Backup()).Users.OtherIDs(ctx, "thief")), nil)
}

func TestAllThatAVisitorHasFollows(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	Check(ErrOf2(w.Properties.Declare(ctx, activity.Property{Name: "source", Keep: "first"})))
	Check(ErrOf2(w.Properties.Declare(ctx, activity.Property{Name: "plan"})))
	w.Load("visit", "v 2025-09-01", "v 2025-12-30")
	Check(w.Activity.SetLimit(ctx, "visit", 40))
	Check(w.Maintenance.Expire(ctx))
	Check(w.Properties.Set(ctx, activity.Profile{User: "v", Values: map[string]string{"source": "ad", "plan": "none"}}))
	Check(w.Properties.Set(ctx, activity.Profile{User: "ada", Values: map[string]string{"source": "mail", "plan": "pro"}}))
	snapshot := Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "early", Users: []string{"v"}}))
	visited := activity.Did("visit", Day("2025-12-30"), w.Today())
	Same(t, "visitors, which are now cached", w.Members(visited), []string{"v"})

	Must(w.SecondServer().Activity.Collect(ctx, activity.Batch{Links: []activity.Link{{Visitor: "v", User: "ada"}}}, time.Time{}))
	Eventually(t, "the move, which nobody asks for", func() bool { return slices.Equal(w.Members(visited), []string{"ada"}) })
	Check(w.Maintenance.FinishMoves(ctx))
	first := Day("2025-09-01")
	for _, r := range []rule.Rule{{Op: activity.OpKnown}, snapshot.Users(), {Op: "first", Name: "visit", From: first, To: first}} {
		Same(t, fmt.Sprint("the users of ", r.Op), []any{w.Members(r), w.Count(r)}, []any{[]string{"ada"}, 1})
	}
	Same(t, "properties", Must(w.Properties.Of(ctx, "ada")), map[string]string{"source": "ad", "plan": "pro"})

	w.NextDay()
	Check(w.Properties.Set(ctx, activity.Profile{User: "v", Values: map[string]string{"plan": "team"}}))
	Check(w.Presence.Heartbeat(ctx, "v"))
	listed := Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "late", Users: []string{"v"}}))
	for _, r := range []rule.Rule{activity.Has("plan", "team"), {Op: activity.OpOnline}, listed.Users()} {
		Same(t, fmt.Sprint("afterwards, the users of ", r.Op), w.Members(r), []string{"ada"})
	}
	Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
}

func TestALinkedPersonIsInTheArmThatTheySawFirst(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	flag := w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: 50})
	want := map[bool][]string{}
	for n := range 40 {
		isOn := w.Decide(fmt.Sprint("v", n)).On
		want[isOn] = append(want[isOn], fmt.Sprint("u", n))
	}
	Check(w.Flags.Flush(ctx))
	w.Clock.Advance(20 * 24 * time.Hour)
	Check(w.Maintenance.Pack(ctx))
	for n := range 40 {
		if n%2 == 0 { // before the link, and the others after it
			w.Decide(fmt.Sprint("u", n))
			Check(w.Flags.Flush(ctx))
		}
		Check(link(ctx, w, fmt.Sprint("v", n), fmt.Sprint("u", n)))
		w.Decide(fmt.Sprint("u", n))
		w.Decide(fmt.Sprint("v", n))
	}
	Check(w.Flags.Flush(ctx))
	for isOn, users := range want {
		arm := rule.Rule{Op: rollout.OpExposed, Name: "f", Phase: flag.Phase, On: isOn, From: Day("2026-01-05"), To: w.Today()}
		slices.Sort(users)
		Same(t, "an arm, and its size", []any{w.Members(arm), w.Count(arm)}, []any{users, len(users)})
		servedToday := w.Members(rule.Rule{Op: rollout.OpExposed, Name: "f", On: isOn, From: w.Today(), To: w.Today()})
		Same(t, "the visitors' exposure of today",
			slices.DeleteFunc(users, func(id string) bool { return slices.Contains(servedToday, id) }), nil)
	}
}

func TestALinkReadsNoMoreOfALongHistory(t *testing.T) {
	t.Parallel()
	commandsFor := func(days int) int {
		w, linking, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
		im := w.NewImport()
		for n := range 200 * days {
			Check(im.Add(fmt.Sprint(n%200), "visit", w.Today()-civil.Day(n/200)))
		}
		Must(im.Commit(ctx, nil))
		Check(w.Activity.Track(ctx, activity.Event{Visitor: "v", Name: "visit", Time: w.Now().AddDate(0, 0, -3)}))
		Check(w.Maintenance.Pack(ctx))
		Check(linking.Ping(ctx))
		proxy.Record()
		Check(link(ctx, linking, "v", "ada"))
		return proxy.Commands()
	}
	short, long := commandsFor(10), commandsFor(1000)
	if long > short*5/4 {
		t.Errorf("a link takes %d commands with 1,000 days of history, and %d with 10", long, short)
	}
}

func TestAnImportThatALinkOvertakesLosesNoRow(t *testing.T) {
	t.Parallel()
	w, slow, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
	Check(proxy.HoldNext("pack:").During(func() error {
		slow.Load("visit", "v 2025-12-01")
		return nil
	}, func() { Check(link(ctx, w, "v", "ada")) }))
	Same(t, "visitors", w.Members(activity.Did("visit", 1, w.Today())), []string{"ada"})
	Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
}

func TestAUserHasOnlySoManyVisitors(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	var events []activity.Event
	for n := range 250 {
		events = append(events, activity.Event{User: "ada", Visitor: fmt.Sprint(n)})
	}
	Check(w.Activity.Track(ctx, events...))
	Same(t, "other IDs and users", []int{len(Must(w.Users.OtherIDs(ctx, "ada"))), Must(w.Users.Count(ctx))}, []int{200, 1})
	Same(t, "drops", w.Drops.SinceStart()[upkeep.DroppedLink], 50)
}

var asApp = activity.WithApp(ctx, activity.App{Key: "public", DailyNewIDs: 1000})

func TestAPublicLinkMovesNothingThatOnlyServersSet(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	Check(ErrOf2(w.Properties.Declare(ctx, activity.Property{Name: "plan"})))
	Check(ErrOf2(w.Properties.Declare(ctx, activity.Property{Name: "os", FromApps: true})))
	Check(w.Properties.Set(ctx, activity.Profile{User: "phone", Values: map[string]string{"os": "iOS"}}))
	Check(w.Properties.Set(ctx, activity.Profile{User: "customer", Values: map[string]string{"plan": "pro"}}))
	Refused(t, link(asApp, w, "customer", "ada"), fault.Conflict, "may not set")
	Check(link(asApp, w, "phone", "ada"))
	Same(t, "after the app's links", Must(w.Properties.Of(ctx, "ada")), map[string]string{"os": "iOS"})
	for n := range 149 {
		Check(link(asApp, w, fmt.Sprint(n), "ada"))
	}
	Refused(t, link(asApp, w, "one more", "ada"), fault.Conflict, "150 from public keys")
	Check(link(ctx, w, "customer", "ada"))
	Same(t, "after the server's", Must(w.Properties.Of(ctx, "ada")), map[string]string{"os": "iOS", "plan": "pro"})
}

func TestALinkOpensNoFlagThatItsUserHasEarned(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	Check(ErrOf2(w.Properties.Declare(ctx, activity.Property{Name: "plan"})))
	Check(ErrOf2(w.Properties.Declare(ctx, activity.Property{Name: "os", FromApps: true})))
	Check(w.Properties.Set(ctx, activity.Profile{User: "ada", Values: map[string]string{"plan": "pro", "os": "iOS"}}))
	w.CheckIn("ada")
	w.CheckIn("old account")
	Must(w.Users.Merge(ctx, "old account", "ada"))
	Check(link(asApp, w, "stranger", "ada"))
	snapshot := Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "testers", Users: []string{"ada"}}))
	having := func(property, value string) rollout.FlagSettings {
		condition := rollout.Condition{Attribute: property, Op: "in", Values: []string{value}}
		only := rollout.Targeting{Conditions: []rollout.Condition{condition}, Percent: 100}
		return rollout.FlagSettings{Enabled: true, Targeting: []rollout.Targeting{only}}
	}
	for name, settings := range map[string]rollout.FlagSettings{
		"a streak":           {Enabled: true, Percent: 100, MinStreak: 1},
		"an audience":        {Enabled: true, Percent: 100, Audience: snapshot.ID},
		"a private property": having("plan", "pro"),
		"a public property":  having("os", "iOS"),
	} {
		w.SaveFlag("f", settings)
		got := []bool{w.Decide("ada").On, w.Decide("old account").On, w.Decide("stranger").On}
		Same(t, "who gets a flag by "+name, got, []bool{true, true, name == "a public property"})
	}
}

func TestALinkThatHasEndedLeavesNoTrace(t *testing.T) {
	t.Parallel()
	for _, erased := range []string{"visitor-id", "user-id"} {
		w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
		Check(w.Activity.Track(ctx, activity.Event{Visitor: "visitor-id"}, activity.Event{User: "user-id"}))
		Check(w.Activity.Track(ctx, activity.Event{Visitor: "visitor-id", User: "user-id"}))
		Check(w.Users.SetZone(ctx, "visitor-id", "Asia/Tokyo"))
		Same(t, "users after a restore", Must(Restored(t, AnyShards(), w.Backup()).Users.Count(ctx)), 2)
		Check(w.Users.Erase(ctx, erased))
		Same(t, "keys with "+erased, w.KeysWith(erased), nil)
		Same(t, "users after an erasure and a restore", Must(Restored(t, AnyShards(), w.Backup()).Users.Count(ctx)), 1)
	}
}

func TestALinkDuringAnErasureIsErasedToo(t *testing.T) {
	t.Parallel()
	w, slow, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
	w.CheckIn("erased-id")
	Check(w.Activity.Track(ctx, activity.Event{Visitor: "v"}))
	Check(slow.Ping(ctx))
	erase := func() error { return slow.Users.Erase(ctx, "erased-id") }
	Check(proxy.HoldNext(":erasing").During(erase, func() { Check(link(ctx, w, "v", "erased-id")) }))
	Same(t, "keys with the ID", w.KeysWith("erased-id"), nil)
}

func TestARestoreDoesNotRepeatAnEarlierMove(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	Must(w.Marks.Set(ctx, "old", "banned"))
	Must(w.Users.Merge(ctx, "old", "ada"))
	Must(w.Marks.Clear(ctx, "ada", "banned"))
	w.Clock.Advance(2 * time.Minute)
	restored := Restored(t, AnyShards(), w.Backup())
	Same(t, "marks", Must(restored.Marks.Of(ctx, "ada")), []string{})
	Same(t, "whom the old ID means", restored.User("old").ID, "ada")
}

func TestImportedCheckinsFollowOnlyTheImportsLink(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	Check(link(asApp, w, "v", "stranger"))
	im := w.NewImport()
	Check(im.Add("v", "checkin", w.Today()-1))
	Check(im.Link("v", "ada", w.Today()))
	Same(t, "links that were not made", Must(im.Commit(ctx, nil)).NotLinked, 1)
	Same(t, "who checked in", w.Members(activity.Did("checkin", 1, w.Today())), []string{"v"})
}

func TestAValueThatIsSetOnceReplacesNoneInAnyOrder(t *testing.T) {
	t.Parallel()
	for _, isLinkedFirst := range []bool{true, false} {
		w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
		Check(ErrOf2(w.Properties.Declare(ctx, activity.Property{Name: "source"})))
		Check(w.Properties.Set(ctx, activity.Profile{User: "ada", Values: map[string]string{"source": "ad"}}))
		w.NextDay()
		if isLinkedFirst {
			Check(link(ctx, w, "v", "ada"))
		}
		Check(w.Properties.Set(ctx, activity.Profile{User: "v", IfUnset: true, Values: map[string]string{"source": "direct"}}))
		Check(link(ctx, w, "v", "ada"))
		Same(t, "the value", Must(w.Properties.Of(ctx, "ada"))["source"], "ad")
	}
}

func TestANewProgramTakesNoHistoryThatAppsMayHaveSent(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-10T09:00:00Z")
	w.Load("run", "ada 2026-01-01..2026-01-03")
	for ago := range 6 {
		Check(w.Activity.Track(asApp, activity.Event{User: "cheat", Name: "run", Time: w.Clock.Now().AddDate(0, 0, -ago)}))
	}
	p := streak.NewProgram("runs")
	p.Name = "Runs"
	p.Event = "run"
	Check(ErrOf2(w.Programs.Save(ctx, p)))
	days := func(id string) int { return Must(w.Checkins.In("runs").Status(ctx, id)).TotalDays }
	Same(t, "days", []int{days("ada"), days("cheat")}, []int{3, 0})
}

func TestAPlaceholderJoinsNobody(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	Check(w.Activity.Track(ctx, activity.Event{User: "undefined", Visitor: "v1"}, activity.Event{User: "Undefined", Visitor: "v2"}))
	Check(link(ctx, w, "guest", "ada"))
	Check(link(ctx, w, "v1", "ada"))
	Same(t, "users", w.Members(rule.Rule{Op: activity.OpKnown}), []string{"ada", "v2"})
	Same(t, "other IDs", Must(w.Users.OtherIDs(ctx, "ada")), []upkeep.OtherID{{ID: "v1"}})
}
