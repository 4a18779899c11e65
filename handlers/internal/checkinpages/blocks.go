package checkinpages

import (
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/views/checkinui"
	"github.com/punchcard-app/punchcard/views/ui"
)

func blockChange(c echo.Context, reasonField string) checkin.BlockChange {
	return checkin.BlockChange{Blocked: c.FormValue("blocked") == "true", Reason: formText(c, reasonField)}
}

func (p *pages) blockUser(c echo.Context) error {
	change := blockChange(c, "block_reason")
	_, err := p.Store.Users.SetBlock(site.Ctx(c), c.QueryParam("id"), change)
	if err != nil && fault.Explain(err).Field == "reason" {
		err = fault.OnField("block_reason", err)
	}
	return p.backToUser(c, err,
		ui.Either(change.Blocked, site.Say(c, "The user is blocked."), site.Say(c, "The user is no longer blocked.")))
}

func (p *pages) blocks(c echo.Context) error {
	blocked, err := p.Store.Audiences.Count(site.Ctx(c), rule.Rule{Op: checkin.OpBlocked})
	if err != nil {
		return err
	}
	audiences, err := p.Store.Audiences.List(site.Ctx(c))
	return p.Show(c, checkinui.Blocks(blocked, ui.Lookup{Audiences: audiences}), err)
}

func (p *pages) blockAudience(c echo.Context) error {
	change := blockChange(c, "reason")
	audience, err := p.Store.Audiences.Get(site.Ctx(c), c.FormValue("audience"))
	if err != nil {
		return p.Finish(c, fault.OnField("audience", err), p.blocks, "", "")
	}
	if site.Confirmed(c) || change.Blocked && change.Reason == "" { // which is refused
		changed, err := p.Store.Users.SetBlocks(site.Ctx(c), audience.ID, change)
		if err != nil || change.Blocked {
			return p.Finish(c, err, p.blocks, "/blocks", site.Say(c, "Blocked %d {user|users}.", changed))
		}
		left, err := p.Store.Audiences.Count(site.Ctx(c), rule.AllOf(audience.Users(), rule.Rule{Op: checkin.OpBlocked}))
		message := site.Language(c).Sentences(site.Say(c, "Unblocked %d {user|users}.", changed),
			ui.Either(left > 0, site.Say(c, "%d {stays|stay} blocked for another reason.", left), ""))
		return p.Finish(c, err, p.blocks, "/blocks", message)
	}
	members, err := p.Store.Audiences.Count(site.Ctx(c), audience.Users())
	if !change.Blocked {
		question := site.Say(c, "Unblock the %d {user|users} in “%s”?", members, audience.Name)
		effect := site.Say(c, "Those who were blocked alone, or with another audience, stay blocked.")
		return p.Show(c, ui.Confirm(question, effect, "Unblock", "/blocks"), err)
	}
	question := site.Say(c, "Block the %d {user|users} in “%s”?", members, audience.Name)
	return p.Show(c, ui.Confirm(question, site.Say(c, checkinui.BlockEffect), "Block", "/blocks"), err)
}
