// Package accesspages serves signing in, accounts, API keys and the audit log.
package accesspages

import (
	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
)

type pages struct{ *site.Pages }

// Routes lists the pages and their forms.
func Routes(shared *site.Pages) []site.Route {
	p := &pages{Pages: shared}
	return []site.Route{
		site.Get("/signin", site.Anyone, p.signInPage),
		site.Post("/signin", site.Anyone, p.signIn),
		site.Get(signOnPath, site.Anyone, p.beginSignOn),
		site.Get(callbackPath, site.Anyone, p.finishSignOn),
		site.Get("/setup", site.Anyone, p.setupPage),
		site.Post("/setup", site.Anyone, p.setUp),
		site.Post(site.SignOutPath, bitstore.Viewer, p.signOut),
		site.Get("/password", bitstore.Viewer, p.passwordPage),
		site.Post("/password", bitstore.Viewer, p.changePassword),
		site.Post(site.LanguagePath, bitstore.Viewer, p.setLanguage),
		site.Get("/accounts", bitstore.Admin, p.accounts),
		site.Post("/accounts", bitstore.Admin, p.addAccount),
		site.Post("/accounts/role", bitstore.Admin, p.setRole),
		site.Post("/accounts/remove", bitstore.Admin, p.removeAccount),
		site.Get("/sign-on", bitstore.Admin, p.signOnPage),
		site.Post("/sign-on", bitstore.Admin, p.saveSignOn),
		site.Get("/keys", bitstore.Admin, p.keys),
		site.Post("/keys", bitstore.Admin, p.createKey),
		site.Post("/keys/revoke", bitstore.Admin, p.revokeKey),
		site.Get("/audit", bitstore.Admin, p.audit),
	}
}
