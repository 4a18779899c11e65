package handlers

import (
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) online(c echo.Context) error {
	quarters, err := p.Store.Presence.LastDay(ctx(c))
	if err != nil {
		return err
	}
	if wantsCSV(c) {
		return download(c, "online", tables.Online(quarters))
	}
	settings, err := p.Store.Settings(ctx(c))
	if err != nil {
		return err
	}
	now, err := p.Store.Audiences.Count(ctx(c), bitstore.Rule{Op: bitstore.OpOnline})
	return p.show(c, views.Online(now, settings.PresenceWindow, quarters), err)
}
