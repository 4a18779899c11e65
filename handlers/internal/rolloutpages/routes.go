// Package rolloutpages serves flags, ramps and their impact.
package rolloutpages

import (
	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
)

type pages struct{ *site.Pages }

// Routes lists the pages and their forms.
func Routes(shared *site.Pages) []site.Route {
	p := &pages{Pages: shared}
	return []site.Route{
		site.Get("/flags", bitstore.Viewer, p.flags),
		site.Post("/flags", bitstore.Admin, p.createFlag),
		site.Get("/flags/:key", bitstore.Viewer, p.flag),
		site.Post("/flags/:key", bitstore.Admin, p.saveFlag),
		site.Get("/flags/:key/impact", bitstore.Viewer, p.experiment),
		site.Post("/flags/:key/ramp", bitstore.Admin, p.planRamp),
		site.Post("/flags/:key/ramp/steer", bitstore.Admin, p.steerRamp),
		site.Post("/flags/:key/rollback", bitstore.Admin, p.rollBack),
		site.Post("/flags/:key/archive", bitstore.Admin, p.archiveFlag),
		site.Post("/flags/:key/delete", bitstore.Admin, p.deleteFlag),
		site.Post(site.SwitchPath, bitstore.Admin, p.switchFlag),
		site.Post("/flags/:key/percent", bitstore.Admin, p.setPercent),
	}
}
