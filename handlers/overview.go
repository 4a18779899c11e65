package handlers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) overview(c echo.Context) error {
	s, d := p.Store, views.OverviewData{Board: bitstore.CurrentStreak}
	err := gather(
		func() (err error) { d.Known, err = s.Users.Count(ctx(c)); return },
		func() (err error) { d.Active, err = s.Reports.Trailing(ctx(c), bitstore.Query{}); return },
		func() (err error) { d.Happenings, err = p.happenings(c, d.Active.From, d.Active.To); return },
		func() (err error) { d.ActiveKeptFrom, err = s.Activity.KeptFrom(ctx(c), bitstore.ActiveEvent); return },
		func() (err error) {
			d.CheckinsKeptFrom, err = s.Activity.KeptFrom(ctx(c), bitstore.CheckinEvent)
			return
		},
		func() (err error) {
			if d.Active.To >= d.CheckinsKeptFrom {
				d.CheckedIn, err = s.Audiences.Count(ctx(c), bitstore.Did(bitstore.CheckinEvent, d.Active.To, d.Active.To))
			}
			return
		},
		func() (err error) { d.Streaks, err = s.Boards.Size(ctx(c), d.Board); return },
		func() (err error) {
			if d.Streaks == 0 { // as after an import of old history
				d.Board = bitstore.LongestStreak
			}
			d.Top, err = s.Boards.Top(ctx(c), d.Board, bitstore.Page{Limit: 6})
			return
		},
		func() (err error) { d.Retention, err = s.Reports.Retention(ctx(c), bitstore.RetentionQuery{}); return },
		func() (err error) { d.Silences, err = s.Activity.Silences(ctx(c)); return },
		func() (err error) { d.Flags, err = s.Flags.List(ctx(c)); return },
		func() (err error) { d.Views, err = s.Reports.Views(ctx(c)); return },
		func() (err error) { d.Drops, err = s.Drops.Recent(ctx(c)); return },
		func() (err error) { d.Backlog, err = s.Webhooks.Backlog(ctx(c)); return },
	)
	if err == nil && (d.Known < newStoreUsers || c.QueryParam("checklist") != "") {
		d.Checklist, err = p.checklist(c, len(d.Flags) > 0)
	}
	d.Flags = slices.DeleteFunc(d.Flags, func(f bitstore.Flag) bool { return f.Archived })
	return p.show(c, views.Overview(d), err)
}

// newStoreUsers ends the checklist, as a team may never want flags or events.
const newStoreUsers = 100

// checklist returns nil once all is done, unless a page that still shows it asks.
func (p *pages) checklist(c echo.Context, hasFlag bool) (*views.Checklist, error) {
	keys, keysErr := p.Store.APIKeys.List(ctx(c))
	events, eventsErr := p.Store.Activity.Names(ctx(c))
	checkins, err := p.Store.Activity.Summary(ctx(c), bitstore.CheckinEvent)
	isOwn := func(event string) bool {
		return event != bitstore.ActiveEvent && !strings.HasPrefix(event+":", bitstore.CheckinEvent+":")
	}
	list := &views.Checklist{Key: len(keys) > 0, Checkin: checkins.UserDays > 0, Event: slices.ContainsFunc(events, isOwn), Flag: hasFlag}
	if list.IsDone() && c.QueryParam("checklist") == "" {
		list = nil
	}
	return list, cmp.Or(keysErr, eventsErr, err)
}
