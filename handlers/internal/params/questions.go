package params

import (
	"cmp"
	"context"

	"github.com/punchcard-app/punchcard/bitstore/report"
)

// Funnel is the parameters of a funnel.
type Funnel struct {
	Report
	Steps  []string `query:"steps,explode" doc:"2 to 8 events, in order."`
	Window string   `query:"window" example:"7" doc:"The days after the entry within which all steps are done; 7 by default."`
}

// Run returns the report.
func (f Funnel) Run(ctx context.Context, reports *report.Reports) (report.FunnelReport, error) {
	base, err := f.Query()
	if err != nil {
		return report.FunnelReport{}, err
	}
	window, err := Int("window", cmp.Or(f.Window, "7"))
	if err != nil {
		return report.FunnelReport{}, err
	}
	return reports.Funnel(ctx, report.FunnelQuery{Query: base, Events: f.Steps, Window: &window})
}

// Drivers is the parameters of the report on drivers. Its range is that of users' first days.
type Drivers struct {
	Report
	FirstDays string `query:"first_days" example:"7" doc:"How many of a user's first days are early; 7 by default."`
	StayFrom  string `query:"stay_from" example:"28" doc:"A user stayed if they were active from this day of their life on; 28 by default."`
	StayTo    string `query:"stay_to" example:"34" doc:"And up to this day; 6 days later by default."`
}

// Run returns the report.
func (d Drivers) Run(ctx context.Context, reports *report.Reports) (report.DriversReport, error) {
	base, err := d.Query()
	if err != nil {
		return report.DriversReport{}, err
	}
	firstDays, err := Int("first_days", d.FirstDays)
	if err != nil {
		return report.DriversReport{}, err
	}
	stayFrom, err := Int("stay_from", d.StayFrom)
	if err != nil {
		return report.DriversReport{}, err
	}
	stayTo, err := Int("stay_to", d.StayTo)
	if err != nil {
		return report.DriversReport{}, err
	}
	return reports.Drivers(ctx, report.DriversQuery{Query: base, FirstDays: firstDays, StayFrom: stayFrom, StayTo: stayTo})
}

// Change is the parameters of the report on what changed.
type Change struct {
	Report
	Measure string `query:"measure" doc:"active (unique users; the default), daily (their mean on a day) or retention."`
	After   string `query:"after" example:"1" doc:"With retention: the day on which new users return; 1 by default."`
	Against string `query:"against" example:"2025-12-01" doc:"Where the earlier range starts. By default it ends just before the range."`
}

// Run returns the report.
func (c Change) Run(ctx context.Context, reports *report.Reports) (report.ChangeReport, error) {
	base, err := c.Query()
	if err != nil {
		return report.ChangeReport{}, err
	}
	after, err := Int("after", c.After)
	if err != nil {
		return report.ChangeReport{}, err
	}
	against, err := Day("against", c.Against)
	if err != nil {
		return report.ChangeReport{}, err
	}
	return reports.Change(ctx, report.ChangeQuery{Query: base, Measure: report.Measure(c.Measure), After: after, Against: against})
}
