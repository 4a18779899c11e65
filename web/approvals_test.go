package web_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/alert"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/internal/chat"
	"github.com/punchcard-app/punchcard/internal/redistest"
	languages "github.com/punchcard-app/punchcard/internal/words"
)

func withProtectedFlag(t *testing.T) *site {
	t.Parallel()
	s := newSite(t)
	for n := range 20 {
		s.load("active", fmt.Sprint("user", n, " 2026-01-15"))
	}
	s.expect("PUT flags/f", `{"enabled":true,"percent":0,"protected":true}`, 201, "")
	return s
}

func TestAnotherPersonApprovesAChange(t *testing.T) {
	s := withProtectedFlag(t)
	releaser, admin := s.staff(access.Releaser), s.staff(access.Admin)
	send := releaser.open("/flags/f").press("Ask for approval", "percent", "100").shows("Percentage: 100", "20 users would gain").
		press("Send the request", "reason", " ").shows("give a reason").
		filled("Send the request", "reason", "<b>It works")
	send()
	own := send().shows("Your request waits", "releaser asks for a change", "<b>It works", "Withdraw").lacks("Approve")
	request := must(s.Flags.Requests(ctx, ""))
	same(t, "requests", len(request), 1)
	releaser.send(http.MethodPost, "/flags/f/approve", "request="+request[0].ID).shows("another person has to approve it")
	s.expect("GET flags/f", "", 200, `{"percent":0}`)

	s.staff(access.Viewer).open("/").lacks("Waiting for approval")
	admin.open("/flags").shows("Waiting for approval").follow("f").shows("20 users would gain")
	approved := admin.open("/").shows("Waiting for approval").follow("f").shows("20 users would gain").press("Approve")
	admin.open("/").lacks("Waiting for approval")
	approved.shows("Reason: <b>It works", "approved by admin").lacks("asks for a change")
	s.expect("GET flags/f", "", 200, `{"percent":100,"changed_by":"releaser","approved_by":"admin","change_reason":"<b>It works"}`)
	own.press("Withdraw").shows("someone may have approved")
}

func TestEveryChangeOfAProtectedFlagWaits(t *testing.T) {
	s := withProtectedFlag(t)
	const plan = `"steps":[{"percent":10,"hours":1},{"percent":100}]`
	for route, body := range map[string]string{
		"PUT flags/f": `"enabled":true,"percent":5`, "PATCH flags/f": `"protected":false`, "PUT flags/f/ramp": plan,
	} {
		s.expect(route, "{"+body+"}", 422, `{"code":"reason_needed"}`)
		first := s.expect(route, `{"reason":"r",`+body+"}", 202, "").header.Get("Punchcard-Request")
		same(t, "a repeat's request", s.expect(route, `{"reason":"r",`+body+"}", 202, "").header.Get("Punchcard-Request"), first)
	}
	s.expect("PUT flags/f", `{"enabled":true,"percent":0}`, 200, `{"protected":true,"revision":1}`)
	s.expect("GET flags/f/ramp", "", 404, "")
	requests := must(s.Flags.Requests(ctx, "f"))
	same(t, "requests", len(requests), 3)

	mei := access.WithActor(ctx, "mei")
	check(s.Flags.Approve(mei, requests[slices.IndexFunc(requests, func(r rollout.Request) bool { return r.Plan != nil })].ID))
	for _, other := range must(s.Flags.Requests(ctx, "f")) {
		same(t, "approving another", fault.CodeOf(s.Flags.Approve(mei, other.ID)), fault.Stale)
	}
	s.expect("POST flags/f/ramp", `{"action":"skip","reason":"r"}`, 202, `{"step":1}`)
	s.expect("POST flags/f/ramp", `{"action":"cancel","reason":"r"}`, 202, `{"step":1}`)
	s.expect("POST flags/f/rollback", `{"revision":1,"reason":"r"}`, 202, `{"percent":10}`)
	s.clock.Advance(time.Hour)
	check(s.Flags.AdvanceRamps(ctx))
	s.expect("GET flags/f", "", 200, `{"percent":100,"protected":true,"changed_by":"ramp"}`)

	releaser := s.staff(access.Releaser)
	releaser.open("/flags/f").press("Roll back to this").press("Roll back").shows("Ask for approval?", "18 would lose")
	releaser.open("/flags/f").press("Archive").press("Archive the flag").shows("Ask for approval?")
	releaser.open("/flags/f").press("End the protection").shows("Ask for approval?")
}

func TestSwitchingOffNeverWaits(t *testing.T) {
	s := withProtectedFlag(t)
	s.expect("PATCH flags/f", `{"enabled":false,"percent":50}`, 202, `{"enabled":false,"percent":0}`)
	check(s.Flags.Approve(access.WithActor(ctx, "mei"), must(s.Flags.Requests(ctx, "f"))[0].ID))
	releaser := s.staff(access.Releaser)
	releaser.open("/flags/f").press("Off").press("Send the request", "reason", "Fixed")
	s.expect("GET flags/f", "", 200, `{"enabled":false,"percent":50}`)
	s.staff(access.Admin).open("/flags/f").press("Approve").press("On")
	s.expect("GET flags/f", "", 200, `{"enabled":false,"changed_by":"admin"}`)
}

func TestARequestIsBackedUpAndForgetsAnErasedUser(t *testing.T) {
	s := withProtectedFlag(t)
	s.expect("PATCH flags/f", `{"allow":["user1","user2"],"reason":"testers"}`, 202, "")
	s.expect("DELETE users/user1", "", 204, "")
	var backup bytes.Buffer
	check(s.Maintenance.Backup(ctx, &backup))
	o := redistest.Options()
	check(bitstore.Restore(ctx, o, bytes.NewReader(backup.Bytes()), int64(backup.Len())))
	restored := newSiteOn(t, o)
	restored.staff(access.Releaser).open("/flags/f").press("Approve")
	restored.expect("GET flags/f", "", 200, `{"allow":["user2"],"changed_by":"admin token"}`)
}

func TestChannelsHearOfFlagsIfTheyWantTo(t *testing.T) {
	s := withProtectedFlag(t)
	s.clock.Advance(time.Minute)
	s.expect("POST alerts/channels", `{"name":"flags","service":"slack","url":"http://127.0.0.1:1/hook","flags":true}`, 201, "")
	s.expect("POST alerts/channels", `{"name":"others","service":"slack","url":"http://127.0.0.1:1/hook"}`, 201, "")
	var told []string
	listen := func() {
		s.clock.Advance(time.Minute)
		check(errOf(s.Alerts.Deliver(ctx, func(_ context.Context, d alert.Destination, n alert.Notice) error {
			told = append(told, d.Name+": "+strings.Join(chat.Lines(languages.English, n), " "))
			return nil
		})))
	}
	admin := s.staff(access.Admin)
	for _, button := range []string{"Reject", "Approve"} {
		s.expect("PATCH flags/f", `{"percent":5,"reason":"Ready"}`, 202, "")
		listen()
		admin.open("/flags/f").press(button)
		listen()
	}
	const change = " Reason: Ready Differences: percent After the change it is on, at 5% outside its rules."
	const asked = "flags: admin token asks for approval to change the flag f." + change
	same(t, "the messages", told, []string{
		asked, "flags: admin has closed the request of admin token for the flag f.",
		asked, "flags: admin has approved the change by admin token to the flag f." + change,
	})
}

func TestAFlagIsCopiedToAnotherStore(t *testing.T) {
	t.Parallel()
	staging, production := newSite(t), newSite(t)
	testers := audience.NewAudience{Name: "Testers", Users: []string{"ada", "bob"}}
	staging.expect("PUT flags/f", `{"enabled":true,"percent":100,"audience":"`+must(staging.Audiences.Save(ctx, testers)).ID+`"}`, 201, "")
	copied := staging.staff(access.Viewer).open("/flags/f").Find("#flag-file").Text()
	production.load("active", "ada 2026-01-15", "cy 2026-01-15")
	admin := production.staff(access.Admin)
	admin.open("/settings").press("Save settings", "name", " Production ", "color", "red")
	paste := func(text string) *page { return admin.open("/flags").press("Show the differences", "flags", text) }
	same(t, "the label", paste(copied).shows(`no audience named "Testers"`).texts(".store-label.red"), []string{"Production"})
	paste(copied[:len(copied)-3]).shows("its end is missing")
	id := must(production.Audiences.Save(ctx, testers)).ID

	old := paste("```json\n"+strings.ReplaceAll(copied, "  ", "\u00a0\u00a0")+"\n```").shows("The flag is new", "Testers", "would gain")
	production.expect("PUT flags/f", `{"enabled":false,"percent":0}`, 201, "")
	old.press("Save").shows("has just changed")
	paste(copied).press("Save")
	production.expect("GET flags/f", "", 200, `{"enabled":true,"percent":100,"audience":"`+id+`"}`)
	paste(copied).shows("has the same already")
}

func TestNobodyApprovesWhatTheirOwnKeyAsksFor(t *testing.T) {
	s := withProtectedFlag(t)
	key := must(s.APIKeys.Create(access.WithActor(ctx, "admin"), access.APIKey{Name: "ci", Scopes: []access.Scope{access.ScopeFlags}}))
	s.expect("PATCH flags/f", `{"percent":100,"reason":"r"}`, 202, "", "Authorization", "Bearer "+key)
	s.staff(access.Admin).open("/flags/f").shows("key ci asks for a change").lacks("Approve")
	same(t, "approving", fault.CodeOf(s.Flags.Approve(access.WithActor(ctx, "Admin"), must(s.Flags.Requests(ctx, ""))[0].ID)),
		fault.Forbidden)
	s.expect("PATCH flags/f", `{"enabled":false,"reason":"a\n`+strings.Repeat("trace ", 200)+`"}`, 200, `{"enabled":false}`)
}
