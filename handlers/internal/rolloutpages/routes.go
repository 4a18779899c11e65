// Package rolloutpages serves flags, ramps and their impact.
package rolloutpages

import (
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
)

type pages struct{ *site.Pages }

// Routes lists the pages and their forms.
func Routes(shared *site.Pages) []site.Route {
	p := &pages{Pages: shared}
	return []site.Route{
		site.Get("/flags", access.Viewer, p.flags),
		site.Post("/flags", access.Admin, p.createFlag),
		site.Get("/flags/:key", access.Viewer, p.flag),
		site.Post("/flags/:key", access.Admin, p.saveFlag),
		site.Get("/flags/:key/impact", access.Viewer, p.experiment),
		site.Post("/flags/:key/ramp", access.Admin, p.planRamp),
		site.Post("/flags/:key/ramp/steer", access.Admin, p.steerRamp),
		site.Post("/flags/:key/rollback", access.Admin, p.rollBack),
		site.Post("/flags/:key/archive", access.Admin, p.archiveFlag),
		site.Post("/flags/:key/delete", access.Admin, p.deleteFlag),
		site.Post(site.SwitchPath, access.Admin, p.switchFlag),
		site.Post("/flags/:key/percent", access.Admin, p.setPercent),
	}
}
