package checkinpages

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/civil"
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
	s, id, key := p.Store, c.QueryParam("id"), programOf(c)
	d := checkinui.UserData{Ranks: map[board.Name]int{}}
	var month civil.Day
	var err error
	if d.ProgramChoice, err = p.programChoice(c); err != nil {
		return err
	}
	err = site.Gather(
		func() (err error) { d.Selected, err = params.Day("day", c.QueryParam("day")); return },
		func() (err error) { month, err = params.Month(c.QueryParam("month")); return },
		func() (err error) { d.User, err = s.Users.In(key).Get(site.Ctx(c), id); return },
		func() (err error) { d.Status, err = s.Checkins.In(key).Status(site.Ctx(c), id); return },
		func() (err error) { d.TakesPartIn, err = p.participations(c, id, d.Programs); return },
		func() (err error) { d.KeptFrom, err = s.Activity.KeptFrom(site.Ctx(c), d.Program.Days()); return },
		func() (err error) {
			if d.LastDay < s.Today()-31 && d.LastDay >= d.KeptFrom { // open on where their data is
				month = cmp.Or(month, d.LastDay)
			}
			d.Calendar, err = s.Checkins.In(key).Calendar(site.Ctx(c), id, cmp.Or(d.Selected, month))
			return
		},
		func() (err error) {
			d.Events, err = s.Activity.OfUser(site.Ctx(c), id, d.Calendar.Cells[0].Date)
			return
		},
		func() (err error) { d.History, err = s.Users.In(key).History(site.Ctx(c), id); return },
		func() (err error) { d.Page, err = site.PageOf(c); d.Page.Limit = 20; return },
		func() (err error) {
			d.Statement, err = s.Points.Statement(site.Ctx(c), id, paging.Page{Limit: 8})
			return
		},
		func() (err error) { d.Properties, err = s.Properties.Of(site.Ctx(c), id); return },
		func() (err error) { d.Marks, err = s.Marks.Of(site.Ctx(c), id); return },
		func() (err error) { d.Online, err = s.Presence.Online(site.Ctx(c), id); return },
		func() (err error) { d.Flags, err = s.Flags.Explain(site.Ctx(c), rollout.Evaluation{User: id}); return },
	)
	if fault.CodeOf(err) == fault.NotFound && len(importer.Doubtful(id)) > 0 { // such as a known ID with a stray space
		return c.Redirect(http.StatusSeeOther, ui.Link("/users", "q", id))
	} else if fault.CodeOf(err) == fault.NotFound {
		return p.Show(c, checkinui.UnseenUser(id), site.NoteIfFixable(c, fault.OnField("id", err)))
	}
	for _, name := range []board.Name{board.CurrentStreak, board.LongestStreak, board.DaysThisMonth} {
		var entry board.Entry
		if err == nil {
			entry, err = s.Boards.In(key).Rank(site.Ctx(c), name, id)
		}
		d.Ranks[name] = entry.Rank
	}
	return p.Show(c, checkinui.User(d), err)
}

func (p *pages) participations(c echo.Context, id string, programs []streak.Program) (found []checkinui.Participation, err error) {
	for i := 0; i < len(programs) && err == nil; i++ {
		in := checkinui.Participation{Program: programs[i]}
		if in.User, err = p.Store.Users.In(in.Program.Key).Get(site.Ctx(c), id); in.User.TotalDays+in.User.Freezes > 0 {
			found = append(found, in)
		}
	}
	return found, err
}

func (p *pages) eraseUser(c echo.Context) error {
	id := c.FormValue("id")
	if !site.Confirmed(c) {
		var user checkin.User
		var programs []streak.Program
		var takesPartIn []checkinui.Participation
		err := site.Gather(
			func() (err error) { user, err = p.Store.Users.Get(site.Ctx(c), id); return },
			func() (err error) { programs, err = p.Store.Programs.List(site.Ctx(c)); return },
			func() (err error) { takesPartIn, err = p.participations(c, id, programs[1:]); return },
		)
		for _, in := range takesPartIn {
			user.TotalDays += in.User.TotalDays
		}
		effect := site.Say(c, "This permanently removes their ID, %d {check-in|check-ins}, %d {point|points}, and all their events and marks. Past figures will drop by one wherever they were counted.", user.TotalDays, user.Points)
		return p.Show(c, ui.Confirm(site.Say(c, "Erase %s?", id), effect, "Erase the user", ui.UserLink(id)), err)
	}
	return p.Finish(c, p.Store.Users.Erase(site.Ctx(c), id), p.users, "/users", site.Say(c, "The user has been erased."))
}
