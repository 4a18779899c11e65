package accesspages

import (
	"net/http"
	"net/url"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/internal/signon"
)

const (
	signOnPath   = "/signin/oidc"
	callbackPath = signOnPath + "/callback"

	// A role is read only at a sign-in, so this is how long a lost one can last.
	signOnLasts = 4 * time.Hour
	// Each attempt has a cookie of its own, so that two tabs do not disturb each other and strangers store nothing in Redis.
	attemptCookie = "punchcard_attempt_"
	attemptLasts  = 10 * time.Minute
	maxNextBytes  = 2000 // a cookie holds 4 KiB
)

func (p *pages) attemptCookie(c echo.Context, state string) *http.Cookie {
	return p.NewCookie(c, attemptCookie+state, callbackPath)
}

func (p *pages) beginSignOn(c echo.Context) error {
	if p.SignOn == nil {
		return echo.ErrNotFound
	}
	attempt, address, err := p.SignOn.Begin(site.Ctx(c), p.PublicURL+callbackPath)
	if err != nil {
		return p.refuseSignOn(c, err)
	}
	kept := url.Values{"nonce": {attempt.Nonce}, "verifier": {attempt.Verifier}, "next": {c.QueryParam("next")}}
	if len(kept.Encode()) > maxNextBytes {
		kept.Del("next")
	}
	cookie := p.attemptCookie(c, attempt.State)
	cookie.Value = kept.Encode()
	cookie.MaxAge = int(attemptLasts.Seconds())
	c.SetCookie(cookie)
	return c.Redirect(http.StatusSeeOther, address)
}

// takeAttempt returns the attempt that this browser began with the callback's state, and forgets it.
func (p *pages) takeAttempt(c echo.Context) (_ signon.Attempt, found bool) {
	state := c.QueryParam("state")
	cookie, err := c.Cookie(attemptCookie + state)
	if err != nil {
		return signon.Attempt{}, false
	}
	used := p.attemptCookie(c, state)
	used.MaxAge = -1
	c.SetCookie(used)
	kept, _ := url.ParseQuery(cookie.Value) // the provider refuses what is left of a damaged one
	c.Request().Form.Set("next", kept.Get("next"))
	return signon.Attempt{
		State:    state,
		Nonce:    kept.Get("nonce"),
		Verifier: kept.Get("verifier"),
		Callback: p.PublicURL + callbackPath,
	}, true
}

func (p *pages) finishSignOn(c echo.Context) error {
	if p.SignOn == nil {
		return echo.ErrNotFound
	}
	attempt, found := p.takeAttempt(c)
	if !found {
		if signedIn, _ := p.Identify(c); signedIn { // after Back
			return c.Redirect(http.StatusSeeOther, "/")
		}
		return p.refuseSignOn(c, fault.New(fault.Unauthorized, "sign_on_not_begun",
			"this sign-in has expired, has been used, or began in another browser; try again"))
	}
	if err := p.signInFrom(c, attempt); err != nil {
		return p.refuseSignOn(c, err)
	}
	p.Sessions.Put(site.Ctx(c), site.SignOnKey, p.Store.Now().Add(signOnLasts).Unix())
	p.Sessions.SetDeadline(site.Ctx(c), time.Now().Add(signOnLasts))
	return p.Finish(c, nil, nil, site.LocalPath(c.FormValue("next")), "")
}

// signInFrom begins a session for whoever the provider says has made the attempt.
func (p *pages) signInFrom(c echo.Context, attempt signon.Attempt) error {
	rules, err := p.Store.Accounts.SignOnRules(site.Ctx(c))
	if err != nil {
		return err
	}
	identity, err := p.SignOn.Finish(site.Ctx(c), attempt, c.QueryParams(), rules.RoleClaim)
	if err != nil {
		return err
	}
	account, err := p.Store.Accounts.SignOn(site.Ctx(c), identity)
	if err != nil {
		return err
	}
	return p.Begin(c, account)
}

// refuseSignOn shows the cause above the ways to sign in, also if the provider is down.
func (p *pages) refuseSignOn(c echo.Context, err error) error {
	c.Set(site.ProblemKey, fault.OnField("", err))
	return p.signInForm(c)
}
