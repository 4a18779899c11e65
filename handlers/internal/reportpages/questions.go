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
	r, err := p.runFunnel(c, &in)
	part := c.QueryParam("part")
	return p.showReport(c, "funnel "+part, err, func(ui.Lookup) tables.Table { return tables.Funnel(r, part) },
		func(lookup ui.Lookup) templ.Component { return reportui.Funnel(lookup, in.Steps, r) })
}

// runFunnel leaves the steps in its parameters also after an error, so that a refused form keeps them.
func (p *pages) runFunnel(c echo.Context, in *params.Funnel) (r report.FunnelReport, err error) {
	if err := c.Bind(in); err != nil {
		return r, err
	}
	in.Steps, err = p.funnelSteps(c)
	if err != nil {
		return r, err
	}
	in.Event = in.Steps[0]
	if err := p.applyPreset(c, &in.Report, reportKind{}); err != nil {
		return r, err
	}
	return in.Run(site.Ctx(c), p.Store.Reports)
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
	if err := c.Bind(&in); err != nil {
		return err
	}
	r, err := in.Run(site.Ctx(c), p.Store.Reports)
	return p.showReport(c, "drivers", err, func(ui.Lookup) tables.Table { return tables.Drivers(r) },
		func(lookup ui.Lookup) templ.Component { return reportui.Drivers(lookup, r) })
}

func (p *pages) change(c echo.Context) error {
	r, err := p.runChange(c)
	return p.showReport(c, "change", err, func(ui.Lookup) tables.Table { return tables.Change(r) },
		func(lookup ui.Lookup) templ.Component { return reportui.Change(lookup, r) })
}

func (p *pages) runChange(c echo.Context) (report.ChangeReport, error) {
	var in params.Change
	if err := c.Bind(&in); err != nil {
		return report.ChangeReport{}, err
	}
	in.Measure = cmp.Or(in.Measure, string(report.OfDaily))
	kind := reportKind{onlyByDay: true, lag: 1}
	if in.Measure == string(report.OfRetention) {
		after, _ := params.Int("after", in.After) // the report refuses a bad one
		kind.lag += max(after, 1)
	}
	if err := p.applyPreset(c, &in.Report, kind); err != nil {
		return report.ChangeReport{}, err
	}
	return in.Run(site.Ctx(c), p.Store.Reports)
}
