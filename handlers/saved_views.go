package handlers

import (
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) savedViews(c echo.Context) error {
	all, err := p.Store.Reports.Views(ctx(c))
	return p.show(c, views.SavedViews(all), err)
}

func (p *pages) saveView(c echo.Context) error {
	saved, err := p.Store.Reports.SaveView(ctx(c), report.View{Name: c.FormValue("name"), Page: c.FormValue("page"), Pinned: c.FormValue("pinned") == "true"})
	return p.finish(c, err, p.savedViews, saved.Page, say(c, "Saved the view “%s”.", saved.Name))
}

// ownView returns the view that a form names, if the account may change it.
func (p *pages) ownView(c echo.Context) (view report.View, err error) {
	all, err := p.Store.Reports.Views(ctx(c))
	if at := slices.IndexFunc(all, func(v report.View) bool { return v.ID == c.FormValue("id") }); at >= 0 {
		view = all[at]
		if account := accountOf(c); view.CreatedBy != account.Name && !account.Role.Includes(operator) {
			err = fault.Input("", "view_of_another", "only %s, who saved it, or an operator can change this view", view.CreatedBy)
		}
	}
	return view, err
}

func (p *pages) pinView(c echo.Context) error {
	view, err := p.ownView(c)
	if err == nil {
		err = p.Store.Reports.PinView(ctx(c), c.FormValue("id"), c.FormValue("pin") == "true")
	}
	return p.finish(c, err, p.savedViews, "/views", say(c, "Saved the view “%s”.", view.Name))
}

func (p *pages) deleteView(c echo.Context) error {
	view, err := p.ownView(c)
	if err == nil && view.ID != "" && !confirmed(c) {
		return p.show(c, views.Confirm(say(c, "Delete “%s”?", view.Name), say(c, "It leaves the list and the Overview for everyone."), "Delete the view", "/views"), nil)
	}
	if err == nil {
		err = p.Store.Reports.DeleteView(ctx(c), c.FormValue("id"))
	}
	return p.finish(c, err, p.savedViews, "/views", say(c, "Deleted “%s”.", view.Name))
}
