package checkinpages

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/views/checkinui"
	"github.com/punchcard-app/punchcard/views/ui"
)

// programOf returns the program that a page is about: the default one, unless the address names another.
func programOf(c echo.Context) string { return c.QueryParam("program") }

// programChoice returns the page's program, and all that can be chosen.
func (p *pages) programChoice(c echo.Context) (choice checkinui.ProgramChoice, err error) {
	if choice.Program, err = p.Store.Programs.Get(site.Ctx(c), programOf(c)); err == nil {
		choice.Programs, err = p.Store.Programs.List(site.Ctx(c))
	}
	return choice, err
}

func (p *pages) programs(c echo.Context) error {
	all, err := p.Store.Programs.List(site.Ctx(c))
	rows, today := make([]checkinui.ProgramRow, len(all)), p.Store.Today()
	for i := 0; i < len(all) && err == nil; i++ {
		row := &rows[i]
		if row.Program = all[i]; row.HasEnded(today) {
			continue
		}
		if row.Today, err = p.Store.Audiences.Count(site.Ctx(c), activity.Did(row.Days(), today, today)); err == nil {
			row.Streaks, err = p.Store.Boards.In(row.Key).Size(site.Ctx(c), board.CurrentStreak)
		}
	}
	return p.Show(c, checkinui.Programs(rows), err)
}

func (p *pages) programReport(c echo.Context) error {
	var d checkinui.ProgramData
	err := site.Gather(
		func() (err error) { d.Program, err = p.Store.Programs.Get(site.Ctx(c), programOf(c)); return },
		func() (err error) { d.Days, err = p.participantsByDay(c, d.Program); return },
		func() (err error) { d.Report, err = p.Store.Programs.Report(site.Ctx(c), d.Program.Key); return },
		func() (err error) { d.Lookup, err = p.Lookup(c); return },
	)
	if err == nil && site.WantsCSV(c) {
		return site.Download(c, "streaks "+d.Program.Key, tables.StreakLengths(d.Report.Lengths))
	}
	return p.Show(c, checkinui.ProgramReport(d), err)
}

// participantsByDay covers the program's latest 60 days.
func (p *pages) participantsByDay(c echo.Context, program streak.Program) (report.ActiveReport, error) {
	keptFrom, err := p.Store.Activity.KeptFrom(site.Ctx(c), program.Days())
	to := max(min(cmp.Or(program.To, p.Store.Today()), p.Store.Today()), keptFrom)
	if err != nil {
		return report.ActiveReport{}, err
	}
	return p.Store.Reports.Active(site.Ctx(c), report.Query{Event: program.Days(), Period: civil.Daily, From: min(max(to-59, program.From, keptFrom), to), To: to})
}

func (p *pages) endProgram(c echo.Context) error {
	program, err := p.Store.Programs.Get(site.Ctx(c), programOf(c))
	if err == nil && !site.Confirmed(c) {
		live, err := p.Store.Boards.In(program.Key).Size(site.Ctx(c), board.CurrentStreak)
		effect := site.Say(c, "It takes no more check-ins from now on, so %d running {streak|streaks} will end. Its report and its leaderboards stay, and users keep their points.", live)
		return p.Show(c, ui.Confirm(site.Say(c, "End “%s”?", ui.ProgramName(site.Language(c), program)), effect, "End the program", ui.ProgramLink(program.Key)), err)
	}
	if err == nil {
		_, err = p.Store.Programs.End(site.Ctx(c), program.Key)
	}
	return p.Finish(c, err, p.programs, "/programs", site.Say(c, "Ended “%s”.", ui.ProgramName(site.Language(c), program)))
}

func (p *pages) deleteProgram(c echo.Context) error {
	program, err := p.Store.Programs.Get(site.Ctx(c), programOf(c))
	if err == nil && !site.Confirmed(c) {
		days, err := p.Store.Activity.Summary(site.Ctx(c), program.Days())
		effect := site.Say(c, "This permanently removes its %d {check-in|check-ins}, with all streaks, freezes and leaderboards. Users keep their points.", days.UserDays)
		return p.Show(c, ui.Confirm(site.Say(c, "Delete “%s”?", ui.ProgramName(site.Language(c), program)), effect, "Delete the program", ui.ProgramLink(program.Key)), err)
	}
	if err == nil {
		err = p.Store.Programs.Delete(site.Ctx(c), program.Key)
	}
	return p.Finish(c, err, p.programs, "/programs", site.Say(c, "Deleted “%s”.", program.Name))
}
