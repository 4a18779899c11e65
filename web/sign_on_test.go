package web_test

import (
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/handlers"
	"github.com/punchcard-app/punchcard/internal/redistest"
	"github.com/punchcard-app/punchcard/internal/signon"
	"github.com/punchcard-app/punchcard/web"
)

// signOnSite is a site with a real provider, whose groups "it" and "ops" are its admins and operators.
type signOnSite struct {
	*browser
	client       *signon.Provider
	admin        *visitor // signed in with a password
	stopProvider func()
}

func newSignOnSite(t *testing.T) *signOnSite {
	n, s := newNode(t), newSite(t)
	client := &signon.Provider{ClientID: "punchcard", Secret: "the client's secret", Scopes: []string{"profile", "email"}}
	s.serve(web.Config{Config: handlers.Config{Store: s.Store, SignOn: client}})
	cmd := n.command("identity.mjs", s.url+"/signin/oidc/callback")
	output := must(cmd.StdoutPipe())
	check(cmd.Start())
	stop := func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	t.Cleanup(stop)
	must(fmt.Fscan(output, &client.Issuer))
	go io.Copy(io.Discard, output) //nolint:errcheck // it ends with the provider
	admin := s.staff(access.Admin)
	admin.open("/sign-on").shows(client.Issuer, s.url+"/signin/oidc/callback").press("Save", "admins", " it \r\n\r\n", "operators", "ops").
		shows("Saved")
	return &signOnSite{newBrowser(s), client, admin, stop}
}

// signOn signs in at the provider, which does what the JSON members of wish say. The answer should have a status.
func (s *signOnSite) signOn(path, wish string, status int32) {
	s.t.Helper()
	s.refusal.Store(status)
	s.open(path)
	s.click("Continue with single sign-on")
	s.allow(wish)
}

func (s *signOnSite) allow(wish string) {
	s.t.Helper()
	evaluate[string](s.browser, fmt.Sprintf(`document.querySelector("input").value = %q`, "{"+wish+"}"))
	s.click("Allow")
}

func (s *signOnSite) isAt(path string) {
	s.t.Helper()
	same(s.t, "the page", evaluate[string](s.browser, "location.pathname"), path)
}

func person(subject, name, groups string) string {
	return fmt.Sprintf(`"subject":%q,"claims":{"preferred_username":%q,"email":"mei@example.com","groups":[%s]}`, subject, name, groups)
}

func TestSingleSignOn(t *testing.T) {
	t.Parallel()
	s := newSignOnSite(t)
	s.signOn("/repair", person("1", "mei", `"sales","ops"`), http.StatusOK)
	s.isAt("/repair")
	s.open("/password")
	s.sees("You are signed in as mei. Your role is Operator.")

	s.site.clock.Advance(4*time.Hour + time.Second)
	s.signOn("/password", person("1", "renamed", `"it"`), http.StatusOK)
	s.sees("You are signed in as mei. Your role is Admin.")
	s.click("Sign out")

	// Neither a name nor an email address leads to someone else's account.
	s.signOn("/password", person("2", "admin", `"ops"`), http.StatusOK)
	s.sees("You are signed in as admin (2). Your role is Operator.")

	s.refusal.Store(http.StatusForbidden)
	s.open("/signin/oidc")
	s.allow(person("2", "admin", `"sales"`))
	s.sees(`none is mapped to your "groups" (sales); ask an admin`)
	s.screenshot("sign-on-without-role")
	s.open("/")
	s.isAt("/signin")

	s.admin.open("/sign-on").press("Save", "role_claim", "email", "admins", "mei@example.com")
	s.signOn("/", person("3", "eve", ""), http.StatusForbidden)
	s.sees("does not say that your email address is verified")
}

func TestSignOnAsOktaEntraAndGoogleAnswer(t *testing.T) {
	t.Parallel()
	s := newSignOnSite(t)
	for i, c := range []struct{ claim, wish, refusal string }{
		{"email", `"token":{"email":"Ada@c.com","name":"Ada"},"claims":{"email":"Ada@c.com","email_verified":true}`, ""},
		{"email", `"token":{"email":"ada@c.com","xms_edov":true}`, ""},
		{"groups", `"token":{"groups":["it"]},"noUserInfo":true`, ""},
		{"hd", `"token":{"hd":"c.com"}`, ""},
		{"email", `"token":{"email":"ada@c.com"},"claims":{"email":"eve@c.com","email_verified":true}`, "address is verified"},
		{"email", `"token":{"email":"ada@c.com"}`, "adds the optional claim xms_edov"},
		{"groups", `"token":{"_claim_names":{"groups":"s"},"_claim_sources":{"s":{"endpoint":"http://127.0.0.1:1"}}}`, "more groups than"},
		{"groups", `"token":{"hd":"c.com"}`, "maps the claim email, or hd"},
	} {
		s.admin.open("/sign-on").press("Save", "role_claim", c.claim, "admins", "it\nada@c.com\nc.com")
		wish := fmt.Sprintf(`"subject":"%d",%s`, i, c.wish)
		if c.refusal != "" {
			s.signOn("/", wish, http.StatusForbidden)
			s.sees(c.refusal)
			continue
		}
		s.signOn("/password", wish, http.StatusOK)
		s.sees("Your role is Admin.")
		s.click("Sign out")
	}
}

func TestSingleSignOnRefusals(t *testing.T) {
	t.Parallel()
	s, mei := newSignOnSite(t), person("1", "mei", `"it"`)
	s.signOn("/", mei+`,"token":{"note":"signed again, and as good"}`, http.StatusOK)
	s.sees("Get started")
	s.click("Sign out")

	for _, c := range []struct{ wish, want string }{
		{`"replay":true`, "refused the sign-in code"},
		{`"token":{"aud":"another-client"}`, "not valid for this sign-in"},
		{`"token":{"aud":["punchcard","another-client"],"azp":"another-client"}`, "not valid for this sign-in"},
		{`"token":{"iss":"http://localhost:1"}`, "not valid for this sign-in"},
		{`"token":{"nonce":"of-another-attempt"}`, "not valid for this sign-in"},
		{`"token":{"sub":"2"}`, "not valid for this sign-in"},
		{`"otherKey":true`, "not valid for this sign-in"},
		{`"token":{"exp":1700000000}`, "has expired; try again, and check"},
		{`"state":"OFANOTHERBROWSER"`, "began in another browser"},
		{`"deny":true`, "did not sign you in (access_denied)"},
	} {
		s.signOn("/", mei+","+c.wish, http.StatusUnauthorized)
		s.sees(c.want)
		s.leave(chromedp.Reload())
		s.sees("has been used")
		s.open("/")
		s.isAt("/signin")
	}

	s.client.Secret = "a mistyped secret"
	s.signOn("/", mei, http.StatusUnauthorized)
	s.sees("check its client ID and secret")
	s.client.Issuer += "/"
	s.site.stranger().open("/signin/oidc").shows("the two must be the same")
	same(t, "accounts", len(must(s.site.Accounts.List(ctx))), 2)
}

func TestPasswordsOffAndAProviderThatIsDown(t *testing.T) {
	t.Parallel()
	s := newSignOnSite(t)
	s.admin.open("/sign-on").press("Save", "passwords_off", "true").shows("with single sign-on before you switch passwords off")
	s.signOn("/sign-on", person("1", "mei", `"it"`), http.StatusOK)
	s.do(chromedp.Click(chromedp.CSS("[name=passwords_off]")))
	s.click("Save")
	s.screenshot("sign-on-rules")
	same(t, "who used a password", s.admin.open("/").shows("Passwords are switched off").path, "/signin")
	s.site.stranger().send(http.MethodPost, "/signin", "name=admin&password="+password).shows("switched off").lacks("Get started")

	s.click("Sign out")
	s.screenshot("sign-on")
	s.click("Continue with single sign-on")
	s.stopProvider()
	s.refusal.Store(http.StatusServiceUnavailable)
	s.open("/signin")
	s.click("Continue with single sign-on")
	s.sees("The sign-on provider does not answer")
	s.sees("punchcard reset-password")

	check(s.site.Accounts.Recover(ctx, "admin", "the way back in"))
	s.site.stranger().open("/sign-on").press("Sign in", "name", "admin", "password", "the way back in").shows("Values for admins")
}

func TestTwoStoresOnOneHostKeepTheirSessions(t *testing.T) {
	t.Parallel()
	staging := newSite(t)
	production := &site{t: t, clock: redistest.NewClock("2026-01-15T10:00:00Z"), options: redistest.Options()}
	production.options.Now = production.clock.Now
	production = production.another()
	must(production.Accounts.Create(ctx, access.NewAccount{Name: "mei", Password: password, Role: access.Viewer}))

	first := staging.staff(access.Viewer)
	second := &visitor{production, first.client}
	second.open("/signin").press("Sign in", "name", "mei", "password", password)
	same(t, "the pages", []string{first.open("/flags").path, second.open("/flags").path}, []string{"/flags", "/flags"})
	same(t, "the page on another server", (&visitor{staging.another(), first.client}).open("/flags").path, "/flags")
}
