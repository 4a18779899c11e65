package web_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// twice sends a form two times at once. A browser would show only the second answer, and follow only its redirect.
func (p *page) twice(label string, pairs ...string) *page {
	p.visitor.site.t.Helper()
	send, client := p.filled(label, pairs...), p.visitor.client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	var first, second *page
	var both sync.WaitGroup
	both.Go(func() { first = send() })
	both.Go(func() { second = send() })
	both.Wait()
	client.CheckRedirect = nil
	same(p.visitor.site.t, "where each click leads", second.header.Get("Location"), first.header.Get("Location"))
	return p.visitor.open(second.header.Get("Location"))
}

func TestADoubleClickActsOnceAndShowsThatResult(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.load("checkin", "ada 2026-01-13", "bob 2026-01-13")
	admin := s.staff(access.Admin)
	user := admin.open("/user?id=ada").twice("Adjust", "points", "50", "points_reason", "gift").shows("Adjusted the points by +50").
		lacks("already")
	user.twice("Check in for today").shows("Checked in for 15 Jan 2026, for 10 points")
	s.expect("GET users/ada", "", 200, `{"points":60}`)
	admin.open("/repair").press("Grant the day to all", "reason", "outage").twice("Grant the day").shows("Granted 14 Jan 2026 to 2 users")

	created := admin.open("/keys").twice("Create key", "name", "app", "scopes", "read")
	same(t, "the key after a reload", admin.open(created.path).texts("#secret"), created.texts("#secret"))
	same(t, "keys", len(must(s.APIKeys.List(ctx))), 1)
	same(t, "the key in another session", s.stranger().open("/signin").press("Sign in", "name", "admin", "password", password).
		visitor.open(created.path).shows("New key").texts("#secret"), []string{})
}

func TestOnlyTheSameFormFromTheSamePageIsARepeat(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.load("checkin", "ada 2026-01-13")
	operator := s.staff(access.Operator)
	user := operator.open("/user?id=ada")
	adjust := user.filled("Adjust", "points", "1", "points_reason", "gift")
	adjust()
	s.clock.Advance(time.Minute)
	adjust().shows("was not carried out again").lacks("Adjusted the points by +1.")
	user.press("Adjust", "points", "10", "points_reason", "gift").press("Adjust", "points", "10", "points_reason", "gift")
	for range 2 {
		operator.send(http.MethodPost, "/user/points?id=ada", "points=100&points_reason=script")
	}
	s.expect("GET users/ada", "", 200, `{"points":221}`)

	take := user.filled("Adjust", "points", "-300", "points_reason", "spent")
	take().shows("has to stay between")
	s.expect("POST users/ada/corrections", `{"kind":"points","points":100,"reason":"more"}`, 200, "")
	take().shows("Adjusted the points by -300")
}

func TestBackToAnEarlierPreviewDoesNotClaimToSave(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT flags/f", `{"enabled":true,"percent":5}`, 201, "")
	admin := s.staff(access.Admin)
	preview := admin.open("/flags/f").press("0%").lacks("as it was on")
	preview.press("Save").press("Save", "percent", "100")
	same(t, "the form", preview.press("Save").shows("not carried out again").lacks("Saved as").value("percent"), "100")
	s.clock.Advance(time.Minute)
	same(t, "the form now", admin.open(preview.path).shows("the page as it was on").follow("Show it as it is now").value("percent"), "100")
}

func TestTheKillSwitchWorksEachTime(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT flags/f", `{"enabled":true,"percent":5}`, 201, "")
	switchOff := s.staff(access.Admin).open("/flags").filled("On")
	for range 2 {
		switchOff().shows("f is off for everyone")
		s.expect("GET flags/f", "", 200, `{"enabled":false}`)
		s.expect("PUT flags/f", `{"enabled":true,"percent":5}`, 200, "")
	}
}

func TestADoubleClickThatChangesTheSession(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	s := newSite(t)
	v := s.stranger()
	v.client.Jar = firstAnswerLost{v.client.Jar, new(atomic.Bool)}
	lose := v.client.Jar.(firstAnswerLost).lose
	again := func(send func() *page) *page {
		lose.Store(true)
		send()
		lose.Store(false)
		return send()
	}
	again(v.open("/setup?token="+setupToken).filled("Create", "name", "mei", "password", password)).shows("Get started")
	again(v.open("/password").filled("Change", "current", password, "password", "a new password")).shows("has been changed")
	again(v.open("/").filled("Sign out")).shows("Sign in").lacks("not carried out")
}

// firstAnswerLost ignores cookies, as a browser does with the answer to a request that it has cancelled.
type firstAnswerLost struct {
	http.CookieJar
	lose *atomic.Bool
}

func (j firstAnswerLost) SetCookies(u *url.URL, cookies []*http.Cookie) {
	if !j.lose.Load() {
		j.CookieJar.SetCookies(u, cookies)
	}
}

func TestRedisHoldsNoKeptPageInTheClear(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	s := newSiteOn(t, bitstore.Options{URL: server.URL()})
	secret := s.staff(access.Admin).open("/keys").press("Create key", "name", "app", "scopes", "read").texts("#secret")[0]
	client := redistest.Client(t, server.URL())
	kept := must(client.Keys(ctx, "*:form:*").Result())
	same(t, "the outcome and the page", len(kept), 2)
	for _, key := range kept {
		same(t, key+" holds the key", strings.Contains(client.Get(ctx, key).Val(), secret), false)
		same(t, key+" expires", client.TTL(ctx, key).Val() > 0, true)
	}
	for i := range 400 {
		s.stranger().send(http.MethodPost, "/settings", fmt.Sprint("once=t+/settings&daily_points=", i))
	}
	same(t, "strangers have at most 256 places", len(must(client.Keys(ctx, "*:form:*").Result())) <= 2+256, true)
}
