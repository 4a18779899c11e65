// Package activitypages serves events, properties and presence.
package activitypages

import (
	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
)

type pages struct{ *site.Pages }

// Routes lists the pages and their forms.
func Routes(shared *site.Pages) []site.Route {
	p := &pages{Pages: shared}
	return []site.Route{
		site.Get("/properties", bitstore.Viewer, p.properties),
		site.Get("/properties/values", bitstore.Viewer, p.propertyValues),
		site.Post("/properties", bitstore.Admin, p.declareProperty),
		site.Post("/properties/delete", bitstore.Admin, p.deleteProperty),
		site.Post("/events/passive", bitstore.Admin, p.setPassive),
		site.Post("/events/group", bitstore.Admin, p.saveEventGroup),
		site.Get("/events", bitstore.Viewer, p.events),
		site.Get("/events/export", bitstore.Viewer, p.export),
		site.Post("/events/delete", bitstore.Admin, p.deleteEvent),
		site.Post("/marks/delete", bitstore.Admin, p.deleteMark),
		site.Get("/online", bitstore.Viewer, p.online),
	}
}
