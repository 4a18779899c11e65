// Package alertpages serves alerts and their channels.
package alertpages

import (
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
)

type pages struct{ *site.Pages }

// Routes lists the pages and their forms.
func Routes(shared *site.Pages) []site.Route {
	p := &pages{Pages: shared}
	return []site.Route{
		site.Get("/alerts", access.Viewer, p.alerts),
		site.Post("/alerts/settings", access.Admin, p.saveAlertSettings),
		site.Post("/alerts/channels", access.Admin, p.addChannel),
		site.Post("/alerts/channels/test", access.Admin, p.testChannel),
		site.Post("/alerts/channels/remove", access.Admin, p.removeChannel),
	}
}
