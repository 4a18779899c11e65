package rolloutpages

import (
	"cmp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/views/rolloutui"
	"github.com/punchcard-app/punchcard/views/ui"
)

func (p *pages) flag(c echo.Context) error { return p.flagWith(c, nil, nil) }

// flagWith shows a draft in place of the saved settings and of what was typed, if there is one.
func (p *pages) flagWith(c echo.Context, draft *flagDraft, preview *rollout.Preview) error {
	flags, key, d := p.Store.Flags, c.Param("key"), rolloutui.FlagData{Preview: preview}
	err := site.Gather(
		func() (err error) { d.Flag, err = flags.Get(site.Ctx(c), key); return },
		func() (err error) { d.Served, err = flags.Exposure(site.Ctx(c), key); return },
	)
	if err == nil && site.WantsCSV(c) {
		return site.Download(c, key, tables.Served(d.Served))
	}
	if d.Draft = d.Flag; draft != nil {
		d.Draft = draft.saved
		d.Draft.FlagSettings = draft.settings
		clear(c.Request().Form)
	} else if c.Request().Form.Has("description") { // the form was refused, and keeps its rows
		d.Draft.Targeting, _ = readRules(c)
		d.Draft.Variants, _ = readVariants(c)
	}
	err = cmp.Or(err, site.Gather(
		func() (err error) {
			d.UnseenListed, err = p.Unseen(c, slices.Concat(d.Draft.Allow, d.Draft.Deny))
			return
		},
		func() (err error) { d.Lookup, err = p.Lookup(c); return },
		func() (err error) { d.Page, err = site.PageOf(c); d.Page.Limit = 10; return },
		func() (err error) { d.History, _, err = flags.History(site.Ctx(c), key, d.Page); return },
		func() error {
			q, err := impactQuery(c)
			if err == nil {
				d.Impact, err = flags.Impact(site.Ctx(c), q)
			}
			if err != nil && slices.Contains([]string{"history_expired", "exposure_expired"}, fault.Explain(err).ID) {
				d.ImpactExpired = fault.Explain(err) // nothing that was asked for is wrong
				return nil
			}
			return site.NoteIfFixable(c, err)
		},
		func() (err error) { d.Refreshed, err = flags.Refreshed(site.Ctx(c)); return },
		func() error { return site.NoteIfFixable(c, p.readRamp(c, &d)) },
		func() error { return site.NoteIfFixable(c, p.explain(c, &d)) },
	))
	return p.Show(c, rolloutui.Flag(d), err)
}

func (p *pages) explain(c echo.Context, d *rolloutui.FlagData) error {
	users, err := p.PastedUsers(c, "user", site.MaxAtOnce, slices.Concat(d.Allow, d.Deny)...)
	err = fault.OnField("user", err)
	for i := 0; i < len(users) && err == nil; i++ {
		var decisions []rollout.Decision
		if decisions, err = p.Store.Flags.Explain(site.Ctx(c), rollout.Evaluation{User: users[i], Flag: d.Key, Context: strings.TrimSpace(c.FormValue("context"))}); err == nil {
			d.Why = append(d.Why, rolloutui.Explanation{User: users[i], Decision: decisions[0]})
		}
	}
	if err == nil {
		d.UnseenAsked, err = p.Unseen(c, users)
	}
	return err
}

func (p *pages) readFlagForm(c echo.Context, s *rollout.FlagSettings) error {
	var percentErr, streakErr, allowErr, denyErr error
	s.Description, s.Audience = c.FormValue("description"), c.FormValue("audience")
	s.Allow, allowErr = p.PastedUsers(c, "allow", audience.MaxListed, s.Allow...)
	s.Deny, denyErr = p.PastedUsers(c, "deny", audience.MaxListed, s.Deny...)
	s.Percent, percentErr = readPercent(cmp.Or(c.FormValue("preset"), c.FormValue("percent")))
	if c.Request().Form.Has("streak_program") { // the form offers it only in a store with several programs
		s.StreakProgram = c.FormValue("streak_program")
	}
	s.MinStreak, streakErr = params.Int("min_streak", c.FormValue("min_streak"))
	return cmp.Or(percentErr, streakErr, allowErr, denyErr, readTargeting(c, s))
}

func (p *pages) saveFlag(c echo.Context) error {
	edit := func(s *rollout.FlagSettings) error { return p.readFlagForm(c, s) }
	if c.FormValue("preset") != "" || c.FormValue("save") == "" {
		return p.previewFlag(c, edit)
	}
	d, err := p.editFlag(c, edit)
	if err == nil {
		p.warnOfLetterCase(c, d.settings.Targeting)
	}
	page := p.flag
	if d.changes.Clash() != "" {
		page = func(c echo.Context) error { return p.flagWith(c, &d, nil) }
	}
	return p.Finish(c, err, page, "/flags/"+d.saved.Key, andIfOff(c, site.Say(c, "Saved as revision %d.", d.saved.Revision), d.saved))
}

func (p *pages) previewFlag(c echo.Context, edit func(*rollout.FlagSettings) error) error {
	d, err := p.draftFlag(c, edit)
	var preview *rollout.Preview
	if err == nil && c.FormValue("rows") == "" { // a row that was just added is still empty
		preview = &rollout.Preview{}
		*preview, err = p.Store.Flags.Preview(site.Ctx(c), d.saved.Key, d.settings)
	}
	if err != nil {
		return p.Finish(c, err, p.flag, "", "")
	}
	p.tellOf(c, d)
	p.warnOfLetterCase(c, d.settings.Targeting)
	return p.flagWith(c, &d, preview)
}

func (p *pages) archiveFlag(c echo.Context) error {
	key, archive := c.Param("key"), c.FormValue("archived") == "true"
	if archive && !site.Confirmed(c) {
		effect := site.Say(c, "Apps will be told that it does not exist, and use their own default. Its history and exposure stay, and it can be restored.")
		return p.Show(c, ui.Confirm(site.Say(c, "Archive %s?", key), effect, "Archive the flag", "/flags/"+key), nil)
	}
	_, err := p.editFlag(c, func(s *rollout.FlagSettings) error {
		s.Archived = archive
		return nil
	})
	return p.Finish(c, err, p.flag, "/flags/"+key, ui.Either(archive, site.Say(c, "Archived %s.", key), site.Say(c, "Restored %s.", key)))
}

func (p *pages) deleteFlag(c echo.Context) error {
	key := c.Param("key")
	if !site.Confirmed(c) {
		effect := site.Say(c, "This permanently removes the flag, its history, and the record of who was served it. The audit log keeps its entries.")
		return p.Show(c, ui.Confirm(site.Say(c, "Delete “%s”?", key), effect, "Delete the flag", "/flags/"+key), nil)
	}
	return p.Finish(c, p.Store.Flags.Delete(site.Ctx(c), key), p.flag, "/flags", site.Say(c, "Deleted “%s”.", key))
}
