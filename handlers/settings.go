package handlers

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/merge"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) settings(c echo.Context) error { return p.settingsWith(c, nil) }

// settingsWith shows a draft in place of the saved settings, if there is one.
func (p *pages) settingsWith(c echo.Context, draft *bitstore.Settings) error {
	saved, err := p.Store.Settings(ctx(c))
	return p.show(c, views.Settings(views.SettingsData{Saved: saved, Draft: *cmp.Or(draft, &saved)}), err)
}

func readSettingsForm(c echo.Context, s bitstore.Settings) (_ bitstore.Settings, err error) {
	noted := func(n int, bad error) int {
		err = cmp.Or(err, bad)
		return n
	}
	s.DailyPoints = noted(requiredInt(c, "daily_points", s.DailyPoints))
	s.MakeupDays = noted(requiredInt(c, "makeup_days", s.MakeupDays))
	s.MakeupQuota = noted(requiredInt(c, "makeup_quota", s.MakeupQuota))
	s.PresenceWindow = noted(requiredInt(c, "presence_window", s.PresenceWindow))
	s.CORSOrigins, s.Milestones = strings.Fields(c.FormValue("cors_origins")), nil
	for row := 0; c.Request().Form.Has(fmt.Sprint("days", row)); row++ {
		days, points := fmt.Sprint("days", row), fmt.Sprint("points", row)
		if strings.TrimSpace(c.FormValue(days)+c.FormValue(points)) == "" {
			continue
		}
		m := bitstore.Milestone{Days: noted(requiredInt(c, days, 0)), Points: noted(requiredInt(c, points, 0))}
		if m != (bitstore.Milestone{}) {
			m.Repeat = c.FormValue(fmt.Sprint("repeat", row)) == "true"
			s.Milestones = append(s.Milestones, m)
		}
	}
	return s, err
}

func mergeSettings(ctx context.Context, seen, mine, theirs bitstore.Settings) (s bitstore.Settings, changes merge.Changes) {
	days := func(m bitstore.Milestone) int { return m.Days }
	text := func(m bitstore.Milestone) string { return views.MilestoneText(ctx, m) }
	s.DailyPoints = merge.Value(&changes, "daily_points", seen.DailyPoints, mine.DailyPoints, theirs.DailyPoints)
	s.Milestones = merge.Keyed(&changes, "milestones", days, text, seen.Milestones, mine.Milestones, theirs.Milestones)
	s.MakeupDays = merge.Value(&changes, "makeup_days", seen.MakeupDays, mine.MakeupDays, theirs.MakeupDays)
	s.MakeupQuota = merge.Value(&changes, "makeup_quota", seen.MakeupQuota, mine.MakeupQuota, theirs.MakeupQuota)
	s.PresenceWindow = merge.Value(&changes, "presence_window", seen.PresenceWindow, mine.PresenceWindow, theirs.PresenceWindow)
	s.CORSOrigins = merge.Set(&changes, "cors_origins", seen.CORSOrigins, mine.CORSOrigins, theirs.CORSOrigins)
	return s, changes
}

// clashIn refuses a form that changes what a colleague has changed too.
func clashIn(changes merge.Changes) error {
	if changes.Clash() == "" {
		return nil
	}
	return fault.New(fault.Stale, "settings_changed", "nothing was saved, because someone else changed the same setting while you were editing it")
}

func (p *pages) saveSettings(c echo.Context) error {
	var (
		seen, mine, merged bitstore.Settings
		changes            merge.Changes
		err                error
	)
	isFromPage := json.Unmarshal([]byte(c.FormValue("seen")), &seen) == nil
	failed := p.Store.UpdateSettings(ctx(c), func(s *bitstore.Settings) {
		if !isFromPage {
			seen = *s
		}
		if mine, err = readSettingsForm(c, seen); err == nil {
			if merged, changes = mergeSettings(p.pageContext(c), seen, mine, *s); changes.Clash() == "" {
				*s = merged
			}
		}
	})
	if err = cmp.Or(err, failed); err != nil {
		return p.finish(c, err, p.settings, "", "")
	}
	p.tellOfChanges(c, changes)
	clear(c.Request().Form) // the draft has what was typed
	return p.finish(c, clashIn(changes), func(c echo.Context) error { return p.settingsWith(c, &merged) }, "/settings", say(c, "Saved the settings."))
}

func (p *pages) tellOfChanges(c echo.Context, changes merge.Changes) {
	p.warn(c, views.Colleague{Changes: changes}.Text(p.pageContext(c), views.Catalog{}))
}
