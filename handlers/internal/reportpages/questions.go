package reportpages

import (
	"cmp"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/views/reportui"
	"github.com/punchcard-app/punchcard/views/ui"
)

func (p *pages) funnel(c echo.Context) error {
	var in params.Funnel
	var r report.FunnelReport
	err := site.Gather(
		func() error { return c.Bind(&in) },
		func() (err error) { in.Steps, err = p.funnelSteps(c); return },
		func() error { in.Event = in.Steps[0]; return p.applyPreset(c, &in.Report, reportKind{}) },
		func() (err error) { r, err = in.Run(site.Ctx(c), p.Store.Reports); return },
	)
	return p.showReport(c, "funnel "+c.QueryParam("part"), err, func(ui.Lookup) tables.Table { return tables.Funnel(r, c.QueryParam("part")) },
		func(lookup ui.Lookup) templ.Component { return reportui.Funnel(lookup, in.Steps, r) })
}

// funnelSteps has an example, if none are chosen.
func (p *pages) funnelSteps(c echo.Context) ([]string, error) {
	if steps := slices.DeleteFunc(slices.Clone(c.QueryParams()["steps"]), func(step string) bool { return step == "" }); len(steps) > 0 {
		return steps, nil
	}
	names, err := p.Store.Activity.Names(site.Ctx(c))
	if event := c.QueryParam("event"); event != activity.ActiveEvent && slices.Contains(names, event) {
		return []string{activity.ActiveEvent, event}, err
	}
	return []string{activity.ActiveEvent, activity.CheckinEvent}, err
}

func (p *pages) drivers(c echo.Context) error {
	var in params.Drivers
	var r report.DriversReport
	err := site.Gather(func() error { return c.Bind(&in) }, func() (err error) { r, err = in.Run(site.Ctx(c), p.Store.Reports); return })
	return p.showReport(c, "drivers", err, func(ui.Lookup) tables.Table { return tables.Drivers(r) },
		func(lookup ui.Lookup) templ.Component { return reportui.Drivers(lookup, r) })
}

func (p *pages) change(c echo.Context) error {
	var in params.Change
	var r report.ChangeReport
	err := site.Gather(
		func() error { return c.Bind(&in) },
		func() error {
			in.Measure = cmp.Or(in.Measure, string(report.OfDaily))
			kind := reportKind{onlyByDay: true, lag: 1}
			if after, _ := params.Int("after", in.After); in.Measure == string(report.OfRetention) { // the report refuses a bad one
				kind.lag += max(after, 1)
			}
			return p.applyPreset(c, &in.Report, kind)
		},
		func() (err error) { r, err = in.Run(site.Ctx(c), p.Store.Reports); return },
	)
	return p.showReport(c, "change", err, func(ui.Lookup) tables.Table { return tables.Change(r) },
		func(lookup ui.Lookup) templ.Component { return reportui.Change(lookup, r) })
}
