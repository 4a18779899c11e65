package activitypages

import (
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/views/activityui"
)

func (p *pages) online(c echo.Context) error {
	quarters, err := p.Store.Presence.LastDay(site.Ctx(c))
	if err != nil {
		return err
	}
	if site.WantsCSV(c) {
		return site.Download(c, "online", tables.Online(quarters))
	}
	settings, err := p.Store.Settings(site.Ctx(c))
	if err != nil {
		return err
	}
	now, err := p.Store.Audiences.Count(site.Ctx(c), rule.Rule{Op: activity.OpOnline})
	return p.Show(c, activityui.Online(now, settings.PresenceWindow, quarters), err)
}
