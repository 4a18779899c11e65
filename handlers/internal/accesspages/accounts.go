package accesspages

import (
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/views/accessui"
	"github.com/punchcard-app/punchcard/views/ui"
)

func (p *pages) accounts(c echo.Context) error {
	accounts, err := p.Store.Accounts.List(site.Ctx(c))
	return p.Show(c, accessui.Accounts(accounts), err)
}

func (p *pages) addAccount(c echo.Context) error {
	account, err := p.Store.Accounts.Create(site.Ctx(c), access.NewAccount{
		Name: c.FormValue("name"), Password: c.FormValue("password"), Role: access.Role(c.FormValue("role")),
	})
	message := site.Say(c, "Added %s. They can change the password by clicking their name.", account.Name)
	return p.Finish(c, err, p.accounts, "/accounts", message)
}

// afterChanging returns the page to show once an account has changed: one's own may have lost this page.
func afterChanging(c echo.Context, name string) string {
	if name == site.AccountOf(c).Name {
		return "/"
	}
	return "/accounts"
}

func (p *pages) setRole(c echo.Context) error {
	name, role := c.FormValue("account"), access.Role(c.FormValue("new_role"))
	if own := site.AccountOf(c); name == own.Name && !role.Includes(own.Role) && !site.Confirmed(c) {
		effect := site.Say(c, "You will lose access to this page at once. Only another admin can give you the admin role again.")
		question := site.Say(c, "Lower your own role to %s?", ui.RoleName(role))
		return p.Show(c, ui.Confirm(question, effect, "Lower my role", "/accounts"), nil)
	}
	err := p.Store.Accounts.SetRole(site.Ctx(c), name, role)
	message := site.Say(c, "%s now has the %s role.", name, ui.RoleName(role))
	return p.Finish(c, fault.OnField("", err), p.accounts, afterChanging(c, name), message)
}

func (p *pages) removeAccount(c echo.Context) error {
	name := c.FormValue("account")
	if !site.Confirmed(c) {
		effect := site.Say(c, "They are signed out at once. What they did stays in the audit log.")
		if account, _ := p.Store.Accounts.Get(site.Ctx(c), name); account.Issuer != "" { // removing says if there is none
			caveat := site.Say(c, "They can come back with single sign-on until your provider takes their role away.")
			effect = site.Language(c).Sentences(effect, caveat)
		}
		return p.Show(c, ui.Confirm(site.Say(c, "Remove %s?", name), effect, "Remove the account", "/accounts"), nil)
	}
	return p.Finish(c, p.Store.Accounts.Remove(site.Ctx(c), name), p.accounts, afterChanging(c, name), site.Say(c, "Removed %s.", name))
}
