package params

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/report"
)

// Run runs a report that takes the common parameters.
func Run[R any](ctx context.Context, r Report, report func(context.Context, report.Query) (R, error)) (R, error) {
	q, err := r.Query()
	if err != nil {
		var none R
		return none, err
	}
	return report(ctx, q)
}

// Run returns the retention report, followed by that of the audience to compare with if there is one.
func (r Retention) Run(ctx context.Context, reports *report.Reports) ([]report.RetentionReport, error) {
	q, err := r.Query()
	if err != nil {
		return nil, err
	}
	first, err := reports.Retention(ctx, q)
	if err != nil || r.Compare == "" {
		return []report.RetentionReport{first}, err
	}
	q = first.RetentionQuery
	q.By = ""
	q.Filter = new(audience.Audience{ID: r.Compare}.Users())
	second, err := reports.Retention(ctx, q)
	return []report.RetentionReport{first, second}, err
}
