package api

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
)

func (s *server) mountPresence() {
	presence := s.store.Presence
	handle(s, "PUT /users/{id}/presence", access.ScopeEvents, "Send a heartbeat",
		func(ctx context.Context, in *params.User) (*none, error) {
			return nil, presence.Heartbeat(ctx, in.ID)
		})
	handle(s, "DELETE /users/{id}/presence", access.ScopeEvents, "Sign a user off",
		func(ctx context.Context, in *params.User) (*none, error) {
			return nil, presence.SignOff(ctx, in.ID)
		})
	handle(s, "GET /users/{id}/presence", access.ScopeRead, "Ask whether a user is online", s.userOnline)
	handle(s, "GET /presence", access.ScopeRead, "Count users online", s.online)
	handleCSV(s, "GET /presence.csv", "Count users online", func(ctx context.Context, _ *none) (tables.Table, error) {
		quarters, err := presence.LastDay(ctx)
		return tables.Online(quarters), err
	})
}

type userPresence struct {
	Online bool `json:"online"`
}

func (s *server) userOnline(ctx context.Context, in *params.User) (*reply[userPresence], error) {
	online, err := s.store.Presence.Online(ctx, in.ID)
	return ok(userPresence{online}, err)
}

type onlineUsers struct {
	Online  int                `json:"online"`
	LastDay []activity.Quarter `json:"last_day" doc:"The users seen in each quarter of an hour."`
}

func (s *server) online(ctx context.Context, _ *none) (*reply[onlineUsers], error) {
	now, err := s.store.Audiences.Count(ctx, rule.Rule{Op: activity.OpOnline})
	if err != nil {
		return nil, err
	}
	quarters, err := s.store.Presence.LastDay(ctx)
	return ok(onlineUsers{Online: now, LastDay: quarters}, err)
}
