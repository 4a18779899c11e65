// Package homepages serves the overview and the search.
package homepages

import (
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
)

type pages struct{ *site.Pages }

// Routes lists the pages and their forms.
func Routes(shared *site.Pages) []site.Route {
	p := &pages{Pages: shared}
	return []site.Route{
		site.Get("/", access.Viewer, p.overview),
		site.Get("/search", access.Viewer, p.search),
	}
}
