package api

import (
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"

	"github.com/punchcard-app/punchcard/bitstore"
)

// Bearer returns the API key of a request.
func Bearer(r *http.Request) string {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(secret)
}

// require lets a request through if its key holds scope. It runs before the body is read.
func (s *server) require(scope bitstore.Scope) func(huma.Context, func(huma.Context)) {
	// What an app does for its users all day long is no change by staff, and would drown the audit log.
	audited := scope != bitstore.ScopeCheckins && scope != bitstore.ScopeEvents
	return func(c huma.Context, next func(huma.Context)) {
		request := humaecho.UnwrapV4(c)
		name, err := s.store.APIKeys.Authorize(c.Context(), Bearer(request.Request()), scope)
		if err != nil {
			request.Error(err)
			return
		}
		if audited {
			c = huma.WithContext(c, bitstore.WithActor(c.Context(), name))
		}
		// Bodies are JSON whatever they claim; curl -d claims a form.
		request.Request().Header.Set("Content-Type", "application/json")
		next(c)
	}
}
