package handlers

import (
	"encoding/json"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/alert"
	"github.com/punchcard-app/punchcard/internal/chat"
	"github.com/punchcard-app/punchcard/internal/merge"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) alerts(c echo.Context) error { return p.alertsWith(c, "") }

func (p *pages) alertsWith(c echo.Context, secret string) error {
	alerts, d := p.Store.Alerts, views.AlertsData{Secret: secret}
	err := gather(
		func() (err error) { d.Notices, err = alerts.Recent(ctx(c)); return },
		func() (err error) { d.Channels, err = alerts.Channels(ctx(c)); return },
		func() (err error) { d.Choices, err = alerts.Settings(ctx(c)); return },
		func() (err error) { d.Events, err = p.Store.Activity.Names(ctx(c)); return },
	)
	return p.show(c, views.Alerts(d), err)
}

// addChannel answers with the page itself if there is a secret to show, as createKey does.
func (p *pages) addChannel(c echo.Context) error {
	added, secret, err := p.Store.Alerts.AddChannel(ctx(c), alert.Destination{
		Channel: alert.Channel{Name: c.FormValue("name"), Service: alert.Service(c.FormValue("service")), Language: c.FormValue("language"), Digest: c.FormValue("digest") == "true"},
		URL:     c.FormValue("url"), Secret: c.FormValue("secret"),
	})
	if err != nil || secret == "" {
		return p.finish(c, err, p.alerts, "/alerts", say(c, "Added “%s”. Send it a test.", added.Name))
	}
	hasActed(c)
	return p.alertsWith(c, secret)
}

func (p *pages) testChannel(c echo.Context) error {
	state, err := p.Store.Alerts.SendTest(ctx(c), c.FormValue("id"), chat.Poster(p.PublicURL))
	return p.finishTest(c, err, state.Failure, p.alerts, "/alerts")
}

func (p *pages) removeChannel(c echo.Context) error {
	if !confirmed(c) {
		return p.show(c, views.Confirm(say(c, "Remove this channel?"), say(c, "It gets no more alerts, and its address is forgotten."), "Remove the channel", "/alerts"), nil)
	}
	return p.finish(c, p.Store.Alerts.RemoveChannel(ctx(c), c.FormValue("id")), p.alerts, "/alerts", say(c, "Removed the channel."))
}

func (p *pages) saveAlertSettings(c echo.Context) error {
	hour, err := requiredInt(c, "digest_hour", 9)
	if err == nil {
		var seen alert.Choices
		isFromPage := json.Unmarshal([]byte(c.FormValue("seen")), &seen) == nil
		_, err = p.Store.Alerts.UpdateSettings(ctx(c), func(s *alert.Choices) {
			if !isFromPage {
				seen = *s
			}
			if s.Muted = merge.Set(new(merge.Changes), "muted", seen.Muted, c.Request().Form["muted"], s.Muted); hour != seen.DigestHour {
				s.DigestHour = hour
			}
		})
	}
	return p.finish(c, err, p.alerts, "/alerts", say(c, "Saved the settings."))
}
