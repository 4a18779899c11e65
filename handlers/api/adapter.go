package api

import (
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/internal/bodies"
)

// echoAdapter serves Huma's operations from Echo. Huma's own adapter would link Echo v5 into the binary too.
type echoAdapter struct {
	*echo.Echo
	require func(access.Scope) echo.MiddlewareFunc
	// withoutBody has, by operation, what answers a request that has no body, on a path so hot that Huma's share counts.
	withoutBody map[string]echo.HandlerFunc
}

var echoPath = strings.NewReplacer("{", ":", "}", "")

func (a echoAdapter) Handle(op *huma.Operation, handle func(huma.Context)) {
	direct := a.withoutBody[op.OperationID]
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
	a.Add(op.Method, route, authorized(func(c echo.Context) error {
		if direct != nil && c.Request().ContentLength == 0 {
			return direct(c)
		}
		return bodies.Serve(c, limit, serve)
	}))
}
