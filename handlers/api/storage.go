package api

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore"
)

func (s *server) mountStorage() {
	handle(s, "GET /storage", bitstore.ScopeAdmin, "Measure the memory in use", s.storage)
	handle(s, "PUT /events/{name}/limit", bitstore.ScopeAdmin, "Limit the history of an event", s.limitHistory)
}

type storageState struct {
	bitstore.Usage
	Redis bitstore.Health `json:"redis"`
}

func (s *server) storage(ctx context.Context, _ *none) (*reply[storageState], error) {
	usage, err := s.store.Maintenance.Usage(ctx)
	if err != nil {
		return nil, err
	}
	health, err := s.store.Maintenance.Health(ctx)
	return ok(storageState{usage, health}, err)
}

type limitRequest struct {
	KeepDays int  `json:"keep_days" doc:"Today included; 0 for ever."`
	DryRun   bool `json:"dry_run,omitempty" doc:"Only say what would go."`
}

func (s *server) limitHistory(ctx context.Context, in *struct {
	Name string `path:"name"`
	Body limitRequest
},
) (*reply[bitstore.Loss], error) {
	loss, err := s.store.Activity.PreviewLimit(ctx, in.Name, in.Body.KeepDays)
	if err == nil && !in.Body.DryRun {
		err = s.store.Activity.SetLimit(ctx, in.Name, in.Body.KeepDays)
	}
	return ok(loss, err)
}
