// Uses every name that the packages web and handlers offered at 4bca8bb. It is compiled, never run.

package released_test

import (
	"context"
	"net"
	"net/http"
	"net/netip"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers"
	"github.com/punchcard-app/punchcard/handlers/api"
	"github.com/punchcard-app/punchcard/internal/spool"
	"github.com/punchcard-app/punchcard/web"
)

func _() {
	dashboard := handlers.Config{Store: new(bitstore.Store), SetupToken: *new(string), DemoToken: *new(string)}
	_ = map[handlers.Config]bool{}
	_ = map[bool]int{false: 0, handlers.DemoAccount == "demo": 1}
	var _ func(*echo.Echo, handlers.Config) echo.HTTPErrorHandler = handlers.Mount
	var _ func(*echo.Echo, spool.Intake) = api.Mount
	var _ func(*http.Request) string = api.Bearer
	_ = web.Config{Config: dashboard, Spool: new(spool.Spool), TrustedProxies: []netip.Prefix{}}
	var _ func(web.Config) *echo.Echo = web.New
	var _ func(context.Context, net.Listener, http.Handler) error = web.Serve
}
