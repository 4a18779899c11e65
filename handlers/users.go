package handlers

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) users(c echo.Context) error {
	query := c.QueryParam("q")
	matches, err := p.Store.Users.Search(ctx(c), query)
	if trimmed := strings.TrimSpace(query); matches.Total == 0 && trimmed != query { // pasted with a stray space
		query = trimmed
		matches, err = p.Store.Users.Search(ctx(c), query)
	}
	if err == nil && len(matches.Users) == 1 && matches.Users[0].ID == query {
		return c.Redirect(http.StatusSeeOther, views.UserLink(query))
	}
	return p.show(c, views.Users(query, matches), noteIfFixable(c, fault.OnField("q", err)))
}

func (p *pages) user(c echo.Context) error {
	s, id := p.Store, c.QueryParam("id")
	d := views.UserData{Ranks: map[bitstore.Board]int{}}
	var month bitstore.Day
	err := gather(
		func() (err error) { d.Selected, err = params.Day("day", c.QueryParam("day")); return },
		func() (err error) { month, err = params.Month(c.QueryParam("month")); return },
		func() (err error) { d.User, err = s.Users.Get(ctx(c), id); return },
		func() (err error) {
			if d.LastDay < s.Today()-31 { // open on where their data is
				month = cmp.Or(month, d.LastDay)
			}
			d.Calendar, err = s.Checkins.Calendar(ctx(c), id, cmp.Or(d.Selected, month))
			return
		},
		func() (err error) { d.History, err = s.Users.History(ctx(c), id); return },
		func() (err error) { d.Settings, err = s.Settings(ctx(c)); return },
		func() (err error) { d.Marks, err = s.Marks.Of(ctx(c), id); return },
		func() (err error) { d.Online, err = s.Presence.Online(ctx(c), id); return },
		func() (err error) { d.Flags, err = s.Flags.Explain(ctx(c), bitstore.Evaluation{User: id}); return },
	)
	for _, board := range []bitstore.Board{bitstore.CurrentStreak, bitstore.LongestStreak, bitstore.DaysThisMonth} {
		var entry bitstore.Entry
		if err == nil {
			entry, err = s.Boards.Rank(ctx(c), board, id)
		}
		d.Ranks[board] = entry.Rank
	}
	return p.show(c, views.User(d), err)
}

func (p *pages) eraseUser(c echo.Context) error {
	id := c.FormValue("id")
	if !confirmed(c) {
		user, err := p.Store.Users.Get(ctx(c), id)
		effect := fmt.Sprintf("This removes their ID, %s, %s, and all their events and marks, for good. Past figures will drop by one wherever they were counted.",
			views.Count(user.TotalDays, "check-in"), views.Count(user.Points, "point"))
		return p.show(c, views.Confirm("Erase "+id+"?", effect, "Erase the user", views.UserLink(id)), err)
	}
	return p.finish(c, p.Store.Users.Erase(ctx(c), id), p.users, "/users", "The user has been erased.")
}

// months takes a form by POST, as a thousand IDs do not fit an address.
func (p *pages) months(c echo.Context) error {
	var months []bitstore.Month
	month, err := params.Month(c.FormValue("month"))
	if err == nil {
		months, err = p.Store.Checkins.Months(ctx(c), lines(c.FormValue("users")), month)
	}
	return p.show(c, views.Months(months), noteIfFixable(c, err))
}
