package upkeep_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
)

func TestErasingLeavesNoTraceOfAUser(t *testing.T) {
	t.Parallel()
	w := Furnished(t)
	Check(w.Presence.Heartbeat(ctx, "ada"))
	Must(w.Checkins.Correct(ctx, streak.Correction{User: "ada", Kind: streak.Adjusted, Points: 1, Reason: "ada asked"}))
	month := report.Query{Period: civil.Monthly, From: Day("2026-01-01")}
	Same(t, "before, and now cached", Must(w.Reports.Active(ctx, month)).Points[0].Users, 3)

	Check(w.SecondServer().Users.Erase(ctx, "ada"))
	Same(t, "active", Must(w.Reports.Active(ctx, month)).Points[0].Users, 2)
	Same(t, "board", w.Top(board.LongestStreak), []board.Entry{{Rank: 1, User: "张三", Days: 1}})
	for _, r := range []rule.Rule{
		{Op: "mark", Name: "gift"}, {Op: "online"}, {Op: "streak", Min: 2}, {Op: "exposed", Name: "f", On: true, Last: 1, Phase: 2},
		{Op: "first", Name: "checkin", From: Day("2025-10-01"), To: Day("2025-12-31")},
	} {
		Same(t, string(r.Op), w.Count(r), 0)
	}
	Same(t, "audience", w.Count(Must(w.Audiences.List(ctx))[0].Users()), 2)
	Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})

	file := w.Backup()
	contents := string(Must(io.ReadAll(Must(gzipOnce(file[len("punchcard backup 1\n"):])))))
	hasAda := regexp.MustCompile(`["\s]ada[\\"\s]`).MatchString(contents)
	Same(t, "bob, ada and her note are stored", []bool{strings.Contains(contents, "bob"), hasAda, strings.Contains(contents, "early")},
		[]bool{true, false, false})
	Refused(t, w.Users.Erase(ctx, "ada"), fault.NotFound, "never")
	w.SaveFlag("g", rollout.FlagSettings{Deny: []string{"only listed"}})
	Check(w.Users.Erase(ctx, "only listed"))
	Same(t, "the deny list", Must(w.Flags.Get(ctx, "g")).Deny, nil)
	Same(t, "as a new user", w.CheckIn("ada").Streak, 1)
}

func gzipOnce(packed []byte) (io.Reader, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		r.Multistream(false)
	}
	return r, err
}
