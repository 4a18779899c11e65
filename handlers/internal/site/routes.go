package site

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/access"
)

// Route is a page or a form of the dashboard.
type Route struct {
	method, path string
	role         access.Role // the least that may use it
	handle       echo.HandlerFunc
}

// Anyone is the role of a route that needs no account.
const Anyone access.Role = ""

// The routes that the code for all forms treats apart.
const (
	SignOutPath  = "/signout"
	SwitchPath   = "/flags/:key/switch"
	LanguagePath = "/language"
)

// Get is the route of a page.
func Get(path string, role access.Role, handle echo.HandlerFunc) Route {
	return Route{method: http.MethodGet, path: path, role: role, handle: handle}
}

// Post is the route of a form.
func Post(path string, role access.Role, handle echo.HandlerFunc) Route {
	return Route{method: http.MethodPost, path: path, role: role, handle: handle}
}

// Add serves a route behind the guards.
func (p *Pages) Add(e *echo.Echo, r Route) {
	if r.method == http.MethodGet {
		e.GET(r.path, r.handle, p.require(r.role), p.reopen, p.restoreUnsent, parseForm)
	} else {
		e.POST(r.path, r.handle, sameOrigin, boundForm, p.require(r.role), parseForm, p.once)
	}
}
