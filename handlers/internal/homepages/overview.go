package homepages

import (
	"context"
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
	d, err := p.readOverview(c)
	if err != nil {
		return err
	}
	if d.Known < newStoreUsers || c.QueryParam("checklist") != "" {
		d.Checklist, err = p.checklist(c, len(d.Flags) > 0)
		if err != nil {
			return err
		}
	}
	d.Flags = slices.DeleteFunc(d.Flags, func(f rollout.Flag) bool { return f.Archived })
	return p.Show(c, homeui.Overview(d), nil)
}

func (p *pages) readOverview(c echo.Context) (d homeui.OverviewData, err error) {
	ctx := site.Ctx(c)
	d.Known, err = p.Store.Users.Count(ctx)
	if err != nil {
		return d, err
	}
	d.Active, err = p.Store.Reports.Trailing(ctx, report.Query{})
	if err != nil {
		return d, err
	}
	d.Happenings, err = p.Happenings(c, d.Active.From, d.Active.To)
	if err != nil {
		return d, err
	}
	d.ActiveKeptFrom, err = p.Store.Activity.KeptFrom(ctx, activity.ActiveEvent)
	if err != nil {
		return d, err
	}
	if err := p.readCheckins(ctx, &d); err != nil {
		return d, err
	}
	d.Retention, err = p.Store.Reports.Retention(ctx, report.RetentionQuery{})
	if err != nil {
		return d, err
	}
	d.Silences, err = p.Store.Activity.Silences(ctx)
	if err != nil {
		return d, err
	}
	d.Flags, err = p.Store.Flags.List(ctx)
	if err != nil {
		return d, err
	}
	d.Views, err = p.Store.Reports.Views(ctx)
	if err != nil {
		return d, err
	}
	d.Drops, err = p.Store.Drops.Recent(ctx)
	if err != nil {
		return d, err
	}
	d.Backlog, err = p.Store.Webhooks.Backlog(ctx)
	return d, err
}

// readCheckins reads the check-ins of the last day of d.Active, and the top of a leaderboard.
func (p *pages) readCheckins(ctx context.Context, d *homeui.OverviewData) (err error) {
	d.CheckinsKeptFrom, err = p.Store.Activity.KeptFrom(ctx, activity.CheckinEvent)
	if err != nil {
		return err
	}
	if d.Active.To >= d.CheckinsKeptFrom {
		d.CheckedIn, err = p.Store.Audiences.Count(ctx, activity.Did(activity.CheckinEvent, d.Active.To, d.Active.To))
		if err != nil {
			return err
		}
	}
	d.Board = board.CurrentStreak
	d.Streaks, err = p.Store.Boards.Size(ctx, d.Board)
	if err != nil {
		return err
	}
	if d.Streaks == 0 { // as after an import of old history
		d.Board = board.LongestStreak
	}
	d.Top, err = p.Store.Boards.Top(ctx, d.Board, paging.Page{Limit: 6})
	return err
}

// newStoreUsers ends the checklist, as a team may never want flags or events.
const newStoreUsers = 100

// checklist returns nil once all is done, unless a page that still shows it asks.
func (p *pages) checklist(c echo.Context, hasFlag bool) (*homeui.Checklist, error) {
	keys, err := p.Store.APIKeys.List(site.Ctx(c))
	if err != nil {
		return nil, err
	}
	events, err := p.Store.Activity.Names(site.Ctx(c))
	if err != nil {
		return nil, err
	}
	checkins, err := p.Store.Activity.Summary(site.Ctx(c), activity.CheckinEvent)
	if err != nil {
		return nil, err
	}
	isOwn := func(event string) bool {
		return event != activity.ActiveEvent && !strings.HasPrefix(event+":", activity.CheckinEvent+":")
	}
	list := &homeui.Checklist{Key: len(keys) > 0, Checkin: checkins.UserDays > 0, Event: slices.ContainsFunc(events, isOwn), Flag: hasFlag}
	if list.IsDone() && c.QueryParam("checklist") == "" {
		return nil, nil
	}
	return list, nil
}
