package api

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
)

func (s *server) mountUsers() {
	handle(s, "GET /users/{id}", bitstore.ScopeRead, "Get a user", s.user)
	handle(s, "GET /users/{id}/calendar", bitstore.ScopeRead, "Get the calendar of a user", s.calendar)
	handle(s, "GET /users/{id}/history", bitstore.ScopeRead, "Get the history of a user", s.history)
	handle(s, "DELETE /users/{id}", bitstore.ScopeAdmin, "Erase a user", func(ctx context.Context, in *params.User) (*none, error) {
		return nil, s.store.Users.Erase(ctx, in.ID)
	})
	handle(s, "POST /calendars", bitstore.ScopeRead, "Get a month of many users", s.calendars)
}

func (s *server) user(ctx context.Context, in *params.User) (*reply[bitstore.User], error) {
	return ok(s.store.Users.Get(ctx, in.ID))
}

func (s *server) history(ctx context.Context, in *params.User) (*reply[bitstore.History], error) {
	return ok(s.store.Users.History(ctx, in.ID))
}

func (s *server) calendar(ctx context.Context, in *struct {
	params.User
	Month string `query:"month" example:"2026-01" doc:"This month by default."`
},
) (*reply[bitstore.Calendar], error) {
	month, err := params.Month(in.Month)
	if err != nil {
		return nil, err
	}
	return ok(s.store.Checkins.Calendar(ctx, in.ID, month))
}

type monthsRequest struct {
	Users []userID `json:"users" maxItems:"1000"`
	Month string   `json:"month,omitempty" example:"2026-01" doc:"This month by default."`
}

type monthList struct {
	Calendars []bitstore.Month `json:"calendars" doc:"In the order of the request."`
}

func (s *server) calendars(ctx context.Context, in *struct{ Body monthsRequest }) (*reply[monthList], error) {
	month, err := params.Month(in.Body.Month)
	if err != nil {
		return nil, err
	}
	months, err := s.store.Checkins.Months(ctx, userIDs(in.Body.Users), month)
	return ok(monthList{months}, err)
}
