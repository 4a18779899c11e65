// Package site has what all pages share: sessions, guards, rendering, and forms that are safe to send twice.
package site

import (
	"github.com/alexedwards/scs/v2"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/signon"
)

// Config says what the dashboard serves.
type Config struct {
	Store *bitstore.Store
	// SetupToken lets its holder create the first admin.
	SetupToken string
	// DemoToken, when set, marks every page as sample data and signs its holder in as [DemoAccount].
	DemoToken string
	// DemoScreen, when set, is the address of a check-in page that the demo links to.
	DemoScreen string
	// PublicURL, when set, is where staff reach the dashboard, such as https://punchcard.example.com.
	PublicURL string
	// SignOn, when set, offers single sign-on. It needs PublicURL.
	SignOn *signon.Provider
}

// DemoAccount is the name of the demo's admin.
const DemoAccount = "demo"

// Pages is what each subject's handlers embed.
type Pages struct {
	Config
	Sessions *scs.SessionManager
}

// New returns the shared part of a dashboard.
func New(config Config) *Pages { return &Pages{Config: config, Sessions: newSessions(config.Store)} }
