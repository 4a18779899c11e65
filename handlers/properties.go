package handlers

import (
	"cmp"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) properties(c echo.Context) error {
	declared, err := p.Store.Properties.List(ctx(c))
	known, unread := p.Store.Users.Count(ctx(c))
	all := make([]activity.Coverage, len(declared))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = p.Store.Properties.Coverage(ctx(c), declared[i].Name)
	}
	return p.show(c, views.Properties(all, known), cmp.Or(err, unread))
}

func (p *pages) propertyValues(c echo.Context) error {
	coverage, err := p.Store.Properties.Coverage(ctx(c), c.QueryParam("name"))
	if err == nil && wantsCSV(c) {
		return download(c, coverage.Name, tables.Values(coverage.Values))
	}
	known, unread := p.Store.Users.Count(ctx(c))
	return p.show(c, views.PropertyValues(coverage, known), cmp.Or(err, unread))
}

func (p *pages) declareProperty(c echo.Context) error {
	declared, _, err := p.Store.Properties.Declare(ctx(c), activity.Property{
		Name: strings.TrimSpace(c.FormValue("name")), Keep: c.FormValue("keep"), Context: strings.TrimSpace(c.FormValue("context")),
	})
	return p.finish(c, err, p.properties, "/properties", say(c, "Saved “%s”.", declared.Name))
}

func (p *pages) deleteProperty(c echo.Context) error {
	name := c.FormValue("property")
	if !confirmed(c) {
		coverage, err := p.Store.Properties.Coverage(ctx(c), name)
		effect := say(c, "This permanently removes its value from %d {user|users}.", coverage.Users)
		return p.show(c, views.Confirm(say(c, "Delete “%s”?", name), effect, "Delete the property", "/properties"), err)
	}
	return p.finish(c, p.Store.Properties.Delete(ctx(c), name), p.properties, "/properties", say(c, "Deleted “%s”.", name))
}
