package walletpages

import (
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/views/ui"
	"github.com/punchcard-app/punchcard/views/walletui"
)

func (p *pages) points(c echo.Context) error {
	programs, err := p.Store.Programs.List(site.Ctx(c))
	if err != nil {
		return err
	}
	r, err := params.Days{From: c.QueryParam("from"), To: c.QueryParam("to")}.Points(site.Ctx(c), p.Store)
	if err == nil && site.WantsCSV(c) {
		return site.Download(c, "points "+c.QueryParam("by")+" "+r.From.String()+" "+r.To.String(), tables.Points(r, c.QueryParam("by")))
	}
	return p.Show(c, walletui.Points(ui.Lookup{Programs: programs}, r), site.NoteIfFixable(c, err))
}

func (p *pages) statement(c echo.Context) error {
	var (
		lookup    ui.Lookup
		page      paging.Page
		statement wallet.Statement
	)
	err := site.Gather(
		func() (err error) { lookup.Programs, err = p.Store.Programs.List(site.Ctx(c)); return },
		func() (err error) { page, err = site.PageOf(c); return },
		func() (err error) {
			statement, err = p.Store.Points.Statement(site.Ctx(c), c.QueryParam("id"), page)
			return
		},
	)
	return p.Show(c, walletui.Statement(lookup, c.QueryParam("id"), statement, page), err)
}
