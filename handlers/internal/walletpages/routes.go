// Package walletpages serves points and the webhook.
package walletpages

import (
	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
)

type pages struct{ *site.Pages }

// Routes lists the pages and their forms.
func Routes(shared *site.Pages) []site.Route {
	p := &pages{Pages: shared}
	return []site.Route{
		site.Get("/user/statement", bitstore.Viewer, p.statement),
		site.Get("/points", bitstore.Viewer, p.points),
		site.Post("/settings/webhook", bitstore.Admin, p.saveWebhook),
		site.Get("/webhook", bitstore.Admin, p.webhook),
		site.Post("/webhook/subscription", bitstore.Admin, p.subscribe),
		site.Post("/webhook/test", bitstore.Admin, p.testWebhook),
		site.Post("/webhook/retry", bitstore.Admin, p.retryWebhook),
	}
}
