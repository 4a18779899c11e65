package api

import (
	"cmp"
	"context"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
)

type rampState struct {
	rollout.Ramp
	Progress rollout.Progress `json:"progress"`
}

type steerRequest struct {
	Action rollout.RampAction `json:"action" enum:"pause,resume,skip,cancel"`
	Step   *int               `json:"step,omitempty" doc:"With skip: do it only if the ramp is at this step, so that it is safe to repeat."`
}

func (s *server) mountRamps() {
	flags := s.store.Flags
	handle(s, "GET /flags/{key}/ramp", bitstore.ScopeRead, "Get the ramp of a flag", func(ctx context.Context, in *flagPath) (*reply[rampState], error) {
		ramp, err := flags.Ramp(ctx, in.Key)
		progress, unmeasured := flags.Progress(ctx, in.Key)
		return ok(rampState{ramp, progress}, cmp.Or(err, unmeasured))
	})
	handle(s, "PUT /flags/{key}/ramp", access.ScopeFlags, "Plan a ramp", func(ctx context.Context, in *struct {
		Key  string `path:"key"`
		Body rollout.RampPlan
	},
	) (*reply[rollout.Ramp], error) {
		return ok(flags.PlanRamp(ctx, in.Key, in.Body))
	})
	handle(s, "POST /flags/{key}/ramp", access.ScopeFlags, "Steer a ramp", func(ctx context.Context, in *struct {
		Key  string `path:"key"`
		Body steerRequest
	},
	) (*reply[rollout.Ramp], error) {
		return ok(flags.Steer(ctx, in.Key, in.Body.Action, in.Body.Step))
	})
}
