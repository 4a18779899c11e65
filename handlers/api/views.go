package api

import (
	"context"
	"net/http"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/report"
)

type idPath struct {
	ID string `path:"id"`
}

type viewList struct {
	Views []report.View `json:"views"`
}

type viewRequest struct {
	Pinned bool `json:"pinned"`
}

func (s *server) mountViews() {
	reports := s.store.Reports
	handle(s, "GET /views", access.ScopeRead, "List saved views", func(ctx context.Context, _ *none) (*reply[viewList], error) {
		all, err := reports.Views(ctx)
		return ok(viewList{all}, err)
	})
	handle(s, "POST /views", access.ScopeAudiences, "Save a view",
		func(ctx context.Context, in *struct{ Body report.View }) (*created[report.View], error) {
			saved, err := reports.SaveView(ctx, in.Body)
			return &created[report.View]{Status: http.StatusCreated, Body: saved}, err
		}, http.StatusCreated)
	handle(s, "PATCH /views/{id}", access.ScopeAudiences, "Pin a view or not", func(ctx context.Context, in *struct {
		ID   string `path:"id"`
		Body viewRequest
	},
	) (*none, error) {
		return nil, reports.PinView(ctx, in.ID, in.Body.Pinned)
	})
	handle(s, "DELETE /views/{id}", access.ScopeAudiences, "Delete a view", func(ctx context.Context, in *idPath) (*none, error) {
		return nil, reports.DeleteView(ctx, in.ID)
	})
}
