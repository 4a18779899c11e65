package upkeeppages

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/internal/merge"
	"github.com/punchcard-app/punchcard/views/ui"
	"github.com/punchcard-app/punchcard/views/upkeepui"
)

func (p *pages) settings(c echo.Context) error { return p.settingsWith(c, nil) }

// settingsWith shows a draft in place of the saved settings, if there is one.
func (p *pages) settingsWith(c echo.Context, draft *bitstore.Settings) error {
	saved, err := p.Store.Settings(site.Ctx(c))
	return p.Show(c, upkeepui.Settings(upkeepui.SettingsData{Saved: saved, Draft: *cmp.Or(draft, &saved)}), err)
}

func readSettingsForm(c echo.Context, s bitstore.Settings) (_ bitstore.Settings, err error) {
	noted := func(n int, bad error) int {
		err = cmp.Or(err, bad)
		return n
	}
	s.DailyPoints = noted(site.RequiredInt(c, "daily_points", s.DailyPoints))
	s.MakeupDays = noted(site.RequiredInt(c, "makeup_days", s.MakeupDays))
	s.MakeupQuota = noted(site.RequiredInt(c, "makeup_quota", s.MakeupQuota))
	s.PresenceWindow = noted(site.RequiredInt(c, "presence_window", s.PresenceWindow))
	s.CORSOrigins, s.Milestones = strings.Fields(c.FormValue("cors_origins")), nil
	for row := 0; c.Request().Form.Has(fmt.Sprint("days", row)); row++ {
		days, points := fmt.Sprint("days", row), fmt.Sprint("points", row)
		if strings.TrimSpace(c.FormValue(days)+c.FormValue(points)) == "" {
			continue
		}
		m := bitstore.Milestone{Days: noted(site.RequiredInt(c, days, 0)), Points: noted(site.RequiredInt(c, points, 0))}
		if m != (bitstore.Milestone{}) {
			m.Repeat = c.FormValue(fmt.Sprint("repeat", row)) == "true"
			s.Milestones = append(s.Milestones, m)
		}
	}
	return s, err
}

func mergeSettings(ctx context.Context, seen, mine, theirs bitstore.Settings) (s bitstore.Settings, changes merge.Changes) {
	days := func(m bitstore.Milestone) int { return m.Days }
	text := func(m bitstore.Milestone) string { return ui.MilestoneText(ctx, m) }
	s.DailyPoints = merge.Value(&changes, "daily_points", seen.DailyPoints, mine.DailyPoints, theirs.DailyPoints)
	s.Milestones = merge.Keyed(&changes, "milestones", days, text, seen.Milestones, mine.Milestones, theirs.Milestones)
	s.MakeupDays = merge.Value(&changes, "makeup_days", seen.MakeupDays, mine.MakeupDays, theirs.MakeupDays)
	s.MakeupQuota = merge.Value(&changes, "makeup_quota", seen.MakeupQuota, mine.MakeupQuota, theirs.MakeupQuota)
	s.PresenceWindow = merge.Value(&changes, "presence_window", seen.PresenceWindow, mine.PresenceWindow, theirs.PresenceWindow)
	s.CORSOrigins = merge.Set(&changes, "cors_origins", seen.CORSOrigins, mine.CORSOrigins, theirs.CORSOrigins)
	return s, changes
}

func (p *pages) saveSettings(c echo.Context) error {
	var (
		seen, mine, merged bitstore.Settings
		changes            merge.Changes
		err                error
	)
	isFromPage := json.Unmarshal([]byte(c.FormValue("seen")), &seen) == nil
	failed := p.Store.UpdateSettings(site.Ctx(c), func(s *bitstore.Settings) {
		if !isFromPage {
			seen = *s
		}
		if mine, err = readSettingsForm(c, seen); err == nil {
			if merged, changes = mergeSettings(p.PageContext(c), seen, mine, *s); changes.Clash() == "" {
				*s = merged
			}
		}
	})
	if err = cmp.Or(err, failed); err != nil {
		return p.Finish(c, err, p.settings, "", "")
	}
	p.TellOfChanges(c, changes)
	clear(c.Request().Form) // the draft has what was typed
	return p.Finish(c, site.ClashIn(changes), func(c echo.Context) error { return p.settingsWith(c, &merged) }, "/settings", site.Say(c, "Saved the settings."))
}
