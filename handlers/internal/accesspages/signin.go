package accesspages

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/internal/words"
	"github.com/punchcard-app/punchcard/views/accessui"
	"github.com/punchcard-app/punchcard/views/ui"
)

func (p *pages) signInPage(c echo.Context) error {
	if site.HoldsToken(c, p.DemoToken) {
		account, err := p.Store.Accounts.Get(site.Ctx(c), site.DemoAccount)
		return p.enter(c, account, err, p.signInForm, "")
	}
	return p.signInForm(c)
}

func (p *pages) signInForm(c echo.Context) error {
	accounts, err := p.Store.Accounts.List(site.Ctx(c))
	if err != nil {
		return err
	}
	passwords, err := p.Store.Accounts.TakesPasswords(site.Ctx(c))
	if err != nil {
		return err
	}
	next := site.LocalPath(c.FormValue("next"))
	d := accessui.SignInData{Next: next, IsUnsent: site.IsUnsent(next), HasAccounts: len(accounts) > 0, Passwords: passwords}
	if p.SignOn != nil {
		d.SignOnLink = p.PublicURL + ui.Link(signOnPath, "next", next) // there, as the provider will lead back there
	}
	return p.Show(c, accessui.SignIn(d), nil)
}

// enter ends a form that, unless err refused it, has proved who someone is.
func (p *pages) enter(c echo.Context, account access.Account, err error, page echo.HandlerFunc, message string) error {
	if err != nil {
		return p.Finish(c, err, page, "", "")
	}
	return p.Finish(c, p.Begin(c, account), page, site.LocalPath(c.FormValue("next")), message)
}

func (p *pages) signIn(c echo.Context) error {
	account, err := p.Store.Accounts.SignIn(site.Ctx(c), access.SignIn{
		Name:     c.FormValue("name"),
		Password: c.FormValue("password"),
		Address:  c.RealIP(),
	})
	return p.enter(c, account, err, p.signInForm, "")
}

func (p *pages) signOut(c echo.Context) error {
	return p.Finish(c, p.Sessions.Destroy(site.Ctx(c)), p.signInForm, "/signin", "")
}

func (p *pages) checkSetupLink(c echo.Context) error {
	accounts, err := p.Store.Accounts.List(site.Ctx(c))
	if err != nil {
		return err
	}
	if len(accounts) > 0 || !site.HoldsToken(c, p.SetupToken) {
		return echo.NewHTTPError(http.StatusForbidden,
			words.Errorf("this set-up link has been used, or is not the one that the server printed when it last started"))
	}
	return nil
}

func (p *pages) setupPage(c echo.Context) error {
	return p.Show(c, accessui.Setup(p.SetupToken), p.checkSetupLink(c))
}

func (p *pages) setUp(c echo.Context) error {
	if err := p.checkSetupLink(c); err != nil {
		return err
	}
	account, err := p.Store.Accounts.Create(access.WithActor(site.Ctx(c), "set-up link"), access.NewAccount{
		Name: c.FormValue("name"), Password: c.FormValue("password"), Role: access.Admin, OnlyIfFirst: true,
	})
	return p.enter(c, account, err, p.setupPage, "")
}

func (p *pages) passwordPage(c echo.Context) error { return p.Show(c, accessui.OwnAccount(), nil) }

func (p *pages) changePassword(c echo.Context) error {
	account, err := p.replacePassword(c)
	return p.enter(c, account, err, p.passwordPage, site.Say(c, "Your password has been changed."))
}

// replacePassword returns the account as it is afterwards.
func (p *pages) replacePassword(c echo.Context) (access.Account, error) {
	accounts := p.Store.Accounts
	name := site.AccountOf(c).Name
	_, err := accounts.SignIn(site.Ctx(c), access.SignIn{Name: name, Password: c.FormValue("current"), Address: c.RealIP()})
	if fault.CodeOf(err) == fault.Unauthorized {
		return access.Account{}, fault.Input("current", "current_password_wrong", "this is not your current password")
	}
	if err != nil {
		return access.Account{}, err
	}
	if err := accounts.SetPassword(site.Ctx(c), name, c.FormValue("password")); err != nil {
		return access.Account{}, err
	}
	return accounts.Get(site.Ctx(c), name)
}

func (p *pages) setLanguage(c echo.Context) error {
	tag := c.FormValue("language")
	if tag != "" && words.Choose(tag).Tag != tag {
		err := fault.Input("language", "language_unknown", "the dashboard does not have the language %.40q", tag)
		return p.Finish(c, err, p.passwordPage, "", "")
	}
	err := p.Store.Accounts.SetLanguage(site.Ctx(c), site.AccountOf(c).Name, tag)
	return p.Finish(c, err, p.passwordPage, site.LocalPath(c.FormValue("next")), "")
}
