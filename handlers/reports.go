package handlers

import (
	"context"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) catalog(c echo.Context) (catalog views.Catalog, err error) {
	err = gather(
		func() (err error) { catalog.Events, err = p.Store.Activity.Names(ctx(c)); return },
		func() (err error) { catalog.Marks, err = p.Store.Marks.Names(ctx(c)); return },
		func() (err error) { catalog.Audiences, err = p.Store.Audiences.List(ctx(c)); return },
	)
	return catalog, err
}

// runReport runs a report on the request's parameters.
func runReport[R any](c echo.Context, run func(context.Context, bitstore.Query) (R, error)) (report R, err error) {
	var in params.Report
	if err := c.Bind(&in); err != nil {
		return report, err
	}
	return params.Run(ctx(c), in, run)
}

// showReport answers with a report's CSV or its page, which shows the form again if err refused it.
func (p *pages) showReport(c echo.Context, name string, err error, table func() tables.Table, page func(views.Catalog) templ.Component) error {
	if err == nil && wantsCSV(c) {
		return download(c, name, table())
	}
	if err := noteIfFixable(c, err); err != nil {
		return err
	}
	var catalog views.Catalog
	var known int
	err = gather(
		func() (err error) { catalog, err = p.catalog(c); return },
		func() (err error) { catalog.Silences, err = p.Store.Activity.Silences(ctx(c)); return },
		func() (err error) { known, err = p.Store.Users.Count(ctx(c)); return },
	)
	catalog.Empty = known == 0
	return p.show(c, page(catalog), err)
}

func simpleReport[R any](p *pages, c echo.Context, name string, run func(context.Context, bitstore.Query) (R, error),
	table func(R) tables.Table, page func(views.Catalog, R) templ.Component,
) error {
	report, err := runReport(c, run)
	return p.showReport(c, name, err, func() tables.Table { return table(report) },
		func(catalog views.Catalog) templ.Component { return page(catalog, report) })
}

func (p *pages) trailing(c echo.Context) error {
	return simpleReport(p, c, "trailing", p.Store.Reports.Trailing, tables.Trailing, views.Trailing)
}

func (p *pages) lifecycle(c echo.Context) error {
	return simpleReport(p, c, "lifecycle", p.Store.Reports.Lifecycle, tables.Lifecycle, views.Lifecycle)
}

func (p *pages) stickiness(c echo.Context) error {
	return simpleReport(p, c, "stickiness", p.Store.Reports.Stickiness, tables.Stickiness, views.Stickiness)
}

func (p *pages) active(c echo.Context) error {
	return simpleReport(p, c, "active", p.activeAgainstBefore, func(d views.ActiveData) tables.Table { return tables.Active(d.Report) }, views.Active)
}

func (p *pages) activeAgainstBefore(ctx context.Context, q bitstore.Query) (d views.ActiveData, err error) {
	if d.Report, err = p.Store.Reports.Active(ctx, q); err != nil {
		return d, err
	}
	if d.Total, err = p.Store.Audiences.Count(ctx, d.Report.Everyone()); err != nil {
		return d, err
	}
	before, err := p.Store.Reports.Active(ctx, d.Report.Before())
	if bitstore.CodeOf(err) == bitstore.Invalid { // it lies before what can be reported on
		return d, nil
	} else if err != nil {
		return d, err
	}
	d.Before = &before
	d.TotalBefore, err = p.Store.Audiences.Count(ctx, before.Everyone())
	return d, err
}

func (p *pages) retention(c echo.Context) error {
	var in params.Retention
	if err := c.Bind(&in); err != nil {
		return err
	}
	reports, err := in.Run(ctx(c), p.Store.Reports)
	if err != nil {
		reports = make([]bitstore.RetentionReport, 1)
	}
	return p.showReport(c, "retention", err, func() tables.Table { return tables.Retention(reports) },
		func(catalog views.Catalog) templ.Component { return views.Retention(catalog, reports) })
}
