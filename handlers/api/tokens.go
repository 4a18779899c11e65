package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/handlers/internal/enduser"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
)

// tokenRoutes are all that a user token may call. Where one has an ID, that has to be the token's user.
var tokenRoutes = []string{
	"GET /users/:id", "GET /users/:id/programs/:key", "GET /users/:id/points",
	"GET /users/:id/calendar", "GET /users/:id/programs/:key/calendar", "GET /users/:id/history", "GET /users/:id/programs/:key/history",
	"POST /users/:id/checkins", "POST /users/:id/programs/:key/checkins", "POST /users/:id/programs/:key/freezes",
	"GET /leaderboards/:board", "GET /programs/:key/leaderboards/:board",
	"GET /leaderboards/:board/users/:id", "GET /programs/:key/leaderboards/:board/users/:id",
}

func takesTokens(method, route string) bool {
	path, isAPI := strings.CutPrefix(route, basePath)
	return isAPI && slices.Contains(tokenRoutes, method+" "+path)
}

// ForBrowsers reports whether a request is for a route that takes user tokens, or is its preflight.
func ForBrowsers(c echo.Context) bool {
	r := c.Request()
	if r.Method == http.MethodOptions {
		return takesTokens(r.Header.Get(echo.HeaderAccessControlRequestMethod), c.Path())
	}
	return takesTokens(r.Method, c.Path())
}

func (s *server) asUser(c echo.Context, next echo.HandlerFunc) error {
	r := c.Request()
	user, err := s.store.Tokens.Verify(r.Context(), Bearer(r))
	if err != nil {
		return err
	}
	if !takesTokens(r.Method, c.Path()) || strings.Contains(c.Path(), ":id") && c.Param("id") != user {
		return enduser.Forbidden()
	}
	c.SetRequest(r.WithContext(enduser.With(r.Context(), user)))
	return next(c)
}

type tokenRequest struct {
	Seconds int `json:"seconds,omitempty" doc:"How long it lasts: an hour by default, and at most 7 days."`
}

func (s *server) mountTokens() {
	handle(s, "POST /users/{id}/tokens", bitstore.ScopeCheckins, "Make a user token", func(ctx context.Context, in *struct {
		params.User
		Authorization string `header:"Authorization" hidden:"true"`
		Body          *tokenRequest
	},
	) (*created[access.Token], error) {
		token, err := s.store.Tokens.Issue(ctx, bearerIn(in.Authorization), in.ID, cmp.Or(in.Body, &tokenRequest{}).Seconds)
		return &created[access.Token]{http.StatusCreated, token}, err
	}, http.StatusCreated)
}
