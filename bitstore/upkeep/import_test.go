package upkeep_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestMigration(t *testing.T) {
	t.Parallel()
	source := redistest.Start(t, "--user", "reader", "on", ">secret", "~*", "+@read", "+@connection")
	client := redistest.Client(t, source.URL())
	for key, offsets := range map[string][]int64{
		"sign:7:202601": {0, 4}, "sign:{a:b}:202602": {1, 30}, "sign:7:202604": {3}, "sign:7:notes": {1}, "s:8:2026:01": {1},
		"dau:20260105": {7, 739480532 / 100}, "trackist_buy_2026-1-5": {7}, "trackist_buy_2026-1": {9}, "trackist_buy_2026-1-5-10": {9},
		"trackist_bitop_OR_trackist_buy_2026-1-5": {9}, "feature:new_homepage": {3, 900},
	} {
		for _, offset := range offsets {
			Check(client.SetBit(ctx, key, offset, 1).Err())
		}
	}
	Check(client.HSet(ctx, "sign:9:202601", "a", "b").Err())
	from := upkeep.Source{URL: "redis://reader:secret@" + source.Addr}
	for m, want := range map[upkeep.Migration]string{
		{Pattern: "sign:{user}:{yyyyMM}"}: `checkin: 7 2026-01-01, 7 2026-01-05, a:b 2026-02-02; bad: ` +
			`"sign:7:202604", offset 3: 2026-04-04 is in the future; ` +
			`today is 2026-03-01 in the store's time zone "sign:{a:b}:202602", offset 30: 2026-02 has no day 31`,
		{Pattern: "s:{user}:{yyyy}:{MM}", OffsetIsDay: true}: "checkin: 8 2026-01-01; bad: ",
		{Pattern: "dau:{yyyyMMdd}"}:                          "active: 7 2026-01-05, 7394805 2026-01-05; bad: ",
		{Pattern: "trackist_{event}_{yyyy-M-d}"}:             "buy: 7 2026-01-05; bad: ",
	} {
		w := NewWorld(t, "UTC", "2026-03-01T09:00:00Z")
		im := w.NewImport()
		report := Must(im.Migrate(ctx, from, m))
		event, rows := strings.Join(Must(im.Commit(ctx, nil)).Events, "+"), []string{}
		Check(Must(w.Activity.Export(ctx, activity.Export{Event: event}))(func(user string, d civil.Day) error {
			rows = append(rows, user+" "+d.String())
			return nil
		}))
		slices.Sort(rows)
		slices.Sort(report.Bad)
		Same(t, m.Pattern, event+": "+strings.Join(rows, ", ")+"; bad: "+strings.Join(report.Bad, " "), want)
	}
	w := NewWorld(t, "UTC", "2026-03-01T09:00:00Z")
	Check(w.Marks.SetAll(ctx, Must(from.Users(ctx, "feature:new_homepage")), "homepage"))
	Same(t, "marked", w.Members(rule.AllOf(rule.Rule{Op: "known"}, rule.Rule{Op: "mark", Name: "homepage"})), []string{"3", "900"})
	Refused(t, ErrOf(w.NewImport().Migrate(ctx, from, upkeep.Migration{Pattern: "sign:{user}"})), fault.Invalid, "a month")
	Refused(t, ErrOf(w.NewImport().Migrate(ctx, from, upkeep.Migration{Pattern: "sing:{yyyyMMdd}"})), fault.Invalid, "no bitmap matches")
}

func TestAnImportThatWasCutShortIsCompletedBesideLiveCheckins(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-10T09:00:00Z")
	im := w.NewImport()
	for i := range 400 {
		for d := Day("2026-01-01"); d <= Day("2026-01-09")+civil.Day(i%2); d++ {
			Check(im.Add(fmt.Sprint(i), "checkin", d))
		}
	}
	cut, cancel := context.WithCancel(ctx)
	Same(t, "cut short", ErrOf(im.Commit(cut, func(int, int) { cancel() })) != nil, true)
	var live sync.WaitGroup
	live.Go(func() {
		for i := range 400 {
			w.CheckIn(fmt.Sprint(i))
		}
	})
	Must(im.Commit(ctx, nil))
	live.Wait()
	for i := range 400 {
		if u := w.User(fmt.Sprint(i)); u.Streak.Current != 10 || u.TotalDays != 10 || (i%2 == 0 && u.Points != 10) {
			t.Fatalf("%+v", u)
		}
	}
	Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
}
