package api

import (
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/internal/bodies"
	"github.com/punchcard-app/punchcard/internal/browsers"
)

// echoAdapter serves Huma's operations from Echo. Huma's own adapter would link Echo v5 into the binary too.
type echoAdapter struct {
	*echo.Echo
	require func(access.Scope) echo.MiddlewareFunc
}

var echoPath = strings.NewReplacer("{", ":", "}", "")

func (a echoAdapter) Handle(op *huma.Operation, handle func(huma.Context)) {
	authorized := a.require(access.Scope(op.Security[0]["key"][0]))
	var serve echo.HandlerFunc = func(c echo.Context) error {
		for _, name := range c.ParamNames() {
			c.Request().SetPathValue(name, c.Param(name))
		}
		handle(humago.NewContext(op, c.Request(), c.Response()))
		return nil
	}
	route := echoPath.Replace(op.Path)
	limit := bodyLimit(op.Method, route)
	a.Add(op.Method, route, authorized(func(c echo.Context) error { return bodies.Serve(c, limit, serve) }))
}

const maxBodyBytes = 8 << 20

// bodyLimit fits the largest request that a route takes, with every character escaped.
func bodyLimit(method, route string) bodies.Limit {
	path := strings.TrimPrefix(route, basePath)
	switch {
	case browsers.TakesTokens(method, route):
		return bodies.Limit{Bytes: 16 << 10}
	case path == "/audiences":
		return bodies.Limit{Bytes: maxBodyBytes, Values: 1_100_000}
	case path == "/events", path == "/flags/:key", path == "/flags/:key/preview", path == "/members", path == "/members.csv":
		return bodies.Limit{Bytes: maxBodyBytes, Values: 250_000}
	case path == "/calendars", strings.HasSuffix(path, "/among"):
		return bodies.Limit{Bytes: 2 << 20, Values: 10_000}
	}
	return bodies.Limit{Bytes: 256 << 10, Values: 10_000}
}
