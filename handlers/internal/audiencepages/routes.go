// Package audiencepages serves audiences and their members.
package audiencepages

import (
	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
)

type pages struct{ *site.Pages }

// Routes lists the pages and their forms.
func Routes(shared *site.Pages) []site.Route {
	p := &pages{Pages: shared}
	return []site.Route{
		site.Get("/members", bitstore.Viewer, p.members),
		site.Post("/members", bitstore.Viewer, p.saveAudience),
		site.Get("/audiences", bitstore.Viewer, p.audiences),
		site.Get("/audiences/new", bitstore.Viewer, p.builder),
		site.Post("/audiences/new", bitstore.Viewer, p.sendBuilder),
		site.Post("/audiences/upload", bitstore.Viewer, p.uploadAudience),
		site.Post("/audiences/delete", bitstore.Viewer, p.deleteAudience),
	}
}
