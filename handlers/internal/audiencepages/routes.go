// Package audiencepages serves audiences and their members.
package audiencepages

import (
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
)

type pages struct{ *site.Pages }

// Routes lists the pages and their forms.
func Routes(shared *site.Pages) []site.Route {
	p := &pages{Pages: shared}
	return []site.Route{
		site.Get("/members", access.Viewer, p.members),
		site.Post("/members", access.Viewer, p.saveAudience),
		site.Get("/audiences", access.Viewer, p.audiences),
		site.Get("/audiences/new", access.Viewer, p.builder),
		site.Post("/audiences/new", access.Viewer, p.sendBuilder),
		site.Post("/audiences/upload", access.Viewer, p.uploadAudience),
		site.Post("/audiences/delete", access.Viewer, p.deleteAudience),
	}
}
