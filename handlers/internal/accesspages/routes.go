// Package accesspages serves signing in, accounts, API keys and the audit log.
package accesspages

import (
	"github.com/punchcard-app/punchcard/bitstore/access"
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
		site.Post(site.SignOutPath, access.Viewer, p.signOut),
		site.Get("/password", access.Viewer, p.passwordPage),
		site.Post("/password", access.Viewer, p.changePassword),
		site.Post(site.LanguagePath, access.Viewer, p.setLanguage),
		site.Get("/accounts", access.Admin, p.accounts),
		site.Post("/accounts", access.Admin, p.addAccount),
		site.Post("/accounts/role", access.Admin, p.setRole),
		site.Post("/accounts/remove", access.Admin, p.removeAccount),
		site.Get("/sign-on", access.Admin, p.signOnPage),
		site.Post("/sign-on", access.Admin, p.saveSignOn),
		site.Get("/keys", access.Admin, p.keys),
		site.Post("/keys", access.Admin, p.createKey),
		site.Post("/keys/revoke", access.Admin, p.revokeKey),
		site.Get("/audit", access.Admin, p.audit),
	}
}
