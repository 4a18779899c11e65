package web_test

import (
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/http/httptest"
	"testing"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/internal/redistest"
	"github.com/punchcard-app/punchcard/internal/webhook"
	"github.com/punchcard-app/punchcard/views/ui"
)

func TestCheckingInAUserWhoWasNeverSeen(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.load("checkin", "newer 2026-01-15")
	operator := s.staff(access.Operator)
	same(t, "their page", operator.open("/user?id=new").shows("“new” has never been seen", "Check in for today").status, 404)
	operator.open("/users").press("Search", "q", "new ").shows("newer", "“new” has never been seen").press("Check in for today").
		shows("The streak is 1")
	s.expect("GET users/new", "", 200, `{"total_days":1}`)
	same(t, "an address with a stray space", operator.open("/user?id=newer%20").path, "/user?id=newer")
}

func TestSearchingForWhatCouldNotBeAnID(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.load("checkin", "nancy 2026-01-15", "a--b 2026-01-15", "-- 2026-01-15", "zoe 2026-01-15")
	viewer := s.staff(access.Viewer)
	for text, want := range map[string][]string{"nan": {"nancy"}, "--": {"--", "a--b"}} {
		same(t, text, viewer.open("/users").press("Search", "q", text).texts("td.text"), want)
	}
}

func TestARevokedDay(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.load("checkin", "ada 2026-01-12 2026-01-13 2026-01-14", "bob 2026-01-12 2026-01-13")
	s.expect("POST users/ada/checkins", "", 201, "")
	s.expect("POST users/eve/checkins", "", 201, "")
	operator := s.staff(access.Operator)
	revoke := func(user, day string, pairs ...string) *page {
		return operator.open("/user?id="+user+"&day="+day).press("Revoke", append(pairs, "reason", "a bot")...).press("Revoke the day")
	}
	revoke("ada", "2026-01-15").shows("Staff have revoked and locked today", "operator revoked 15 Jan 2026 (a bot)").
		lacks("Last checked in", "Check in for today", "never lost", "Without another check-in", "(•) on 1")
	revoke("ada", "2026-01-13")
	revoke("eve", "2026-01-15", "lock", "false").lacks("never checked in")
	s.refuses("POST users/ada/checkins", "", 422, "revoked and locked")
	s.refuses("POST users/ada/checkins", `{"date":"2026-01-13"}`, 422, "revoked and locked")
	s.expect("POST users/eve/checkins", "", 201, `{"points":0}`)
	operator.open("/repair?date=2026-01-13").shows("0 streaks ended")
	operator.open("/user?id=ada&day=2026-01-13").shows("only staff can give it back").lacks("No check-in.", "Make it up")
	operator.open("/user?id=ada&day=2026-01-15").press("Grant this day", "reason", "no bot").shows("Granted 15 Jan 2026")

	s.expect("POST users/bob/corrections", `{"kind":"revoke","date":"2026-01-13","reason":"r"}`, 200, `{"changed":true}`)
	operator.open("/user?id=bob&day=2026-01-13").shows("It is not locked", "does not give points a second time")
	s.expect("POST users/bob/checkins", `{"date":"2026-01-13"}`, 201, "")
	s.expect("POST users/bob/corrections", `{"kind":"revoke","date":"2026-01-13","reason":"r","lock":true}`, 200, `{"changed":true}`)
	s.refuses("POST users/bob/checkins", `{"date":"2026-01-13"}`, 422, "locked")
	s.refuses("POST users/bob/corrections", `{"kind":"grant","date":"2026-01-13","reason":"r","lock":true}`, 422,
		"only a day that is revoked")
}

func TestAUsersWholeHistoryIsInReach(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.load("checkin", "ada 2026-01-12")
	for i := range 25 {
		must(s.Checkins.Correct(ctx, streak.Correction{
			User: "ada", Kind: streak.Adjusted, Points: 1, Reason: fmt.Sprint("number ", i+1, "."),
		}))
	}
	s.staff(access.Viewer).open("/user?id=ada").shows("number 25.", "number 6.", "1–20 of 25").lacks("number 5.").follow("Next").
		shows("number 5.", "number 1.")
}

func TestAListsDownloadHasItsColumnsAndItsName(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.load("checkin", "ada 2026-01-12 2026-01-13")
	operator, saved := s.staff(access.Operator), must(s.Audiences.Save(ctx, audience.NewAudience{Name: `五月/"VIP"`, Users: []string{"ada"}}))
	const all = "user,current_streak,longest_streak,total_days,points,last_day\nada,0,2,2,0,2026-01-13\n"
	for path, want := range map[string]string{
		"/repair": "streaks-broken-on-2026-01-14.csv", ui.MembersLink(saved.Users()): "五月-VIP.csv",
		ui.MembersLink(rule.Rule{Op: activity.OpDid, Name: "checkin", Last: 7}): "users-who-checked-in-in-the-last-7-days.csv",
	} {
		got := operator.open(path).follow("Download CSV")
		_, disposition, err := mime.ParseMediaType(got.header.Get("Content-Disposition"))
		same(t, path, []string{must(disposition, err)["filename"], got.body}, []string{want, "\uFEFF" + all})
	}
	same(t, "the API's", s.call("POST members.csv", `{"rule":{"op":"known"}}`).body, "user\nada\n")
	same(t, "when asked for more", s.call("POST members.csv?columns=all", `{"rule":{"op":"known"}}`).body, all)
}

func TestTheWebhookSetOnItsPageIsDelivered(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	s := newSite(t)
	type delivery struct {
		header http.Header
		body   []byte
	}
	received := make(chan delivery, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		received <- delivery{r.Header, must(io.ReadAll(r.Body))}
	}))
	defer receiver.Close()
	admin := s.staff(access.Admin)
	secret := admin.open("/webhook").press("Save webhook", "url", " "+receiver.URL+"/hook ").texts("details pre")[0]
	s.expect("POST users/ada/checkins", "", 201, "")
	same(t, "delivered", must(s.Webhooks.DeliverRewards(ctx, webhook.Post)), 1)
	got := <-received
	check(must(standard.NewWebhook(secret)).VerifyIgnoringTimestamp(got.body, got.header))
	same(t, string(got.body), holds(parse(string(got.body)), parse(`{"data":{"user":"ada","points":10}}`)), true)
	admin.open("/webhook").shows("No rewards are waiting")
}
