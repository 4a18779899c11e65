// Package activitypages serves events, properties and presence.
package activitypages

import (
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
)

type pages struct{ *site.Pages }

// Routes lists the pages and their forms.
func Routes(shared *site.Pages) []site.Route {
	p := &pages{Pages: shared}
	return []site.Route{
		site.Get("/properties", access.Viewer, p.properties),
		site.Get("/properties/values", access.Viewer, p.propertyValues),
		site.Post("/properties", access.Admin, p.declareProperty),
		site.Post("/properties/delete", access.Admin, p.deleteProperty),
		site.Post("/events/passive", access.Admin, p.setPassive),
		site.Post("/events/group", access.Admin, p.saveEventGroup),
		site.Get("/events", access.Viewer, p.events),
		site.Get("/events/export", access.Viewer, p.export),
		site.Post("/events/delete", access.Admin, p.deleteEvent),
		site.Post("/marks/delete", access.Admin, p.deleteMark),
		site.Get("/online", access.Viewer, p.online),
	}
}
