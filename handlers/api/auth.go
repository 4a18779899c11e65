package api

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
)

// Bearer returns the API key of a request.
func Bearer(r *http.Request) string { return bearerIn(r.Header.Get("Authorization")) }

func bearerIn(header string) string {
	scheme, secret, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(secret)
}

// require lets a request through if its key holds scope. It runs before the body is read.
func (s *server) require(scope bitstore.Scope) echo.MiddlewareFunc {
	// What an app does for its users all day long is no change by staff, and would drown the audit log.
	audited := scope != bitstore.ScopeCheckins && scope != bitstore.ScopeEvents
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			r := c.Request()
			if r.ContentLength != 0 { // bodies are JSON whatever they claim; curl -d claims a form
				r.Header.Set("Content-Type", "application/json")
			}
			if s.store.Tokens.IsToken(Bearer(r)) {
				return s.asUser(c, next)
			}
			name, err := s.store.APIKeys.Authorize(r.Context(), Bearer(r), scope)
			if err != nil {
				return err
			}
			if audited {
				c.SetRequest(r.WithContext(bitstore.WithActor(r.Context(), name)))
			}
			return next(c)
		}
	}
}
