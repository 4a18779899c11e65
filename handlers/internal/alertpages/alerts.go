package alertpages

import (
	"encoding/json"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/alert"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/internal/chat"
	"github.com/punchcard-app/punchcard/internal/merge"
	"github.com/punchcard-app/punchcard/views/alertui"
	"github.com/punchcard-app/punchcard/views/ui"
)

func (p *pages) alerts(c echo.Context) error { return p.alertsWith(c, "") }

func (p *pages) alertsWith(c echo.Context, secret string) error {
	alerts, d := p.Store.Alerts, alertui.AlertsData{Secret: secret}
	err := site.Gather(
		func() (err error) { d.Notices, err = alerts.Recent(site.Ctx(c)); return },
		func() (err error) { d.Channels, err = alerts.Channels(site.Ctx(c)); return },
		func() (err error) { d.Choices, err = alerts.Settings(site.Ctx(c)); return },
		func() (err error) { d.Events, err = p.Store.Activity.Names(site.Ctx(c)); return },
	)
	return p.Show(c, alertui.Alerts(d), err)
}

// addChannel answers with the page itself if there is a secret to show, as the session would store it unencrypted.
func (p *pages) addChannel(c echo.Context) error {
	added, secret, err := p.Store.Alerts.AddChannel(site.Ctx(c), alert.Destination{
		Channel: alert.Channel{Name: c.FormValue("name"), Service: alert.Service(c.FormValue("service")), Language: c.FormValue("language"), Digest: c.FormValue("digest") == "true"},
		URL:     c.FormValue("url"), Secret: c.FormValue("secret"),
	})
	if err != nil || secret == "" {
		return p.Finish(c, err, p.alerts, "/alerts", site.Say(c, "Added “%s”. Send it a test.", added.Name))
	}
	site.HasActed(c)
	return p.alertsWith(c, secret)
}

func (p *pages) testChannel(c echo.Context) error {
	state, err := p.Store.Alerts.SendTest(site.Ctx(c), c.FormValue("id"), chat.Poster(p.PublicURL))
	return p.FinishTest(c, err, state.Failure, p.alerts, "/alerts")
}

func (p *pages) removeChannel(c echo.Context) error {
	if !site.Confirmed(c) {
		return p.Show(c, ui.Confirm(site.Say(c, "Remove this channel?"), site.Say(c, "It gets no more alerts, and its address is forgotten."), "Remove the channel", "/alerts"), nil)
	}
	return p.Finish(c, p.Store.Alerts.RemoveChannel(site.Ctx(c), c.FormValue("id")), p.alerts, "/alerts", site.Say(c, "Removed the channel."))
}

func (p *pages) saveAlertSettings(c echo.Context) error {
	hour, err := site.RequiredInt(c, "digest_hour", 9)
	if err == nil {
		var seen alert.Choices
		isFromPage := json.Unmarshal([]byte(c.FormValue("seen")), &seen) == nil
		_, err = p.Store.Alerts.UpdateSettings(site.Ctx(c), func(s *alert.Choices) {
			if !isFromPage {
				seen = *s
			}
			if s.Muted = merge.Set(new(merge.Changes), "muted", seen.Muted, c.Request().Form["muted"], s.Muted); hour != seen.DigestHour {
				s.DigestHour = hour
			}
		})
	}
	return p.Finish(c, err, p.alerts, "/alerts", site.Say(c, "Saved the settings."))
}
