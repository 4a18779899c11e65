package handlers

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) settings(c echo.Context) error {
	var (
		settings bitstore.Settings
		hook     bitstore.Webhook
		backlog  bitstore.Backlog
	)
	err := gather(
		func() (err error) { settings, err = p.Store.Settings(ctx(c)); return },
		func() (err error) { hook, err = p.Store.Webhooks.Get(ctx(c)); return },
		func() (err error) { backlog, err = p.Store.Webhooks.Backlog(ctx(c)); return },
	)
	return p.show(c, views.Settings(settings, hook, backlog), err)
}

func (p *pages) saveSettings(c echo.Context) error {
	var err error
	number := func(field string) int {
		n, bad := params.Int(field, c.FormValue(field))
		err = cmp.Or(err, bad)
		return n
	}
	next := bitstore.Settings{
		DailyPoints: number("daily_points"), MakeupDays: number("makeup_days"), MakeupQuota: number("makeup_quota"),
		PresenceWindow: number("presence_window"), CORSOrigins: lines(c.FormValue("cors_origins")),
	}
	for row := 0; c.Request().Form.Has(fmt.Sprint("days", row)); row++ {
		m := bitstore.Milestone{Days: number(fmt.Sprint("days", row)), Points: number(fmt.Sprint("points", row))}
		if m != (bitstore.Milestone{}) {
			m.Repeat = c.FormValue(fmt.Sprint("repeat", row)) == "true"
			next.Milestones = append(next.Milestones, m)
		}
	}
	if err == nil {
		err = p.Store.UpdateSettings(ctx(c), func(s *bitstore.Settings) { *s = next })
	}
	return p.finish(c, err, p.settings, "/settings", "Saved the settings.")
}

func (p *pages) saveWebhook(c echo.Context) error {
	_, err := p.Store.Webhooks.Set(ctx(c), strings.TrimSpace(c.FormValue("url")))
	return p.finish(c, err, p.settings, "/settings", "Saved the webhook.")
}
