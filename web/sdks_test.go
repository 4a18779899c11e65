package web_test

import (
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"image/gif"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
)

// openShop sets a store up for the SDKs' programs, whose clock is the real one.
func (s *site) openShop() {
	s.clock.Set(time.Now().Format(time.RFC3339))
	s.expect("PATCH events/purchase", `{"split_by":"plan"}`, 200, `{"split_by":"plan"}`)
	s.expect("PUT properties/country", `{"from_apps":true}`, 201, "")
	s.expect("PUT flags/paywall", `{"enabled":true,"percent":0,"variants":[{"key":"soft","weight":1,"value":{"price":5}}],
		"rules":[{"percent":100,"conditions":[{"attribute":"beta","op":"in","values":["yes"]}]}]}`, 201, "")
}

func (s *site) members(r rule.Rule) []string {
	ids := []string{}
	check(must(s.Audiences.Select(ctx, r)).Each(ctx, func(some []string) error {
		ids = append(ids, some...)
		return nil
	}))
	slices.Sort(ids)
	return ids
}

// hasBuyers checks that each of users has visited and bought, and that nobody else is counted.
func (s *site) hasBuyers(users, exposed []string) {
	s.t.Helper()
	check(errors.Join(s.Maintenance.FinishMoves(ctx), s.Flags.Flush(ctx)))
	ever := func(event string) rule.Rule { return activity.Did(event, s.Today()-1, s.Today()) }
	for what, r := range map[string]rule.Rule{
		"known": {Op: activity.OpKnown}, "visited": ever("visit"),
		"bought": ever("purchase[plan=pro]"), "from NO": activity.Has("country", "NO"),
	} {
		same(s.t, what, s.members(r), users)
	}
	served := rule.Rule{Op: rollout.OpExposed, Name: "paywall", On: true, From: s.Today() - 1, To: s.Today()}
	same(s.t, "exposed", s.members(served), exposed)
	same(s.t, "events", must(s.Activity.Names(ctx)), []string{"active", "checkin", "purchase", "purchase[plan=pro]", "visit"})
	same(s.t, "drops", must(s.Drops.Recent(ctx)), []upkeep.Drop{})
}

func TestTheSDKsOfServers(t *testing.T) {
	t.Parallel()
	sdks := []string{"amplitude", "mixpanel", "posthog", "posthog5", "segment", "sensors"}
	for _, isDown := range []bool{false, true} {
		t.Run(fmt.Sprint("in an outage: ", isDown), func(t *testing.T) {
			t.Parallel()
			n, s := newNode(t), newSpoolingSite(t)
			s.openShop()
			key := s.newKey(access.ScopeEvents)
			if isDown {
				s.beginOutage()
			}
			for _, sdk := range sdks {
				output := n.run("--no-deprecation", "sdks.mjs", sdk, s.url, key, "visitor of "+sdk, sdk)
				same(t, "the failures of "+sdk, regexp.MustCompile(`failed:.*`).FindAllString(output, -1), nil)
			}
			same(t, "something is in the spool", s.intake.Spool.Len() > 0, isDown)
			s.endOutage()
			s.hasBuyers(sdks, []string{"posthog", "posthog5"})
		})
	}
}

// browserSDKs have what a page runs, with the lines of the Connect page in front. Each sends the purchase as a beacon.
var browserSDKs = []struct{ name, file, script string }{
	{"amplitude", "@amplitude/analytics-browser/lib/scripts/amplitude-min.umd.js", `
		await amplitude.track('visit').promise
		amplitude.setUserId('amplitude')
		await amplitude.identify(new amplitude.Identify().set('country', 'NO')).promise
		amplitude.setTransport('beacon')
		await amplitude.track('purchase', { plan: 'pro' }).promise`},
	{"mixpanel", "mixpanel-browser/dist/mixpanel.umd.js", `
		mixpanel.set_config({ batch_requests: false })
		mixpanel.stop_batch_senders()
		mixpanel.track_pageview()
		if (await new Promise((end) => mixpanel.track('visit', {}, { send_immediately: true }, end)) !== 1) throw 'refused'
		mixpanel.identify('mixpanel')
		await new Promise((end) => mixpanel.people.set({ country: 'NO' }, end))
		mixpanel.track('purchase', { plan: 'pro' }, { transport: 'sendBeacon', send_immediately: true })`},
	{"posthog", "posthog-js/dist/array.no-external.js", `
		posthog.capture('visit')
		posthog.identify('posthog', { country: 'NO' })
		posthog.setPersonPropertiesForFlags({ beta: 'yes' })
		await new Promise((end) => posthog.onFeatureFlags((flags) => flags.includes('paywall') && end()))
		if (posthog.getFeatureFlag('paywall') !== 'soft') throw 'another variant'
		posthog.capture('purchase', { plan: 'pro' }) // it waits until the page is left`},
}

// asAPerson hides that the browser is automated, as the SDKs leave out robots.
const asAPerson = `<script>
	for (const [name, value] of Object.entries({ webdriver: false, userAgent: 'Mozilla/5.0 Chrome/140', userAgentData: undefined }))
		Object.defineProperty(navigator, name, { value })
</script>`

func TestTheSDKsOfBrowsersOnAnotherOrigin(t *testing.T) {
	t.Parallel()
	n, s := newNode(t), newSite(t)
	s.openShop()
	admin := s.staff(access.Admin)
	files := http.NewServeMux()
	files.Handle("/sdk/", http.StripPrefix("/sdk/", http.FileServer(http.Dir(filepath.Join(n.dir, "node_modules")))))
	files.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, `<!doctype html><title>Shop</title>`+asAPerson)
		if file := r.URL.Query().Get("sdk"); file != "" {
			_, _ = fmt.Fprintf(w, `<script src="/sdk/%s"></script>`, html.EscapeString(file))
		}
	})
	shop := httptest.NewServer(files)
	defer shop.Close()
	for _, sdk := range browserSDKs {
		page := admin.open("/connect?sdk=" + sdk.name).press("Create a public key")
		_, lines, _ := strings.Cut(page.Find("#app-lines").Text(), "\n") // without the import
		b := newBrowser(s)
		b.do(chromedp.Navigate(shop.URL + "/?sdk=" + sdk.file))
		evaluate[bool](b, "(async () => {"+lines+";"+sdk.script+"\nreturn true })()")
		b.do(chromedp.Navigate(shop.URL + "/left"))
		eventually(t, "the purchase of "+sdk.name, func() bool {
			done := must(s.Activity.OfUser(ctx, sdk.name, 0))
			return slices.ContainsFunc(done, func(e activity.EventDays) bool { return e.Name == "purchase" })
		})
	}
	s.hasBuyers([]string{"amplitude", "mixpanel", "posthog"}, []string{"posthog"})
	admin.open("/connect").shows("Stored", "PostHog")
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s did not arrive", what)
		}
	}
}

func gzipped(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	must(w.Write([]byte(text)))
	check(w.Close())
	return packed.String()
}

func inBase64(text string) string {
	return url.QueryEscape(base64.StdEncoding.EncodeToString([]byte(text)))
}

var noBearer = []string{"Authorization", ""}

func TestEachSDKIsRefusedInItsOwnWords(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	key := s.newKey(access.ScopeTrack)
	s.expect("POST /2/httpapi", `{"api_key":"wrong","events":[]}`, 401,
		`{"code":401,"error":"Invalid API key: the SDK's key or token is not an API key of this Punchcard"}`, noBearer...)
	s.expect("GET /track?data="+inBase64(`{"event":"a","properties":{"token":"wrong"}}`), "", 401, "0", noBearer...)
	s.expect("POST /track?verbose=1", `{"event":"a","properties":{"token":"`+key+`"}}`, 200,
		`{"status":0,"error":"it has no ID of a user or a visitor"}`, noBearer...)
	s.refuses("POST /sa?token=wrong", "data_list="+inBase64("[]"), 403, "not an API key", noBearer...)
	s.refuses("POST /sa?token="+key, "gzip=9&data_list=AAAA", 403, "encrypted", noBearer...)
	s.refuses("POST /e/", "%%%", 400, "neither JSON nor base64", noBearer...)

	bomb := gzipped(`{"api_key":"` + key + `","batch":[` + strings.Repeat(" ", 9<<20) + `]}`)
	s.refuses("POST /batch/", bomb, 413, "limit", noBearer...)
	s.expect("POST /batch", bomb, 413, `{"code":413}`, noBearer...)
	s.refuses("POST /sa?token="+key, "gzip=1&data_list="+inBase64(bomb), 413, "limit", noBearer...)
	s.refuses("POST /batch/", "["+strings.Repeat("{},", 20_000)+"{}]", 413, "20000 messages", noBearer...)

	slow := must(s.APIKeys.Create(ctx, access.APIKey{Name: "slow", Scopes: []access.Scope{access.ScopeTrack}, Rate: 1}))
	for _, status := range []int{200, 503} { // on 429, the browser's SDK drops its events
		s.expect("POST /e/", `{"api_key":"`+slow+`","batch":[]}`, status, "", noBearer...)
	}
	same(t, "users", must(s.Users.Count(ctx)), 0)
	s.staff(access.Viewer).open("/connect").shows("Dropped", "The data is encrypted", "It has no ID of a user or a visitor")
}

func TestAnSDKsRequestToDeleteAUserIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.load("active", "ada 2026-01-14")
	s.expect("POST /sa", "data="+inBase64(`{"type":"profile_delete","distinct_id":"ada"}`), 200, "")
	s.expect("POST /engage?verbose=1", `{"$distinct_id":"ada","$delete":""}`, 200,
		`{"status":0,"error":"an SDK cannot delete a user; erase the user in Punchcard"}`)
	s.expect("GET drops", "", 200, `{"drops":[{"cause":"segment_message","count":2,"example":"$delete"}]}`)
	s.staff(access.Viewer).open("/connect").shows("profile_delete", "An SDK cannot delete a user")
	same(t, "users", must(s.Users.Count(ctx)), 1)
}

func TestAnIDThatPostHogMakesUpIsNoUser(t *testing.T) {
	t.Parallel()
	n, s := newNode(t), newSite(t)
	const visitor = "019bc0e1-7a80-7000-8000-000000000001" // as a browser makes them
	const app = `for (const library of ['posthog-node', 'posthog-node5']) {
		const client = new (await import(library)).PostHog(process.argv[2], { host: process.argv[1] })
		client.capture({ event: 'job' })
		client.capture({ event: 'job', timestamp: new Date('2026-01-10') })
		client.capture({ event: 'job', uuid: crypto.randomUUID() })
		client.capture({ event: '$exception' })
		for (const distinctId of ['ada', process.argv[3]])
			client.capture({ distinctId, event: 'visit', properties: { $process_person_profile: false } })
		await client.shutdown()
	}`
	n.run("--input-type=module", "-e", app, s.url, s.newKey(access.ScopeEvents), visitor)
	const browser = "019bc0e1-7a80-7000-8000-000000000002" // its first event is as old as its ID
	s.expect("POST /e/", `{"event":"visit","distinct_id":"`+browser+`","uuid":"019bc0e1-7a80-7000-8000-000000000003",
		"properties":{"$lib":"web","$process_person_profile":false,"$is_identified":false}}`, 200, "")
	same(t, "users", s.members(rule.Rule{Op: activity.OpKnown}), []string{visitor, browser, "ada"})
	s.expect("GET drops", "", 200, `{"drops":[{"cause":"segment_message","count":6,"example":"job"}]}`)
	s.staff(access.Viewer).open("/connect").shows("It has no distinctId")
}

func TestWhatSDKsSendByThemselvesTakesNoName(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	key := s.newKey(access.ScopeTrack)
	for _, event := range []string{"$autocapture", "$pageleave", "$snapshot", "$mp_click", "$pageview", "$mp_web_page_view"} {
		s.expect("POST /e/", fmt.Sprintf(`{"api_key":%q,"event":%q,"distinct_id":%[2]q}`, key, event), 200, "", noBearer...)
	}
	for _, event := range []string{"[Amplitude] Element Clicked", "session_end", "[Amplitude] Page Viewed"} {
		body := fmt.Sprintf(`{"api_key":%q,"events":[{"event_type":%q,"device_id":%[2]q}]}`, key, event)
		s.expect("POST /batch", body, 200, "", noBearer...)
	}
	for _, event := range []string{"$WebClick", "$AppEnd", "$AppStart"} {
		record := fmt.Sprintf(`{"type":"track","event":%q,"distinct_id":%[1]q,"anonymous_id":%[1]q}`, event)
		picture := s.expect("GET /sa.gif?token="+key+"&data="+inBase64(record), "", 200, "", noBearer...)
		must(gif.Decode(strings.NewReader(picture.body)))
	}
	same(t, "events", must(s.Activity.Names(ctx)), []string{"active", "checkin"})
	same(t, "active users", s.members(activity.Did("active", s.Today(), s.Today())),
		[]string{"$AppStart", "$mp_web_page_view", "$pageview", "[Amplitude] Page Viewed"})
}

func TestSDKsTimesAndIDs(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	then := s.Now().AddDate(0, 0, -2)
	s.expect("POST /track", fmt.Sprintf(`[
		{"event":"a","properties":{"distinct_id":10204510554222024,"time":%[1]d.25}},
		{"event":"a","properties":{"distinct_id":"in milliseconds","time":%[1]d000}},
		{"event":"a","properties":{"distinct_id":"from next year","time":1900000000}}]`, then.Unix()), 200, "1")
	s.expect("POST /batch/", `{"sent_at":"2020-01-03T09:00:00Z","batch":[
		{"event":"a","distinct_id":"slow clock","timestamp":"2020-01-01T09:00:00Z"}]}`, 200, `{"results":{}}`,
		"Authorization", "Bearer "+s.newKey(access.ScopeTrack))
	s.expect("POST /2/httpapi", `{"events":[{"event_type":"a","user_id":"undefined","device_id":"d1"},
		{"event_type":"a","user_id":"undefined","device_id":"d2"}]}`, 200, `{"code":200}`)
	same(t, "then", s.members(activity.Did("a", s.Today()-2, s.Today()-2)), []string{"10204510554222024", "in milliseconds", "slow clock"})
	same(t, "today", s.members(activity.Did("a", s.Today(), s.Today())), []string{"d1", "d2", "from next year"})
}

func TestPostHogsUseOfAFlagIsExposure(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT flags/f", `{"enabled":true,"percent":0,
		"rules":[{"percent":50,"conditions":[{"attribute":"beta","op":"in","values":["yes"]}]}]}`, 201, "")
	want := map[bool][]string{}
	for n := range 30 {
		user := fmt.Sprintf("%02d", n)
		flag := gjson.Get(s.call("POST /flags/?v=2", `{"distinct_id":"`+user+`","person_properties":{"beta":"yes"}}`).body, "flags.f")
		isOn := flag.Get("enabled").Bool()
		switch n % 3 {
		case 0: // asked ahead, and never used
			continue
		case 1:
			want[isOn] = append(want[isOn], user)
		default:
			isOn = !isOn // forged
		}
		s.expect("POST /e/", fmt.Sprintf(`{"event":"$feature_flag_called","distinct_id":%q,"properties":{"$feature_flag":"f",
			"$feature_flag_response":%t,"$feature_flag_reason":%q}}`, user, isOn, flag.Get("reason.description")), 200, "")
	}
	check(s.Flags.Flush(ctx))
	for _, isOn := range []bool{true, false} {
		arm := rule.Rule{Op: rollout.OpExposed, Name: "f", Phase: 1, Targeting: 1, On: isOn, From: s.Today(), To: s.Today()}
		same(t, "an arm", s.members(arm), want[isOn])
	}
	served := must(s.Flags.Exposure(ctx, "f"))[0]
	same(t, "served", served.On+served.Off, 20)
}

func TestUsesOfAFlagKeepToTheLimitOfNewIDs(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT flags/f", `{"enabled":true,"percent":100}`, 201, "")
	key := must(s.APIKeys.Create(ctx, access.APIKey{Name: "app", Scopes: []access.Scope{access.ScopeTrack}, DailyNewIDs: 5}))
	for n := range 20 {
		s.expect("POST /e/", fmt.Sprintf(`{"api_key":%q,"event":"$feature_flag_called","distinct_id":%d,
			"properties":{"$feature_flag":"f","$feature_flag_response":true}}`, key, n), 200, "", noBearer...)
	}
	check(s.Flags.Flush(ctx))
	same(t, "served", must(s.Flags.Exposure(ctx, "f"))[0].On, 5)
}

func TestPostHogsAliasInEitherOrder(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const first, second = "0190b6c2-7f3a-7000-8000-000000000001", "0190b6c2-7f3a-7000-8000-000000000002"
	for _, ids := range [][2]string{{"ada", first}, {second, "ada"}} {
		s.expect("POST /e/", fmt.Sprintf(`{"event":"$create_alias","distinct_id":%q,"properties":{"alias":%q}}`, ids[0], ids[1]), 200, "")
	}
	same(t, "other IDs", must(s.Users.OtherIDs(ctx, "ada")), []upkeep.OtherID{{ID: first}, {ID: second}})
	s.expect("POST /v1/track", `{"event":"a","userId":"bob","anonymousId":"`+first+`"}`, 200, `{"accepted":1}`)
	s.staff(access.Viewer).open("/connect").shows("linked to another user")
}

func TestTheConnectPageWaitsForEvents(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	b := signedInBrowser(s)
	b.open("/connect")
	evaluate[bool](b, `new Promise((end) => addEventListener("htmx:afterRequest", () => setTimeout(end, 100, true)))`)
	s.expect("POST events", `{"events":[{"user":"ada","event":"first event"}]}`, 200, "")
	b.sees("first event")
}

func TestAPickerTakesADisplayName(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for n := range 50 {
		s.load(fmt.Sprint("step ", n), "ada 2026-01-14")
	}
	s.expect("PATCH events/step%207", `{"display_name":"Came by"}`, 200, "")
	b := signedInBrowser(s)
	b.open("/active")
	b.fill("input[list]", " came by")
	b.leave(chromedp.KeyEvent(kb.Enter))
	same(t, "the event", evaluate[string](b, `new URLSearchParams(location.search).get("event")`), "step 7")
}

func signedInBrowser(s *site) *browser {
	b := newBrowser(s)
	must(s.Accounts.Create(ctx, access.NewAccount{Name: "mei", Password: password, Role: access.Admin}))
	b.open("/")
	b.signIn()
	return b
}
