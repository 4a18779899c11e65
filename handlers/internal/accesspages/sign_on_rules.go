package accesspages

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/internal/merge"
	"github.com/punchcard-app/punchcard/views/accessui"
)

func (p *pages) signOnPage(c echo.Context) error { return p.signOnWith(c, nil) }

// signOnWith shows a draft in place of the saved rules, if there is one.
func (p *pages) signOnWith(c echo.Context, draft *access.SignOnRules) error {
	saved, err := p.Store.Accounts.SignOnRules(site.Ctx(c))
	d := accessui.SignOnData{Saved: saved, Draft: *cmp.Or(draft, &saved)}
	if p.SignOn != nil {
		d.Issuer, d.Callback = p.SignOn.Issuer, p.PublicURL+callbackPath
	}
	return p.Show(c, accessui.SignOn(d), err)
}

func readSignOnForm(c echo.Context) access.SignOnRules {
	lines := func(field string) []string { return site.Lines(c.FormValue(field)) }
	return access.SignOnRules{
		RoleClaim: strings.TrimSpace(c.FormValue("role_claim")), PasswordsOff: c.FormValue("passwords_off") == "true",
		Admins: lines("admins"), Operators: lines("operators"), Viewers: lines("viewers"),
	}
}

func mergeSignOn(seen, mine, theirs access.SignOnRules) (r access.SignOnRules, changes merge.Changes) {
	r.RoleClaim = merge.Value(&changes, "role_claim", seen.RoleClaim, mine.RoleClaim, theirs.RoleClaim)
	r.Admins = merge.Set(&changes, "admins", seen.Admins, mine.Admins, theirs.Admins)
	r.Operators = merge.Set(&changes, "operators", seen.Operators, mine.Operators, theirs.Operators)
	r.Viewers = merge.Set(&changes, "viewers", seen.Viewers, mine.Viewers, theirs.Viewers)
	r.PasswordsOff = merge.Value(&changes, "passwords_off", seen.PasswordsOff, mine.PasswordsOff, theirs.PasswordsOff)
	return r, changes
}

func (p *pages) saveSignOn(c echo.Context) error {
	var seen, merged access.SignOnRules
	var changes merge.Changes
	isFromPage := json.Unmarshal([]byte(c.FormValue("seen")), &seen) == nil
	err := p.Store.Accounts.UpdateSignOnRules(site.Ctx(c), func(rules *access.SignOnRules) error {
		if !isFromPage {
			seen = *rules
		}
		merged, changes = mergeSignOn(seen, readSignOnForm(c), *rules)
		if merged.PasswordsOff && !rules.PasswordsOff && !p.UsedSignOn(c) {
			return fault.Input("", "sign_on_untried", "sign in with single sign-on before you switch passwords off, so that you know that it works")
		}
		*rules = merged
		return site.ClashIn(changes)
	})
	page := p.signOnPage
	if err == nil || changes.Clash() != "" {
		p.TellOfChanges(c, changes)
		clear(c.Request().Form) // the draft has what was typed
		page = func(c echo.Context) error { return p.signOnWith(c, &merged) }
	}
	return p.Finish(c, err, page, "/sign-on", site.Say(c, "Saved. A changed role applies at each person's next sign-in."))
}
