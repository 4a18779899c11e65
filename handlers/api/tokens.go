package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/handlers/internal/enduser"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/internal/browsers"
)

func (s *server) asUser(c echo.Context, next echo.HandlerFunc) error {
	r := c.Request()
	ctx, err := enduser.Verify(r.Context(), s.store, Bearer(r))
	user := enduser.Of(ctx)
	if user == "" {
		return err
	}
	if !browsers.TakesTokens(r.Method, c.Path()) || strings.Contains(c.Path(), ":id") && c.Param("id") != user {
		return enduser.Forbidden()
	}
	if err != nil && !strings.HasSuffix(c.Path(), "/checkins") {
		return err
	}
	c.SetRequest(r.WithContext(ctx))
	return next(c)
}

type tokenRequest struct {
	Seconds int `json:"seconds,omitempty" doc:"How long it lasts: an hour by default, and at most 7 days."`
}

func (s *server) mountTokens() {
	handle(s, "POST /users/{id}/tokens", access.ScopeCheckins, "Make a user token", func(ctx context.Context, in *struct {
		params.User
		params.Caller
		Body *tokenRequest
	},
	) (*created[access.Token], error) {
		token, err := s.store.Tokens.Issue(ctx, bearerIn(in.Authorization), in.ID, cmp.Or(in.Body, &tokenRequest{}).Seconds)
		return &created[access.Token]{Status: http.StatusCreated, Body: token}, err
	}, http.StatusCreated)
}
