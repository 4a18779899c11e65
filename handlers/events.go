package handlers

import (
	"cmp"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) events(c echo.Context) error {
	events, err := p.Store.Activity.Summaries(ctx(c))
	if err != nil {
		return err
	}
	if wantsCSV(c) {
		return download(c, "events", tables.Events(events))
	}
	marks, err := p.Store.Marks.List(ctx(c))
	programs, failed := p.Store.Programs.List(ctx(c))
	groups, unread := p.Store.Activity.Groups(ctx(c))
	return p.show(c, views.Events(views.Catalog{Programs: programs}, events, groups, marks), cmp.Or(err, failed, unread))
}

func (p *pages) setPassive(c echo.Context) error {
	name, passive := c.FormValue("event"), c.FormValue("passive") == "true"
	done := say(c, "From now on, “%s” makes a user active.", name)
	if passive {
		done = say(c, "From now on, “%s” does not make a user active.", name)
	}
	return p.finish(c, p.Store.Activity.SetPassive(ctx(c), name, passive), p.events, "/events", done)
}

func (p *pages) saveEventGroup(c echo.Context) error {
	saved, _, err := p.Store.Activity.SaveGroup(ctx(c), activity.EventGroup{Name: strings.TrimSpace(c.FormValue("name")), AnyOf: c.Request().Form["any_of"]})
	return p.finish(c, err, p.events, "/events", say(c, "Saved “%s”.", saved.Name))
}

func (p *pages) deleteEvent(c echo.Context) error {
	name := c.FormValue("event")
	if !confirmed(c) {
		summary, err := p.Store.Activity.Summary(ctx(c), name)
		effect := say(c, "This permanently removes all its history, %d {user-day|user-days}. Its users stay active on those days.", summary.UserDays)
		if c.FormValue("group") != "" {
			effect = say(c, "Its events and their history stay.")
		}
		return p.show(c, views.Confirm(say(c, "Delete “%s”?", name), effect, "Delete the event", "/events"), err)
	}
	return p.finish(c, p.Store.Activity.Delete(ctx(c), name), p.events, "/events", say(c, "Deleted “%s”.", name))
}

func (p *pages) deleteMark(c echo.Context) error {
	name := c.FormValue("mark")
	if !confirmed(c) {
		n, err := p.Store.Audiences.Count(ctx(c), bitstore.Rule{Op: bitstore.OpMark, Name: name})
		effect := say(c, "This takes it from %d {user|users}. Setting it again will count as their first time.", n)
		return p.show(c, views.Confirm(say(c, "Delete “%s”?", name), effect, "Delete the mark", "/events"), err)
	}
	return p.finish(c, p.Store.Marks.Delete(ctx(c), name), p.events, "/events", say(c, "Deleted “%s”.", name))
}

func (p *pages) export(c echo.Context) error {
	event := c.QueryParam("event")
	table, err := tables.Export(ctx(c), p.Store, event, c.QueryParam("from"), c.QueryParam("to"))
	if err != nil {
		return err
	}
	return download(c, event, table)
}
