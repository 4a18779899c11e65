package handlers

import (
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) points(c echo.Context) error {
	programs, err := p.Store.Programs.List(ctx(c))
	if err != nil {
		return err
	}
	r, err := params.Days{From: c.QueryParam("from"), To: c.QueryParam("to")}.Points(ctx(c), p.Store)
	if err == nil && wantsCSV(c) {
		return download(c, "points "+c.QueryParam("by")+" "+r.From.String()+" "+r.To.String(), tables.Points(r, c.QueryParam("by")))
	}
	return p.show(c, views.Points(views.Catalog{Programs: programs}, r), noteIfFixable(c, err))
}

func (p *pages) statement(c echo.Context) error {
	var (
		catalog   views.Catalog
		page      bitstore.Page
		statement wallet.Statement
	)
	err := gather(
		func() (err error) { catalog.Programs, err = p.Store.Programs.List(ctx(c)); return },
		func() (err error) { page, err = pageOf(c); return },
		func() (err error) {
			statement, err = p.Store.Points.Statement(ctx(c), c.QueryParam("id"), page)
			return
		},
	)
	return p.show(c, views.Statement(catalog, c.QueryParam("id"), statement, page), err)
}
