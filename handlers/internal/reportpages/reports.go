package reportpages

import (
	"cmp"
	"context"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/views/reportui"
	"github.com/punchcard-app/punchcard/views/ui"
)

func wantsBefore(c echo.Context) bool { return c.QueryParam("before") == "true" && !site.WantsCSV(c) }

// earlier runs a report on the period before another. It returns nil if that lies before what can be reported on.
func earlier[Q, R any](ctx context.Context, run func(context.Context, Q) (R, error), q Q) (*R, error) {
	before, err := run(ctx, q)
	if bitstore.CodeOf(err) == bitstore.Invalid {
		return nil, nil
	}
	return &before, err
}

// runReport runs a report on the request's parameters and, if it compares, on the period before.
func runReport[R interface{ Before() bitstore.Query }](p *pages, c echo.Context, kind reportKind, compares bool,
	run func(context.Context, bitstore.Query) (R, error),
) (d reportui.Compared[R], err error) {
	var in params.Report
	err = site.Gather(
		func() error { return c.Bind(&in) },
		func() error { return p.applyPreset(c, &in, kind) },
		func() (err error) { d.Report, err = params.Run(site.Ctx(c), in, run); return },
	)
	if err == nil && compares {
		q := d.Report.Before()
		q.By = ""
		d.Before, err = earlier(site.Ctx(c), run, q)
	}
	return d, err
}

// showReport answers with a report's CSV or its page, which shows the form again if err refused it.
func (p *pages) showReport(c echo.Context, name string, err error, table func(ui.Catalog) tables.Table, page func(ui.Catalog) templ.Component) error {
	isDownload := err == nil && site.WantsCSV(c)
	if err := site.NoteIfFixable(c, err); err != nil {
		return err
	}
	catalog, err := p.Catalog(c)
	if err != nil {
		return err
	}
	if isDownload {
		return site.Download(c, name+" "+c.QueryParam("event"), table(catalog))
	}
	var known int
	err = site.Gather(
		func() (err error) { catalog.Silences, err = p.Store.Activity.Silences(site.Ctx(c)); return },
		func() (err error) { known, err = p.Store.Users.Count(site.Ctx(c)); return },
	)
	for _, event := range []string{cmp.Or(c.QueryParam("event"), bitstore.ActiveEvent), c.QueryParam("return_event")} {
		keptFrom, failed := p.Store.Activity.KeptFrom(site.Ctx(c), event)
		catalog.KeptFrom, err = max(catalog.KeptFrom, keptFrom), cmp.Or(err, failed)
	}
	catalog.Empty = known == 0
	return p.Show(c, page(catalog), err)
}

func simpleReport[R interface{ Before() bitstore.Query }](p *pages, c echo.Context, kind reportKind, run func(context.Context, bitstore.Query) (R, error),
	table func(R) tables.Table, page func(ui.Catalog, reportui.Compared[R]) templ.Component,
) error {
	d, err := runReport(p, c, kind, wantsBefore(c), run)
	return p.showReport(c, kind.name, err, func(ui.Catalog) tables.Table { return table(d.Report) },
		func(catalog ui.Catalog) templ.Component { return page(catalog, d) })
}

func (p *pages) trailing(c echo.Context) error {
	d, err := runReport(p, c, reportKind{onlyByDay: true, lead: 29}, wantsBefore(c), p.Store.Reports.Trailing)
	if err == nil {
		d.Happenings, err = p.Happenings(c, d.Report.From, d.Report.To)
	}
	return p.showReport(c, "trailing", err, func(ui.Catalog) tables.Table { return tables.Trailing(d.Report) },
		func(catalog ui.Catalog) templ.Component { return reportui.Trailing(catalog, d) })
}

func (p *pages) lifecycle(c echo.Context) error {
	return simpleReport(p, c, reportKind{name: "lifecycle", lead: 1}, p.Store.Reports.Lifecycle, tables.Lifecycle, reportui.Lifecycle)
}

func (p *pages) stickiness(c echo.Context) error {
	return simpleReport(p, c, reportKind{name: "stickiness", onlyByDay: true}, p.Store.Reports.Stickiness, tables.Stickiness, reportui.Stickiness)
}

func (p *pages) active(c echo.Context) (err error) {
	var d reportui.ActiveData
	if d.Compared, err = runReport(p, c, reportKind{}, true, p.Store.Reports.Active); err == nil {
		err = p.countActive(site.Ctx(c), &d)
	}
	if err == nil {
		d.Happenings, err = p.Happenings(c, d.Report.From, d.Report.To)
	}
	return p.showReport(c, "active", err, func(ui.Catalog) tables.Table { return tables.Active(d.Report) },
		func(catalog ui.Catalog) templ.Component { return reportui.Active(catalog, d) })
}

func (p *pages) countActive(ctx context.Context, d *reportui.ActiveData) (err error) {
	d.Total, err = p.Store.Audiences.Count(ctx, d.Report.Everyone())
	now, then, found := d.Ranges()
	if err != nil || !found {
		return err
	}
	if d.Finished = d.Total; now.To != d.Report.To {
		d.Finished, err = p.Store.Audiences.Count(ctx, now.Everyone())
	}
	if err == nil {
		d.FinishedBefore, err = p.Store.Audiences.Count(ctx, then.Everyone())
	}
	return err
}

func (p *pages) retention(c echo.Context) error {
	var in params.Retention
	var d reportui.RetentionData
	err := site.Gather(
		func() error { return c.Bind(&in) },
		func() error { return p.applyPreset(c, &in.Report, reportKind{}) },
		func() (err error) { d.Reports, err = in.Run(site.Ctx(c), p.Store.Reports); return },
	)
	if err == nil && wantsBefore(c) {
		q := d.Reports[0].RetentionQuery
		q.Query = q.Before()
		q.By = ""
		d.Before, err = earlier(site.Ctx(c), p.Store.Reports.Retention, q)
	}
	if err != nil {
		d.Reports = make([]bitstore.RetentionReport, 1)
	}
	return p.showReport(c, "retention", err,
		func(catalog ui.Catalog) tables.Table { return tables.RetentionInFull(d.Reports, catalog.Audiences) },
		func(catalog ui.Catalog) templ.Component { return reportui.Retention(catalog, d) })
}
