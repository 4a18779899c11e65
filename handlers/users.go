package handlers

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/internal/importer"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) users(c echo.Context) error {
	var d views.SearchData
	ids, err := p.pastedUsers(c, "q", mostAtOnce)
	switch {
	case len(ids) > 1:
		d.Users, err = p.Store.Users.GetAll(ctx(c), ids)
		d.Total = len(d.Users)
	case len(ids) == 1:
		d.Query = ids[0]
		d.Matches, err = p.Store.Users.Search(ctx(c), d.Query)
	case err == nil || bitstore.Explain(err).ID == "in_pasted": // what cannot be an ID, such as "nan", can be part of one
		d.Query = strings.TrimSpace(c.QueryParam("q"))
		d.Matches, err = p.Store.Users.Search(ctx(c), d.Query)
	}
	if err == nil && len(d.Users) == 1 && d.Users[0].ID == d.Query {
		return c.Redirect(http.StatusSeeOther, views.UserLink(d.Query))
	}
	return p.show(c, views.Users(d), noteIfFixable(c, fault.OnField("q", err)))
}

func (p *pages) user(c echo.Context) error {
	s, id, key := p.Store, c.QueryParam("id"), programOf(c)
	d := views.UserData{Ranks: map[bitstore.Board]int{}}
	var month bitstore.Day
	var err error
	if d.ProgramChoice, err = p.programChoice(c); err != nil {
		return err
	}
	err = gather(
		func() (err error) { d.Selected, err = params.Day("day", c.QueryParam("day")); return },
		func() (err error) { month, err = params.Month(c.QueryParam("month")); return },
		func() (err error) { d.User, err = s.Users.In(key).Get(ctx(c), id); return },
		func() (err error) { d.Status, err = s.Checkins.In(key).Status(ctx(c), id); return },
		func() (err error) { d.TakesPartIn, err = p.participations(c, id, d.Programs); return },
		func() (err error) { d.KeptFrom, err = s.Activity.KeptFrom(ctx(c), d.Program.Days()); return },
		func() (err error) {
			if d.LastDay < s.Today()-31 && d.LastDay >= d.KeptFrom { // open on where their data is
				month = cmp.Or(month, d.LastDay)
			}
			d.Calendar, err = s.Checkins.In(key).Calendar(ctx(c), id, cmp.Or(d.Selected, month))
			return
		},
		func() (err error) { d.Events, err = s.Activity.OfUser(ctx(c), id, d.Calendar.Cells[0].Date); return },
		func() (err error) { d.History, err = s.Users.In(key).History(ctx(c), id); return },
		func() (err error) { d.Page, err = pageOf(c); d.Page.Limit = 20; return },
		func() (err error) { d.Statement, err = s.Points.Statement(ctx(c), id, bitstore.Page{Limit: 8}); return },
		func() (err error) { d.Properties, err = s.Properties.Of(ctx(c), id); return },
		func() (err error) { d.Marks, err = s.Marks.Of(ctx(c), id); return },
		func() (err error) { d.Online, err = s.Presence.Online(ctx(c), id); return },
		func() (err error) { d.Flags, err = s.Flags.Explain(ctx(c), bitstore.Evaluation{User: id}); return },
	)
	if bitstore.CodeOf(err) == bitstore.NotFound && len(importer.Doubtful(id)) > 0 { // such as a known ID with a stray space
		return c.Redirect(http.StatusSeeOther, views.Link("/users", "q", id))
	} else if bitstore.CodeOf(err) == bitstore.NotFound {
		return p.show(c, views.UnseenUser(id), noteIfFixable(c, fault.OnField("id", err)))
	}
	for _, board := range []bitstore.Board{bitstore.CurrentStreak, bitstore.LongestStreak, bitstore.DaysThisMonth} {
		var entry bitstore.Entry
		if err == nil {
			entry, err = s.Boards.In(key).Rank(ctx(c), board, id)
		}
		d.Ranks[board] = entry.Rank
	}
	return p.show(c, views.User(d), err)
}

func (p *pages) participations(c echo.Context, id string, programs []checkin.Program) (found []views.Participation, err error) {
	for i := 0; i < len(programs) && err == nil; i++ {
		in := views.Participation{Program: programs[i]}
		if in.User, err = p.Store.Users.In(in.Program.Key).Get(ctx(c), id); in.User.TotalDays+in.User.Freezes > 0 {
			found = append(found, in)
		}
	}
	return found, err
}

func (p *pages) eraseUser(c echo.Context) error {
	id := c.FormValue("id")
	if !confirmed(c) {
		var user bitstore.User
		var programs []checkin.Program
		var takesPartIn []views.Participation
		err := gather(
			func() (err error) { user, err = p.Store.Users.Get(ctx(c), id); return },
			func() (err error) { programs, err = p.Store.Programs.List(ctx(c)); return },
			func() (err error) { takesPartIn, err = p.participations(c, id, programs[1:]); return },
		)
		for _, in := range takesPartIn {
			user.TotalDays += in.User.TotalDays
		}
		effect := say(c, "This permanently removes their ID, %d {check-in|check-ins}, %d {point|points}, and all their events and marks. Past figures will drop by one wherever they were counted.", user.TotalDays, user.Points)
		return p.show(c, views.Confirm(say(c, "Erase %s?", id), effect, "Erase the user", views.UserLink(id)), err)
	}
	return p.finish(c, p.Store.Users.Erase(ctx(c), id), p.users, "/users", say(c, "The user has been erased."))
}

// months takes a form by POST, as a thousand IDs do not fit an address.
func (p *pages) months(c echo.Context) error {
	var (
		month         bitstore.Day
		users, unseen []string
		months        []bitstore.Month
	)
	programs, err := p.Store.Programs.List(ctx(c))
	if err != nil {
		return err
	}
	err = gather(
		func() (err error) { month, err = params.Month(c.FormValue("month")); return },
		func() (err error) { users, err = p.pastedUsers(c, "users", bitstore.MaxListed); return },
		func() (err error) {
			months, err = p.Store.Checkins.In(c.FormValue("program")).Months(ctx(c), users, month)
			return
		},
		func() (err error) { unseen, err = p.unseen(c, users); return },
	)
	return p.show(c, views.Months(programs, months, unseen), noteIfFixable(c, err))
}
