package checkinpages

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/views/checkinui"
	"github.com/punchcard-app/punchcard/views/ui"
)

func (p *pages) repairDay(c echo.Context) (civil.Day, error) {
	yesterday := p.Store.Today() - 1
	day, err := params.Day("date", c.QueryParam("date"))
	if day > yesterday {
		return yesterday, fault.Input("date", "day_not_over", "choose a day that has ended; the latest is %s", yesterday)
	}
	return cmp.Or(day, yesterday), err
}

func (p *pages) repairPage(c echo.Context) error {
	day, err := p.repairDay(c)
	if err := site.NoteIfFixable(c, err); err != nil {
		return err
	}
	choice, err := p.programChoice(c)
	if err != nil {
		return err
	}
	broken, err := p.brokenOn(c, day)
	return p.Show(c, checkinui.Repair(choice, day, broken), site.NoteIfFixable(c, fault.OnField("date", err)))
}

// brokenOn lists those whose streaks broke on a day.
func (p *pages) brokenOn(c echo.Context, day civil.Day) (ui.MemberPage, error) {
	rule, err := p.Store.Checkins.In(programOf(c)).BrokeOn(site.Ctx(c), day)
	if err != nil {
		return ui.MemberPage{}, err
	}
	return p.MemberPage(c, rule, programOf(c))
}

func (p *pages) repair(c echo.Context) error {
	day, err := p.repairDay(c)
	if err != nil {
		return err
	}
	checkins := p.Store.Checkins.In(programOf(c))
	back := ui.Link("/repair", "date", day.String(), "program", programOf(c))
	if !site.Confirmed(c) {
		broken, err := checkins.BrokeOn(site.Ctx(c), day)
		if err != nil {
			return err
		}
		n, err := p.Store.Audiences.Count(site.Ctx(c), broken)
		if err != nil {
			return err
		}
		program, err := p.Store.Programs.Get(site.Ctx(c), programOf(c))
		if err != nil {
			return err
		}
		effect := site.Say(c, "This adds %s to the calendars of %d {user|users}. It can be undone only one user at a time.", day, n)
		effect = site.Language(c).Sentences(site.Say(c, "The program is “%s”.", ui.ProgramName(site.Language(c), program)), effect)
		return p.Show(c, ui.Confirm(site.Say(c, "Grant %s to all?", day), effect, "Grant the day", back), nil)
	}
	n, err := checkins.Repair(site.Ctx(c), day, c.FormValue("reason"))
	return p.Finish(c, err, p.repairPage, back, site.Say(c, "Granted %s to %d {user|users}.", day, n))
}
