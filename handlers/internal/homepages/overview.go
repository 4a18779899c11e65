package homepages

import (
	"context"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/views/homeui"
)

func (p *pages) overview(c echo.Context) error {
	d, err := p.readOverview(c)
	if err != nil {
		return err
	}
	if d.Known < newStoreUsers || c.QueryParam("checklist") != "" {
		d.Checklist, err = p.checklist(c, d)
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
	d.Complete, err = p.Store.Activity.CompleteDays(ctx)
	if err != nil {
		return d, err
	}
	d.Flags, err = p.Store.Flags.List(ctx)
	if err != nil {
		return d, err
	}
	d.Requests, err = p.Store.Flags.Requests(ctx, "")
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

// readCheckins reads who checked in to any program on the last day of d.Active, and the streaks of all programs.
func (p *pages) readCheckins(ctx context.Context, d *homeui.OverviewData) (err error) {
	d.Programs, err = p.Store.Programs.List(ctx)
	if err != nil {
		return err
	}
	d.CheckedInRule = activity.Did(activity.CheckinEvent, d.Active.To, d.Active.To)
	if len(d.Programs) > 1 {
		d.CheckedInRule = rule.Rule{Op: checkin.OpCheckedIn, From: d.Active.To, To: d.Active.To}
	}
	d.CheckedIn, err = p.Store.Audiences.Count(ctx, d.CheckedInRule)
	d.CheckinsExpired = err != nil && fault.Explain(err).ID == "history_expired"
	if err != nil && !d.CheckinsExpired {
		return err
	}
	return p.readStreaks(ctx, d)
}

// readStreaks shows the leaderboard of the program that has the most users on it.
func (p *pages) readStreaks(ctx context.Context, d *homeui.OverviewData) (err error) {
	d.Board = board.CurrentStreak
	d.Program, d.Streaks, err = p.busiestProgram(ctx, d.Programs, d.Board)
	if err != nil {
		return err
	}
	if d.Streaks == 0 { // as after an import of old history
		d.Board = board.LongestStreak
		d.Program, _, err = p.busiestProgram(ctx, d.Programs, d.Board)
		if err != nil {
			return err
		}
	}
	d.Top, err = p.Store.Boards.In(d.Program.Key).Top(ctx, d.Board, paging.Page{Limit: 6})
	return err
}

// busiestProgram also returns the entries of all programs that have not ended.
func (p *pages) busiestProgram(ctx context.Context, all []streak.Program, name board.Name) (busiest streak.Program, total int, err error) {
	largest := -1
	for _, program := range all {
		if program.HasEnded(p.Store.Today()) {
			continue
		}
		size, err := p.Store.Boards.In(program.Key).Size(ctx, name)
		if err != nil {
			return busiest, 0, err
		}
		total += size
		if size > largest {
			busiest = program
			largest = size
		}
	}
	return busiest, total, nil
}

// newStoreUsers ends the checklist, as a team may never want flags or events.
const newStoreUsers = 100

// checklist returns nil once all is done, unless a page that still shows it asks.
func (p *pages) checklist(c echo.Context, d homeui.OverviewData) (*homeui.Checklist, error) {
	keys, err := p.Store.APIKeys.List(site.Ctx(c))
	if err != nil {
		return nil, err
	}
	events, err := p.Store.Activity.Names(site.Ctx(c))
	if err != nil {
		return nil, err
	}
	isOwn := func(event string) bool {
		return event != activity.ActiveEvent && !strings.HasPrefix(event+":", activity.CheckinEvent+":")
	}
	list := &homeui.Checklist{
		Key: len(keys) > 0, Checkin: len(d.Top) > 0, Event: slices.ContainsFunc(events, isOwn), Flag: len(d.Flags) > 0,
	}
	if list.IsDone() && c.QueryParam("checklist") == "" {
		return nil, nil
	}
	return list, nil
}
