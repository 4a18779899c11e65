// Package reportpages serves the reports and their saved views.
package reportpages

import (
	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
)

type pages struct{ *site.Pages }

// Routes lists the pages and their forms.
func Routes(shared *site.Pages) []site.Route {
	p := &pages{Pages: shared}
	return []site.Route{
		site.Get("/funnel", bitstore.Viewer, p.funnel),
		site.Get("/drivers", bitstore.Viewer, p.drivers),
		site.Get("/change", bitstore.Viewer, p.change),
		site.Get("/views", bitstore.Viewer, p.savedViews),
		site.Post("/views", bitstore.Viewer, p.saveView),
		site.Post("/views/pin", bitstore.Viewer, p.pinView),
		site.Post("/views/delete", bitstore.Viewer, p.deleteView),
		site.Get("/active", bitstore.Viewer, p.active),
		site.Get("/trailing", bitstore.Viewer, p.trailing),
		site.Get("/retention", bitstore.Viewer, p.retention),
		site.Get("/lifecycle", bitstore.Viewer, p.lifecycle),
		site.Get("/stickiness", bitstore.Viewer, p.stickiness),
	}
}
