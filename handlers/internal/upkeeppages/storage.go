package upkeeppages

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/views/upkeepui"
)

func (p *pages) storage(c echo.Context) error {
	var d upkeepui.StorageData
	err := site.Gather(
		func() (err error) {
			d.Usage, err = p.Store.Maintenance.Usage(site.Ctx(c))
			return site.NoteIfFixable(c, err)
		},
		func() (err error) { d.Health, err = p.Store.Maintenance.Health(site.Ctx(c)); return },
		func() (err error) { d.ExposureDays, err = p.Store.Flags.ExposureLimit(site.Ctx(c)); return },
		func() (err error) { d.AuditDays, err = p.Store.Audit.Limit(site.Ctx(c)); return },
		func() (err error) { d.Events, err = p.Store.Activity.Summaries(site.Ctx(c)); return },
	)
	return p.Show(c, upkeepui.Storage(d), err)
}

func (p *pages) planner(c echo.Context) error {
	var err error
	number := func(field string, usual int) int {
		n, bad := site.RequiredInt(c, field, usual)
		err = cmp.Or(err, bad)
		return n
	}
	plan := upkeep.Plan{
		Users: number("users", 1_000_000), Events: number("events", 3), Days: number("days", 365),
		Participants: number("participants", 0), IDBytes: number("id_bytes", 10), NoCheckins: c.QueryParam("checkins") == "no", Compact: c.QueryParam("server") == "compact",
	}
	reach, bad := strconv.ParseFloat(cmp.Or(strings.Trim(c.QueryParam("reach_percent"), " %"), "20"), 64)
	if plan.ReachPercent = reach; bad != nil || reach == 0 {
		err = cmp.Or(err, fault.Input("reach_percent", "reach_unreadable", "give the share as a number above 0, such as 0.5"))
	}
	estimate, bad := plan.Estimate()
	return p.Show(c, upkeepui.Planner(plan, estimate), site.NoteIfFixable(c, cmp.Or(err, bad)))
}

func (p *pages) inspector(c echo.Context) error {
	var found upkeep.Inspection
	day, err := params.Day("day", c.QueryParam("day"))
	users, bad := p.PastedUsers(c, "user", 1)
	if err = cmp.Or(err, bad); err == nil && len(users) == 1 {
		found, err = p.Store.Maintenance.Inspect(site.Ctx(c), users[0], c.QueryParam("event"), day)
	}
	if err := site.NoteIfFixable(c, err); err != nil {
		return err
	}
	lookup, err := p.Lookup(c)
	return p.Show(c, upkeepui.Inspector(lookup, found), err)
}
