// Package rolloutpages serves flags, ramps and their impact.
package rolloutpages

import (
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
)

type pages struct{ *site.Pages }

// Routes lists the pages and their forms.
func Routes(shared *site.Pages) []site.Route {
	p := &pages{Pages: shared}
	return []site.Route{
		site.Get("/flags", access.Viewer, p.flags),
		change("/flags", p.createFlag),
		site.Get("/flags/:key", access.Viewer, p.flag),
		change("/flags/:key", p.saveFlag),
		site.Get("/flags/:key/impact", access.Viewer, p.experiment),
		change("/flags/:key/ramp", p.planRamp),
		change("/flags/:key/ramp/steer", p.steerRamp),
		change("/flags/:key/rollback", p.rollBack),
		change("/flags/:key/archive", p.archiveFlag),
		change("/flags/:key/delete", p.deleteFlag),
		change(site.SwitchPath, p.switchFlag),
		change("/flags/:key/percent", p.setPercent),
		change("/flags/:key/protect", p.protectFlag),
		change("/flags/:key/approve", p.approve),
		change("/flags/:key/reject", p.reject),
		change("/pasted-flags", p.pasteFlags),
	}
}

// change is the route of a form that changes flags, perhaps with a reason.
// Each such form warns before it switches a flag off in apps.
func change(path string, handle echo.HandlerFunc) site.Route {
	return site.Post(path, access.Releaser, func(c echo.Context) error {
		ctx := rollout.WithReason(site.Ctx(c), c.FormValue("reason"))
		c.SetRequest(c.Request().WithContext(rollout.WithObstaclesAccepted(ctx)))
		return handle(c)
	})
}
