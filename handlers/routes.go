// Package handlers serves the dashboard: one file a page, each of which parses, calls bitstore and renders.
// It serves the punchcard program, and is not a library.
package handlers

import (
	"net/http"

	"github.com/alexedwards/scs/v2"
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/signon"
	"github.com/punchcard-app/punchcard/internal/uploads"
	"github.com/punchcard-app/punchcard/views"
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

type pages struct {
	Config
	sessions *scs.SessionManager
	uploads  uploads.Desk
}

type route struct {
	method, path string
	role         bitstore.Role // the least that may use it
	handle       echo.HandlerFunc
}

const (
	get, post = http.MethodGet, http.MethodPost

	anyone   bitstore.Role = ""
	viewer                 = bitstore.Viewer
	operator               = bitstore.Operator
	admin                  = bitstore.Admin
)

// The routes that the code for all forms treats apart.
const (
	signOutPath  = "/signout"
	switchPath   = "/flags/:key/switch"
	languagePath = "/language"
)

func (p *pages) routes() []route {
	return []route{
		{get, "/signin", anyone, p.signInPage},
		{post, "/signin", anyone, p.signIn},
		{get, signOnPath, anyone, p.beginSignOn},
		{get, callbackPath, anyone, p.finishSignOn},
		{get, "/setup", anyone, p.setupPage},
		{post, "/setup", anyone, p.setUp},
		{post, signOutPath, viewer, p.signOut},
		{get, "/password", viewer, p.passwordPage},
		{post, "/password", viewer, p.changePassword},
		{post, languagePath, viewer, p.setLanguage},

		{get, "/", viewer, p.overview},
		{get, "/search", viewer, p.search},
		{get, "/users", viewer, p.users},
		{get, "/users/months", viewer, p.months},
		{post, "/users/months", viewer, p.months},
		{get, "/user", viewer, p.user},
		{post, "/user/checkin", operator, p.checkIn},
		{post, "/user/correct", operator, p.correctDay},
		{post, "/user/points", operator, p.adjustPoints},
		{post, "/user/mark", operator, p.changeMark},
		{post, "/user/erase", admin, p.eraseUser},
		{post, "/user/zone", operator, p.setZone},
		{post, "/user/freezes", operator, p.giveFreezes},
		{get, "/user/statement", viewer, p.statement},
		{get, "/funnel", viewer, p.funnel},
		{get, "/drivers", viewer, p.drivers},
		{get, "/change", viewer, p.change},
		{get, "/views", viewer, p.savedViews},
		{post, "/views", viewer, p.saveView},
		{post, "/views/pin", viewer, p.pinView},
		{post, "/views/delete", viewer, p.deleteView},
		{get, "/properties", viewer, p.properties},
		{get, "/properties/values", viewer, p.propertyValues},
		{post, "/properties", admin, p.declareProperty},
		{post, "/properties/delete", admin, p.deleteProperty},
		{post, "/events/passive", admin, p.setPassive},
		{post, "/events/group", admin, p.saveEventGroup},
		{get, "/alerts", viewer, p.alerts},
		{post, "/alerts/settings", admin, p.saveAlertSettings},
		{post, "/alerts/channels", admin, p.addChannel},
		{post, "/alerts/channels/test", admin, p.testChannel},
		{post, "/alerts/channels/remove", admin, p.removeChannel},
		{get, "/points", viewer, p.points},
		{get, "/programs/preview", viewer, p.previewScreen},
		{get, "/programs", viewer, p.programs},
		{get, "/programs/report", viewer, p.programReport},
		{get, "/programs/edit", operator, p.programForm},
		{post, "/programs/edit", operator, p.sendProgramForm},
		{post, "/programs/end", operator, p.endProgram},
		{post, "/programs/delete", operator, p.deleteProgram},
		{get, "/leaderboards", viewer, p.leaderboards},
		{get, "/leaderboards/list", viewer, p.checkinList},
		{get, "/repair", operator, p.repairPage},
		{post, "/repair", operator, p.repair},

		{get, "/active", viewer, p.active},
		{get, "/trailing", viewer, p.trailing},
		{get, "/retention", viewer, p.retention},
		{get, "/lifecycle", viewer, p.lifecycle},
		{get, "/stickiness", viewer, p.stickiness},
		{get, "/members", viewer, p.members},
		{post, "/members", viewer, p.saveAudience},
		{get, "/audiences", viewer, p.audiences},
		{get, "/audiences/new", viewer, p.builder},
		{post, "/audiences/new", viewer, p.sendBuilder},
		{post, "/audiences/upload", viewer, p.uploadAudience},
		{post, "/audiences/delete", viewer, p.deleteAudience},
		{get, "/events", viewer, p.events},
		{get, "/events/export", viewer, p.export},
		{post, "/events/delete", admin, p.deleteEvent},
		{post, "/marks/delete", admin, p.deleteMark},
		{get, "/online", viewer, p.online},

		{get, "/flags", viewer, p.flags},
		{post, "/flags", admin, p.createFlag},
		{get, "/flags/:key", viewer, p.flag},
		{post, "/flags/:key", admin, p.saveFlag},
		{get, "/flags/:key/impact", viewer, p.experiment},
		{post, "/flags/:key/ramp", admin, p.planRamp},
		{post, "/flags/:key/ramp/steer", admin, p.steerRamp},
		{post, "/flags/:key/rollback", admin, p.rollBack},
		{post, "/flags/:key/archive", admin, p.archiveFlag},
		{post, "/flags/:key/delete", admin, p.deleteFlag},
		{post, switchPath, admin, p.switchFlag},
		{post, "/flags/:key/percent", admin, p.setPercent},

		{get, "/import", admin, p.importPage},
		{post, "/import", admin, p.upload},
		{post, "/import/read", admin, p.readUpload},
		{post, "/import/commit", admin, p.commitUpload},
		{post, "/import/discard", admin, p.discardUpload},
		{get, "/settings", admin, p.settings},
		{post, "/settings", admin, p.saveSettings},
		{post, "/settings/webhook", admin, p.saveWebhook},
		{get, "/webhook", admin, p.webhook},
		{post, "/webhook/subscription", admin, p.subscribe},
		{post, "/webhook/test", admin, p.testWebhook},
		{post, "/webhook/retry", admin, p.retryWebhook},
		{get, "/accounts", admin, p.accounts},
		{post, "/accounts", admin, p.addAccount},
		{post, "/accounts/role", admin, p.setRole},
		{post, "/accounts/remove", admin, p.removeAccount},
		{get, "/sign-on", admin, p.signOnPage},
		{post, "/sign-on", admin, p.saveSignOn},
		{get, "/keys", admin, p.keys},
		{post, "/keys", admin, p.createKey},
		{post, "/keys/revoke", admin, p.revokeKey},
		{get, "/storage", admin, p.storage},
		{post, "/storage/limit", admin, p.limitHistory},
		{post, "/storage/limit/exposure", admin, p.limitExposure},
		{post, "/storage/limit/audit", admin, p.limitAudit},
		{get, "/storage/planner", admin, p.planner},
		{get, "/storage/inspector", admin, p.inspector},
		{get, "/audit", admin, p.audit},
	}
}

// Mount adds the dashboard's routes to e, and returns what shows a failure as a page.
func Mount(e *echo.Echo, config Config) echo.HTTPErrorHandler {
	p := &pages{Config: config, sessions: newSessions(config.Store)}
	for _, r := range p.routes() {
		if r.method == get {
			e.GET(r.path, r.handle, p.require(r.role), p.reopen, p.restoreUnsent, parseForm)
		} else {
			e.POST(r.path, r.handle, sameOrigin, p.require(r.role), parseForm, p.once)
		}
	}
	// The check-in page is for the app's users, who have a token and no session.
	e.GET(views.ScreenPath, p.screen)
	e.Match([]string{get, post}, views.ScreenPath+"/content", p.screenContent)
	return p.failure
}
