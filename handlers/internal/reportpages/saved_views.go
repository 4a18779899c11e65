package reportpages

import (
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/views/reportui"
	"github.com/punchcard-app/punchcard/views/ui"
)

func (p *pages) savedViews(c echo.Context) error {
	all, err := p.Store.Reports.Views(site.Ctx(c))
	return p.Show(c, reportui.SavedViews(all), err)
}

func (p *pages) saveView(c echo.Context) error {
	saved, err := p.Store.Reports.SaveView(site.Ctx(c), report.View{
		Name:   c.FormValue("name"),
		Page:   c.FormValue("page"),
		Pinned: c.FormValue("pinned") == "true",
	})
	return p.Finish(c, err, p.savedViews, saved.Page, site.Say(c, "Saved the view “%s”.", saved.Name))
}

// ownView returns the view that a form names, if the account may change it.
func (p *pages) ownView(c echo.Context) (view report.View, err error) {
	all, err := p.Store.Reports.Views(site.Ctx(c))
	if at := slices.IndexFunc(all, func(v report.View) bool { return v.ID == c.FormValue("id") }); at >= 0 {
		view = all[at]
		if account := site.AccountOf(c); view.CreatedBy != account.Name && !account.Role.Includes(access.Operator) {
			err = fault.Input("", "view_of_another", "only %s, who saved it, or an operator can change this view", view.CreatedBy)
		}
	}
	return view, err
}

func (p *pages) pinView(c echo.Context) error {
	view, err := p.ownView(c)
	if err != nil {
		return p.Finish(c, err, p.savedViews, "", "")
	}
	err = p.Store.Reports.PinView(site.Ctx(c), c.FormValue("id"), c.FormValue("pin") == "true")
	return p.Finish(c, err, p.savedViews, "/views", site.Say(c, "Saved the view “%s”.", view.Name))
}

func (p *pages) deleteView(c echo.Context) error {
	view, err := p.ownView(c)
	if err != nil {
		return p.Finish(c, err, p.savedViews, "", "")
	}
	if view.ID != "" && !site.Confirmed(c) {
		effect := site.Say(c, "It leaves the list and the Overview for everyone.")
		return p.Show(c, ui.Confirm(site.Say(c, "Delete “%s”?", view.Name), effect, "Delete the view", "/views"), nil)
	}
	err = p.Store.Reports.DeleteView(site.Ctx(c), c.FormValue("id"))
	return p.Finish(c, err, p.savedViews, "/views", site.Say(c, "Deleted “%s”.", view.Name))
}
