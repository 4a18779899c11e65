// Package upkeeppages serves importing, settings and storage.
package upkeeppages

import (
	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/internal/uploads"
)

type pages struct {
	*site.Pages
	uploads uploads.Desk
}

// Routes lists the pages and their forms.
func Routes(shared *site.Pages) []site.Route {
	p := &pages{Pages: shared}
	return []site.Route{
		site.Get("/import", bitstore.Admin, p.importPage),
		site.Post("/import", bitstore.Admin, p.upload),
		site.Post("/import/read", bitstore.Admin, p.readUpload),
		site.Post("/import/commit", bitstore.Admin, p.commitUpload),
		site.Post("/import/discard", bitstore.Admin, p.discardUpload),
		site.Get("/settings", bitstore.Admin, p.settings),
		site.Post("/settings", bitstore.Admin, p.saveSettings),
		site.Get("/storage", bitstore.Admin, p.storage),
		site.Post("/storage/limit", bitstore.Admin, p.limitHistory),
		site.Post("/storage/limit/exposure", bitstore.Admin, p.limitExposure),
		site.Post("/storage/limit/audit", bitstore.Admin, p.limitAudit),
		site.Get("/storage/planner", bitstore.Admin, p.planner),
		site.Get("/storage/inspector", bitstore.Admin, p.inspector),
	}
}
