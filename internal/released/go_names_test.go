package released_test

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/report"
)

// This uses the Go names that the manual of a release shows. It is compiled, never run.
var _ = func(ctx context.Context, send func(context.Context, bitstore.Webhook, bitstore.Grant) error) (delivered int, err error) {
	store, err := bitstore.Open(ctx, bitstore.Options{URL: "redis://localhost:6379", ReadOnly: false})
	if err != nil {
		return 0, err
	}
	defer store.Close()
	if _, err := store.Checkins.CheckIn(ctx, bitstore.Checkin{User: "ada"}); err != nil {
		return 0, err
	}
	if err := store.Maintenance.Expire(ctx); err != nil {
		return 0, err
	}
	if err := store.Maintenance.Pack(ctx); err != nil {
		return 0, err
	}
	store.Maintenance.RunJobs(ctx)
	return store.Webhooks.Deliver(ctx, send)
}

// The changelog names these.
var (
	_ civil.Day
	_ report.Query
)
