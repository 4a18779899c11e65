package handlers

import (
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) audit(c echo.Context) error {
	page, err := pageOf(c)
	if err != nil {
		return err
	}
	entries, total, err := p.Store.Audit.List(ctx(c), page)
	return p.show(c, views.Audit(entries, page, total), err)
}
