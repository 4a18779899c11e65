package api

import (
	"context"
	"net/http"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
)

func (s *server) mountMarks() {
	handle(s, "PUT /users/{id}/marks/{name}", access.ScopeEvents, "Set a mark", s.setMark, http.StatusOK, http.StatusCreated)
	handle(s, "GET /users/{id}/marks/{name}", access.ScopeRead, "Test a mark", s.testMark)
	handle(s, "DELETE /users/{id}/marks/{name}", access.ScopeEvents, "Clear a mark", s.clearMark)
	handle(s, "GET /users/{id}/marks", access.ScopeRead, "List the marks of a user", s.userMarks)
	handle(s, "GET /marks", access.ScopeRead, "Count marks", s.marks)
	handle(s, "DELETE /marks/{name}", access.ScopeAdmin, "Delete a mark", s.deleteMark)
}

type markPath struct {
	params.User
	Name string `path:"name"`
}

type markResult struct {
	First bool `json:"first" doc:"True for exactly one call."`
}

func (s *server) setMark(ctx context.Context, in *markPath) (*created[markResult], error) {
	first, err := s.store.Marks.Set(ctx, in.ID, in.Name)
	return &created[markResult]{statusFor(first), markResult{first}}, err
}

type markState struct {
	Set bool `json:"set"`
}

func (s *server) testMark(ctx context.Context, in *markPath) (*reply[markState], error) {
	set, err := s.store.Marks.Has(ctx, in.ID, in.Name)
	return ok(markState{set}, err)
}

func (s *server) clearMark(ctx context.Context, in *markPath) (*none, error) {
	_, err := s.store.Marks.Clear(ctx, in.ID, in.Name)
	return nil, err
}

type markNames struct {
	Marks []string `json:"marks"`
}

func (s *server) userMarks(ctx context.Context, in *params.User) (*reply[markNames], error) {
	names, err := s.store.Marks.Of(ctx, in.ID)
	return ok(markNames{names}, err)
}

type markList struct {
	Marks []activity.Mark `json:"marks"`
}

func (s *server) marks(ctx context.Context, _ *none) (*reply[markList], error) {
	marks, err := s.store.Marks.List(ctx)
	return ok(markList{marks}, err)
}

func (s *server) deleteMark(ctx context.Context, in *namePath) (*none, error) {
	return nil, s.store.Marks.Delete(ctx, in.Name)
}
