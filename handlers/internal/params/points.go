package params

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
)

// Days is a range in the store's zone.
type Days struct {
	From string `query:"from" example:"2026-01-01" doc:"Inclusive. The default gives 30 days."`
	To   string `query:"to" example:"2026-01-31" doc:"Inclusive. The default is today."`
}

// Points accounts for the points of those days.
func (d Days) Points(ctx context.Context, store *bitstore.Store) (wallet.PointsReport, error) {
	from, to, err := Range(d.From, d.To)
	if err != nil {
		return wallet.PointsReport{}, err
	}
	return store.Points.Report(ctx, from, to)
}
