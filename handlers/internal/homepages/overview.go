package homepages

import (
	"cmp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/views/homeui"
)

func (p *pages) overview(c echo.Context) error {
	s, d := p.Store, homeui.OverviewData{Board: board.CurrentStreak}
	err := site.Gather(
		func() (err error) { d.Known, err = s.Users.Count(site.Ctx(c)); return },
		func() (err error) { d.Active, err = s.Reports.Trailing(site.Ctx(c), report.Query{}); return },
		func() (err error) { d.Happenings, err = p.Happenings(c, d.Active.From, d.Active.To); return },
		func() (err error) {
			d.ActiveKeptFrom, err = s.Activity.KeptFrom(site.Ctx(c), activity.ActiveEvent)
			return
		},
		func() (err error) {
			d.CheckinsKeptFrom, err = s.Activity.KeptFrom(site.Ctx(c), activity.CheckinEvent)
			return
		},
		func() (err error) {
			if d.Active.To >= d.CheckinsKeptFrom {
				d.CheckedIn, err = s.Audiences.Count(site.Ctx(c), activity.Did(activity.CheckinEvent, d.Active.To, d.Active.To))
			}
			return
		},
		func() (err error) { d.Streaks, err = s.Boards.Size(site.Ctx(c), d.Board); return },
		func() (err error) {
			if d.Streaks == 0 { // as after an import of old history
				d.Board = board.LongestStreak
			}
			d.Top, err = s.Boards.Top(site.Ctx(c), d.Board, paging.Page{Limit: 6})
			return
		},
		func() (err error) {
			d.Retention, err = s.Reports.Retention(site.Ctx(c), report.RetentionQuery{})
			return
		},
		func() (err error) { d.Silences, err = s.Activity.Silences(site.Ctx(c)); return },
		func() (err error) { d.Flags, err = s.Flags.List(site.Ctx(c)); return },
		func() (err error) { d.Views, err = s.Reports.Views(site.Ctx(c)); return },
		func() (err error) { d.Drops, err = s.Drops.Recent(site.Ctx(c)); return },
		func() (err error) { d.Backlog, err = s.Webhooks.Backlog(site.Ctx(c)); return },
	)
	if err == nil && (d.Known < newStoreUsers || c.QueryParam("checklist") != "") {
		d.Checklist, err = p.checklist(c, len(d.Flags) > 0)
	}
	d.Flags = slices.DeleteFunc(d.Flags, func(f rollout.Flag) bool { return f.Archived })
	return p.Show(c, homeui.Overview(d), err)
}

// newStoreUsers ends the checklist, as a team may never want flags or events.
const newStoreUsers = 100

// checklist returns nil once all is done, unless a page that still shows it asks.
func (p *pages) checklist(c echo.Context, hasFlag bool) (*homeui.Checklist, error) {
	keys, keysErr := p.Store.APIKeys.List(site.Ctx(c))
	events, eventsErr := p.Store.Activity.Names(site.Ctx(c))
	checkins, err := p.Store.Activity.Summary(site.Ctx(c), activity.CheckinEvent)
	isOwn := func(event string) bool {
		return event != activity.ActiveEvent && !strings.HasPrefix(event+":", activity.CheckinEvent+":")
	}
	list := &homeui.Checklist{Key: len(keys) > 0, Checkin: checkins.UserDays > 0, Event: slices.ContainsFunc(events, isOwn), Flag: hasFlag}
	if list.IsDone() && c.QueryParam("checklist") == "" {
		list = nil
	}
	return list, cmp.Or(keysErr, eventsErr, err)
}
