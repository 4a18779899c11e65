package bitstore_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore"
)

func TestErasingLeavesNoTraceOfAUser(t *testing.T) {
	w := furnished(t)
	check(w.Presence.Heartbeat(ctx, "ada"))
	must(w.Checkins.Correct(ctx, bitstore.Correction{User: "ada", Kind: bitstore.Adjusted, Points: 1, Reason: "ada asked"}))
	month := bitstore.Query{Period: bitstore.Monthly, From: day("2026-01-01")}
	same(t, "before, and now cached", must(w.Reports.Active(ctx, month)).Points[0].Users, 3)

	check(w.secondServer().Users.Erase(ctx, "ada"))
	same(t, "active", must(w.Reports.Active(ctx, month)).Points[0].Users, 2)
	same(t, "board", w.top(bitstore.LongestStreak), []bitstore.Entry{{Rank: 1, User: "张三", Days: 1}})
	for _, rule := range []bitstore.Rule{
		{Op: "mark", Name: "gift"}, {Op: "online"}, {Op: "streak", Min: 2}, {Op: "exposed", Name: "f", On: true, Last: 1, Stretch: 2},
		{Op: "first", Name: "checkin", From: day("2025-10-01"), To: day("2025-12-31")},
	} {
		same(t, string(rule.Op), w.count(rule), 0)
	}
	same(t, "audience", w.count(must(w.Audiences.List(ctx))[0].Users()), 2)
	same(t, "check", must(w.Maintenance.Check(ctx)), bitstore.Findings{})

	file := w.backup()
	contents := string(must(io.ReadAll(must(gzipOnce(file[len("punchcard backup 1\n"):])))))
	same(t, "bob, ada and her note are stored", []bool{strings.Contains(contents, "bob"), regexp.MustCompile(`["\s]ada[\\"\s]`).MatchString(contents), strings.Contains(contents, "early")},
		[]bool{true, false, false})
	refused(t, w.Users.Erase(ctx, "ada"), bitstore.NotFound, "never")
	w.saveFlag("g", bitstore.FlagSettings{Deny: []string{"only listed"}})
	check(w.Users.Erase(ctx, "only listed"))
	same(t, "the deny list", must(w.Flags.Get(ctx, "g")).Deny, nil)
	same(t, "as a new user", w.checkIn("ada").Streak, 1)
}

func gzipOnce(packed []byte) (io.Reader, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		r.Multistream(false)
	}
	return r, err
}
