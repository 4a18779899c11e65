package web_test

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// access lists every route under who may use it. It is written by hand, apart from the server's own tables.
var routeAccess = map[string]string{
	"anyone": `GET /healthz, GET /readyz, GET /static/*, GET /signin, POST /signin, GET /setup, POST /setup,
		GET /signin/oidc, GET /signin/oidc/callback, GET /screen, ` + openToSDKs,
	"pass":  `GET /ofrep/v1/events`,
	"token": `GET /screen/content, POST /screen/content`,

	"role viewer": `GET /, GET /password, POST /password, GET /users, GET /users/months, POST /users/months, GET /user, GET /leaderboards,
		GET /leaderboards/list, GET /active, GET /trailing, GET /retention, GET /lifecycle, GET /stickiness, GET /members, POST /members,
		GET /audiences, GET /audiences/new, POST /audiences/new, POST /audiences/upload, POST /audiences/delete, GET /events, GET /online,
		GET /events/export, GET /flags, GET /flags/:key, GET /flags/:key/impact, GET /programs, GET /programs/report, GET /search,
		POST /language, POST /signout, GET /points, GET /user/statement, GET /programs/preview, GET /funnel, GET /drivers, GET /change,
		GET /views, POST /views, POST /views/pin, POST /views/delete, GET /properties, GET /properties/values, GET /alerts,
		GET /connect, GET /events/settings, GET /prizes, GET /prizes/one, GET /blocks, GET /points/expiry,
		GET /growth, GET /forecast, GET /programs/test, GET /win-backs, GET /win-backs/one`,
	"role operator": `POST /user/checkin, POST /user/correct, POST /user/points, POST /user/mark, GET /repair, POST /repair,
		POST /user/zone, POST /user/freezes, GET /programs/edit, POST /programs/edit, POST /programs/end, POST /programs/delete,
		POST /user/merge, POST /prizes, POST /prizes/save, POST /prizes/codes, POST /prizes/sent, POST /prizes/delete,
		POST /user/block, POST /blocks, POST /prizes/codes/remove, POST /programs/test, POST /programs/test/keep,
		POST /win-backs, POST /win-backs/stop, POST /win-backs/delete`,
	"role releaser": `POST /flags, POST /flags/:key/switch, POST /flags/:key/percent, POST /flags/:key, POST /flags/:key/rollback,
		POST /flags/:key/archive, POST /flags/:key/delete, POST /flags/:key/ramp, POST /flags/:key/ramp/steer,
		POST /flags/:key/protect, POST /flags/:key/approve, POST /flags/:key/reject, POST /pasted-flags`,
	"role admin": `POST /events/delete, POST /marks/delete, POST /user/erase, GET /import, POST /import/upload, POST /import/read,
		POST /import/commit, POST /connect, POST /events/settings, POST /events/add,
		POST /import/discard, GET /storage, POST /storage/limit, POST /storage/limit/exposure, POST /storage/limit/audit,
		GET /storage/planner, GET /storage/inspector, GET /settings, POST /settings, POST /settings/webhook, GET /accounts, POST /accounts,
		POST /accounts/role, POST /accounts/remove, GET /keys, POST /keys, POST /keys/revoke, GET /audit, GET /sign-on, POST /sign-on,
		GET /webhook, POST /webhook/subscription, POST /webhook/test, POST /webhook/rotate, POST /webhook/retry,
		POST /properties, POST /properties/delete,
		POST /events/group, POST /alerts/settings, POST /alerts/channels, POST /alerts/channels/test,
		POST /alerts/channels/remove, POST /points/expiry`,

	"scope read": `GET /metrics, GET ~/openapi.json, GET ~/users/:id, GET ~/users/:id/calendar, GET ~/users/:id/history, POST ~/calendars,
		GET ~/users/:id/events, GET ~/programs, GET ~/programs/:key, POST ~/programs/:key/estimate, GET ~/programs/:key/report,
		GET ~/users/:id/programs/:key, GET ~/users/:id/programs/:key/calendar, GET ~/users/:id/programs/:key/history,
		GET ~/programs/:key/repairs/:date, GET ~/programs/:key/leaderboards/:board, GET ~/programs/:key/leaderboards/:board/users/:id,
		GET ~/programs/:key/leaderboards/:board/top.csv, GET ~/repairs/:date, GET ~/leaderboards/:board,
		GET ~/leaderboards/:board/users/:id, GET ~/leaderboards/:board/top.csv, GET ~/events, GET ~/events.csv, GET ~/drops,
		GET ~/events/:name/export.csv, GET ~/reports/active, GET ~/reports/active.csv, GET ~/reports/trailing, GET ~/reports/trailing.csv,
		GET ~/reports/retention, GET ~/reports/retention.csv, GET ~/reports/lifecycle, GET ~/reports/lifecycle.csv,
		GET ~/reports/stickiness, GET ~/reports/stickiness.csv, POST ~/members, POST ~/members.csv, GET ~/audiences, GET ~/audiences/:id,
		GET ~/dependents, GET ~/arrivals, GET ~/users/:id/merge,
		GET ~/marks, GET ~/users/:id/marks, GET ~/users/:id/marks/:name, GET ~/presence, GET ~/presence.csv, GET ~/users/:id/presence,
		GET ~/settings, GET ~/flags, GET ~/flags/:key, GET ~/users/:id/flags, POST ~/flags/:key/preview, GET ~/flags/:key/history,
		GET ~/flags/:key/exposure, GET ~/flags/:key/impact, GET ~/flags/:key/variants, GET ~/flags/:key/ramp, GET ~/rollouts/forecast,
		GET ~/rollouts/stale, GET ~/users/:id/points, GET ~/points, GET ~/points.csv, POST ~/leaderboards/:board/among,
		POST ~/programs/:key/leaderboards/:board/among, GET ~/reports/funnel, GET ~/reports/funnel.csv, GET ~/reports/drivers,
		GET ~/reports/drivers.csv, GET ~/reports/change, GET ~/reports/change.csv, GET ~/properties, GET ~/properties/:name,
		GET ~/properties/:name/values.csv, GET ~/views, GET ~/alerts, GET ~/prizes, GET ~/prizes/:key, GET ~/prizes/:key/winners,
		GET ~/prizes/:key/winners.csv, GET ~/users/:id/block, GET ~/points/expiry, GET ~/points/ledger.csv,
		GET ~/rollouts/file, GET ~/rollouts/requests, GET ~/flags/:key/apps, GET ~/reports/growth, GET ~/reports/growth.csv,
		GET ~/reports/forecast, GET ~/reports/forecast.csv, GET ~/programs/:key/test, GET ~/programs/:key/test.csv,
		POST ~/programs/:key/test/plan, GET ~/win-backs, GET ~/win-backs/:key, POST ~/win-backs/:key/preview`,
	"scope evaluate": `POST /ofrep/v1/evaluate/flags, POST /ofrep/v1/evaluate/flags/:key, GET /api/frontend, POST /api/frontend,
		POST /api/frontend/client/register, POST /api/frontend/client/metrics, POST /api/frontend/impressions`,
	"scope definitions": `GET /api/client/features, POST /api/client/register, POST /api/client/metrics, POST /api/client/impressions`,
	"scope checkins": `POST ~/users/:id/checkins, POST ~/users/:id/programs/:key/checkins, POST ~/users/:id/programs/:key/freezes,
		POST ~/users/:id/tokens`,
	"scope points": `POST ~/users/:id/points`,
	"scope events": `POST ~/events, PATCH ~/users/:id, PUT ~/users/:id/marks/:name, DELETE ~/users/:id/marks/:name,
		PUT ~/users/:id/presence, DELETE ~/users/:id/presence, ` + ofSDKs,
	"scope audiences": `POST ~/audiences, DELETE ~/audiences/:id, POST ~/views, PATCH ~/views/:id, DELETE ~/views/:id`,
	"scope repairs": `POST ~/users/:id/corrections, POST ~/repairs/:date, POST ~/users/:id/programs/:key/corrections,
		POST ~/programs/:key/repairs/:date, POST ~/users/:id/merge, PUT ~/users/:id/block, DELETE ~/users/:id/block,
		PUT ~/audiences/:id/block, DELETE ~/audiences/:id/block, PATCH ~/prizes/:key/winners/:win`,
	"scope flags": `PUT ~/flags/:key, PATCH ~/flags/:key, POST ~/flags/:key/rollback, PUT ~/flags/:key/ramp, POST ~/flags/:key/ramp,
		POST ~/rollouts/file, DELETE ~/rollouts/requests/:id`,
	"scope admin": `PATCH ~/settings, GET ~/webhook, PUT ~/webhook, GET ~/audit, DELETE ~/flags/:key, GET ~/exposure/limit,
		PUT ~/exposure/limit, GET ~/audit/limit, PUT ~/audit/limit, GET ~/storage, PUT ~/events/:name/limit, DELETE ~/users/:id,
		DELETE ~/events/:name, DELETE ~/marks/:name, PUT ~/programs/:key, DELETE ~/programs/:key, PATCH ~/webhook/subscription,
		GET ~/webhook/deliveries, POST ~/webhook/test, POST ~/webhook/rotate, POST ~/webhook/retry,
		PUT ~/properties/:name, DELETE ~/properties/:name,
		PATCH ~/events/:name, PUT ~/event-groups/:name, GET ~/alerts/settings, PATCH ~/alerts/settings, GET ~/alerts/channels,
		POST ~/alerts/channels, POST ~/alerts/channels/:id/test, DELETE ~/alerts/channels/:id,
		PUT ~/prizes/:key, DELETE ~/prizes/:key, POST ~/prizes/:key/codes, DELETE ~/prizes/:key/codes,
		POST ~/programs/:key/test, POST ~/programs/:key/test/keep, PUT ~/win-backs/:key, DELETE ~/win-backs/:key,
		POST ~/win-backs/:key/stop`,
}

// ofSDKs take a key that sends events, from any origin.
const ofSDKs = `POST /v1/batch, POST /v1/import, POST /v1/track, POST /v1/page, POST /v1/screen, POST /v1/identify, POST /v1/group,
	POST /v1/alias, POST /v1/b, POST /v1/t, POST /v1/p, POST /v1/s, POST /v1/i, POST /v1/g, POST /v1/a,
	POST /v1/batch/, POST /v1/import/, POST /v1/track/, POST /v1/page/, POST /v1/screen/, POST /v1/identify/, POST /v1/group/,
	POST /v1/alias/, POST /v1/b/, POST /v1/t/, POST /v1/p/, POST /v1/s/, POST /v1/i/, POST /v1/g/, POST /v1/a/,
	POST /e, POST /e/, POST /capture, POST /capture/, POST /i/v0/e, POST /i/v0/e/, POST /batch/, POST /flags/,
	POST /i/v1/analytics/events, POST /i/v1/analytics/events/, POST /2/httpapi, POST /2/httpapi/, POST /batch,
	GET /track, GET /track/, POST /track, POST /track/, GET /engage, GET /engage/, POST /engage, POST /engage/,
	GET /import/, POST /import, POST /import/,
	GET /sa, GET /sa/, POST /sa, POST /sa/, GET /sa.gif, GET /sa.gif/, POST /sa.gif, POST /sa.gif/`

// openToSDKs neither read nor store anything.
const openToSDKs = `GET /array/:key/config, POST /s, POST /s/, POST /record, POST /record/, GET /groups, GET /groups/, POST /groups,
	POST /groups/`

const readByWritersOfFlags = `GET ~/flags, GET ~/flags/:key, GET ~/flags/:key/ramp, GET ~/flags/:key/history, GET ~/rollouts/file,
	GET ~/rollouts/requests, GET ~/flags/:key/apps`

// alsoFor lists what a scope may call as well.
var alsoFor = map[string]string{
	"scope track":     `POST ~/events, ` + ofSDKs,
	"scope evaluate":  `POST /flags/`,
	"scope flags":     readByWritersOfFlags,
	"scope admin":     `GET ~/settings, ` + readByWritersOfFlags,
	"scope audiences": `GET ~/views`,
}

// forTokens lists what a user token may call as well, for its own user.
const forTokens = `GET /screen/content, POST /screen/content, GET ~/users/:id, GET ~/users/:id/programs/:key, GET ~/users/:id/points,
	GET ~/users/:id/calendar, GET ~/users/:id/programs/:key/calendar, GET ~/users/:id/history, GET ~/users/:id/programs/:key/history,
	POST ~/users/:id/checkins, POST ~/users/:id/programs/:key/checkins, POST ~/users/:id/programs/:key/freezes, GET ~/leaderboards/:board,
	GET ~/programs/:key/leaderboards/:board, GET ~/leaderboards/:board/users/:id, GET ~/programs/:key/leaderboards/:board/users/:id`

func routesIn(list string) (routes []string) {
	for route := range strings.SplitSeq(list, ",") {
		routes = append(routes, strings.Replace(strings.TrimSpace(route), "~", "/api/v1", 1))
	}
	return routes
}

// whoMayCall returns the key of [routeAccess] that lists a route.
func whoMayCall(route string) string {
	for who, routes := range routeAccess {
		if slices.Contains(routesIn(routes), route) {
			return who
		}
	}
	return ""
}

var noRedirects = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

var pathParameter = regexp.MustCompile(`:\w+|\*`)

func TestEveryRouteRefusesWhomItShould(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	s := newSite(t)
	needs := map[string]string{}
	for who, routes := range routeAccess {
		for _, route := range routesIn(routes) {
			needs[route] = who
		}
	}
	roles := []string{"role viewer", "role releaser", "role operator", "role admin"}
	callers := map[string][]string{"anyone": nil, "a wrong key": {"Authorization", "Bearer wrong"}}
	for _, role := range roles {
		v := s.staff(access.Role(strings.TrimPrefix(role, "role ")))
		callers[role] = []string{"Cookie", v.client.Jar.Cookies(must(url.Parse(s.url)))[0].String()}
	}
	for _, scope := range access.Scopes() {
		callers["scope "+string(scope)] = []string{"Authorization", "Bearer " + s.newKey(scope)}
	}

	routes := s.echo.Routes()
	same(t, "the number of routes", len(routes), len(needs))
	slices.SortFunc(routes, func(a, b *echo.Route) int { // signing out comes last, as it ends the sessions
		return strings.Count(a.Path, "signout") - strings.Count(b.Path, "signout")
	})
	for _, route := range routes {
		need, listed := needs[route.Method+" "+route.Path]
		if !listed {
			t.Errorf("%s %s is not listed", route.Method, route.Path)
			continue
		}
		for caller, headers := range callers {
			got := send(noRedirects, route.Method, s.url+pathParameter.ReplaceAllString(route.Path, "x"), "", headers...)
			toSignIn := strings.HasPrefix(got.header.Get("Location"), "/signin") && got.header.Get("Set-Cookie") == ""
			outcome := map[int]string{
				401: "unknown", 403: "forbidden", 500: "failed", 303: map[bool]string{true: "unknown"}[toSignIn],
			}[got.status]
			want := ""
			switch kind, _, _ := strings.Cut(need, " "); {
			case need == "anyone": // these answer 401 or 403 to an empty form, but send nobody away
				want = map[bool]string{true: outcome}[route.Path == "/setup" || route.Method == http.MethodPost]
			case !strings.HasPrefix(caller, kind):
				want = "unknown"
			case need == "scope flags" && caller == "scope admin": // as in the first release
			case slices.Contains(routesIn(alsoFor[caller]), route.Method+" "+route.Path):
			case caller != need && (kind == "scope" || need != "role viewer" && caller != "role admin"):
				want = "forbidden"
			}
			if want == "unknown" && strings.HasPrefix(route.Path, "/sa") {
				want = "forbidden" // on which a phone keeps its events
			}
			if outcome != want || outcome == "failed" {
				t.Errorf("%s %s as %s: %d, which is %q and should be %q", route.Method, route.Path, caller, got.status, outcome, want)
			}
		}
	}
}

func TestEveryRouteWithAUserToken(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PATCH settings", `{"cors_origins":["https://app.example"]}`, 200, "")
	token := s.token("x")
	for _, route := range s.echo.Routes() {
		name := route.Method + " " + route.Path
		if slices.Contains(routesIn(routeAccess["anyone"]), name) {
			continue
		}
		isAllowed := slices.Contains(routesIn(forTokens), name)
		for user, want := range map[string]bool{"x": isAllowed, "y": isAllowed && !strings.Contains(route.Path, ":id")} {
			s.clock.Advance(time.Second) // stay within the rate
			got := send(noRedirects, route.Method,
				s.url+pathParameter.ReplaceAllString(strings.Replace(route.Path, ":id", user, 1), "x"), "", token...)
			isRefused := got.status == 401 || got.status == 403 || strings.HasPrefix(got.header.Get("Location"), "/signin")
			if isRefused == want || got.status >= 500 {
				t.Errorf("%s for the user %s: %d %.200s", name, user, got.status, got.body)
			}
		}
		for origin, isListed := range map[string]bool{"https://app.example": true, "https://other.example": false} {
			preflight := send(noRedirects, http.MethodOptions, s.url+pathParameter.ReplaceAllString(route.Path, "x"), "", "Origin", origin,
				"Access-Control-Request-Method", route.Method)
			same(t, name+" is open to "+origin, preflight.header.Get("Access-Control-Allow-Origin") != "",
				slices.Contains(routesIn(alsoFor["scope track"]), name) ||
					isListed && (isAllowed && strings.HasPrefix(route.Path, "/api/") || strings.HasPrefix(route.Path, "/ofrep/") ||
						strings.HasPrefix(route.Path, "/api/frontend")))
		}
	}
}

func TestEveryFormRefusesOtherSites(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	admin, forms := s.staff(access.Admin), 0
	for _, route := range s.echo.Routes() {
		if route.Method != http.MethodPost || strings.Contains(route.Path, "/v1/") || strings.HasPrefix(route.Path, "/api/") ||
			slices.Contains(routesIn(ofSDKs+","+openToSDKs), "POST "+route.Path) || route.Path == "/screen/content" { // no cookie
			continue
		}
		forms++
		for _, from := range [][]string{
			{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://other.example"},
		} {
			admin.send(route.Method, pathParameter.ReplaceAllString(route.Path, "x"), "", from...).shows("another site")
		}
	}
	if forms < 20 {
		t.Errorf("only %d forms were found", forms)
	}
}
