package accesspages

import (
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/views/accessui"
)

func (p *pages) audit(c echo.Context) error {
	page, err := site.PageOf(c)
	if err != nil {
		return err
	}
	entries, total, err := p.Store.Audit.Records(site.Ctx(c), page)
	if err != nil {
		return err
	}
	lookup, err := p.Lookup(c)
	if err != nil {
		return err
	}
	keepDays, err := p.Store.Audit.Limit(site.Ctx(c))
	return p.Show(c, accessui.Audit(lookup, entries, page, total, keepDays), err)
}
