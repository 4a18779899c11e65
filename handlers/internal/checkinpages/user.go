package checkinpages

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/internal/importer"
	"github.com/punchcard-app/punchcard/views/checkinui"
	"github.com/punchcard-app/punchcard/views/ui"
)

func (p *pages) user(c echo.Context) error {
	id := c.QueryParam("id")
	if user, err := p.Store.Users.Meant(site.Ctx(c), id); err == nil && user != id { // a failure comes again below
		return p.Finish(c, nil, p.user, ui.UserLink(user, "program", programOf(c)), site.Say(c, "%s is an ID of this user.", id))
	}
	choice, err := p.programChoice(c)
	if err != nil {
		return err
	}
	d := checkinui.UserData{ProgramChoice: choice, Ranks: map[board.Name]int{}}
	err = p.readUser(c, id, &d)
	if fault.CodeOf(err) == fault.NotFound {
		return p.unseenUser(c, id, choice.Programs, err)
	}
	if err != nil {
		return err
	}
	if own := d.OwnProgram(); own != d.Program.Key && asksOnlyForUser(c) {
		return c.Redirect(http.StatusSeeOther, ui.UserLink(id, "program", own))
	}
	for _, name := range []board.Name{board.CurrentStreak, board.LongestStreak, board.DaysThisMonth} {
		entry, err := p.Store.Boards.In(programOf(c)).Rank(site.Ctx(c), name, id)
		if err != nil {
			return err
		}
		d.Ranks[name] = entry.Rank
	}
	return p.Show(c, checkinui.User(d), nil)
}

// asksOnlyForUser is false for a form that has failed, and for a link that names a program, a month or a day.
func asksOnlyForUser(c echo.Context) bool {
	return c.Request().Method == http.MethodGet && len(c.QueryParams()) == 1
}

func (p *pages) unseenUser(c echo.Context, id string, programs []streak.Program, notFound error) error {
	if len(importer.Doubtful(id)) > 0 { // such as a known ID with a stray space
		return c.Redirect(http.StatusSeeOther, ui.Link("/users", "q", id))
	}
	return p.Show(c, checkinui.UnseenUser(id, programs), site.NoteIfFixable(c, fault.OnField("id", notFound)))
}

func (p *pages) readUser(c echo.Context, id string, d *checkinui.UserData) (err error) {
	if err := p.readCheckins(c, id, d); err != nil {
		return err
	}
	ctx := site.Ctx(c)
	d.Events, err = p.Store.Activity.OfUser(ctx, id, d.Calendar.Cells[0].Date)
	if err != nil {
		return err
	}
	d.History, err = p.Store.Users.In(programOf(c)).History(ctx, id)
	if err != nil {
		return err
	}
	d.Page, err = site.PageOf(c)
	if err != nil {
		return err
	}
	d.Page.Limit = 20
	d.Statement, err = p.Store.Points.Statement(ctx, id, paging.Page{Limit: 8})
	if err != nil {
		return err
	}
	d.Properties, err = p.Store.Properties.Of(ctx, id)
	if err != nil {
		return err
	}
	d.OtherIDs, err = p.Store.Users.OtherIDs(ctx, id)
	if err != nil {
		return err
	}
	d.Block, err = p.Store.Users.BlockOf(ctx, id)
	if err != nil {
		return err
	}
	d.Marks, err = p.Store.Marks.Of(ctx, id)
	if err != nil {
		return err
	}
	d.Online, err = p.Store.Presence.Online(ctx, id)
	if err != nil {
		return err
	}
	d.Flags, err = p.Store.Flags.Explain(ctx, rollout.Evaluation{User: id})
	return err
}

// readCheckins reads how the user stands, and their calendar.
func (p *pages) readCheckins(c echo.Context, id string, d *checkinui.UserData) (err error) {
	d.Selected, err = params.Day("day", c.QueryParam("day"))
	if err != nil {
		return err
	}
	month, err := params.Month(c.QueryParam("month"))
	if err != nil {
		return err
	}
	ctx := site.Ctx(c)
	d.User, err = p.Store.Users.In(programOf(c)).Get(ctx, id)
	if err != nil {
		return err
	}
	checkins := p.Store.Checkins.In(programOf(c))
	d.Status, err = checkins.Peek(ctx, id)
	if err != nil {
		return err
	}
	d.TakesPartIn, err = p.participations(c, id, d.Programs)
	if err != nil {
		return err
	}
	d.KeptFrom, err = p.Store.Activity.KeptFrom(ctx, d.Program.Days())
	if err != nil {
		return err
	}
	if d.LastDay < p.Store.Today()-31 && d.LastDay >= d.KeptFrom { // open on where their data is
		month = cmp.Or(month, d.LastDay)
	}
	d.Calendar, err = checkins.Calendar(ctx, id, cmp.Or(d.Selected, month))
	return err
}

func (p *pages) participations(c echo.Context, id string, programs []streak.Program) (found []checkinui.Participation, err error) {
	for _, program := range programs {
		user, err := p.Store.Users.In(program.Key).Get(site.Ctx(c), id)
		if err != nil {
			return nil, err
		}
		if user.TotalDays+user.Freezes > 0 {
			found = append(found, checkinui.Participation{Program: program, User: user})
		}
	}
	return found, nil
}

func (p *pages) eraseUser(c echo.Context) error {
	id := c.FormValue("id")
	if !site.Confirmed(c) {
		return p.confirmErasure(c, id)
	}
	return p.Finish(c, p.Store.Users.Erase(site.Ctx(c), id), p.users, "/users", site.Say(c, "The user has been erased."))
}

func (p *pages) confirmErasure(c echo.Context, id string) error {
	user, err := p.Store.Users.Get(site.Ctx(c), id)
	if err != nil {
		return err
	}
	programs, err := p.Store.Programs.List(site.Ctx(c))
	if err != nil {
		return err
	}
	takesPartIn, err := p.participations(c, id, programs[1:])
	if err != nil {
		return err
	}
	for _, in := range takesPartIn {
		user.TotalDays += in.User.TotalDays
	}
	effect := site.Say(c, "This permanently removes their ID, %d {check-in|check-ins}, %d {point|points}, and all their events and marks. "+
		"Past figures will drop by one wherever they were counted.", user.TotalDays, user.Points)
	others, err := p.Store.Users.OtherIDs(site.Ctx(c), id)
	if err != nil {
		return err
	}
	if len(others) > 0 {
		effect = site.Language(c).Sentences(effect, site.Say(c, "Their %d other {ID goes|IDs go} too.", len(others)))
	}
	return p.Show(c, ui.Confirm(site.Say(c, "Erase %s?", user.ID), effect, "Erase the user", ui.UserLink(id)), nil)
}
