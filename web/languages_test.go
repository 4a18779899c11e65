package web_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/tidwall/gjson"
	"golang.org/x/net/html"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/handlers/sdk"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func (p *page) language() string { return p.Find("html").AttrOr("lang", "") }

func TestTheAccountsLanguageComesBeforeTheBrowsers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.load("buy", "ada 2026-01-14")
	viewer := s.staff(access.Viewer)
	asking := func(v *visitor, wish string) *page {
		return v.send(http.MethodGet, "/events", "", "Accept-Language", wish)
	}
	for wish, want := range map[string]string{
		"": "en", "zh-CN,zh;q=0.9,en;q=0.8": "zh-CN", "zh": "zh-CN", "en-GB,zh;q=0.5": "en", "fr,zh-Hans;q=0.5": "zh-CN", "fr": "en",
		";;;": "en",
	} {
		same(t, "for "+wish, []string{asking(viewer, wish).language(), asking(s.stranger(), wish).language()}, []string{want, want})
	}
	switched := viewer.open("/active?range=7").press("中文").shows("活跃用户", "2026年1月9日")
	same(t, "the page after switching", switched.path, "/active?range=7")
	same(t, "by the account", asking(viewer, "en").language(), "zh-CN")
	same(t, "CSV", strings.Split(viewer.open("/active?format=csv").body, "\n")[0], "\uFEFFstart,users,previous_start,previous_users")
	s.expect("GET reports/active?event=none", "", 422, `{"detail":"no event is named \"none\""}`, "Accept-Language", "zh-CN")

	viewer.open("/password").press("保存语言", "language", "")
	same(t, "by the browser again", asking(viewer, "en").language(), "en")
	viewer.open("/password").press("Save the language", "language", "fr").shows(`does not have the language "fr"`)
}

// untranslated has the names that Chinese teams write in Latin letters too, and what has to be typed as it is.
var untranslated = []string{
	"Punchcard", "English", "Redis", "Valkey", "API", "SDK", "ID", "UTC", "DAU", "WAU", "MAU", "URL", "KiB", "MiB", "SHA",
	"CSV", "TSV", "xlsx", "JSON Lines", "Parquet", "gzip", "Webhook", "Standard Webhooks", "2xx", "OpenFeature", "OFREP", "OpenID Connect",
	"--shards", "--backup-dir", "maxmemory", "appendonly yes", "appendfsync always",
	"Authorization: Bearer KEY", "/api/v1/openapi.json", "read", "evaluate",
	"checkins", "track", "other", "HTTP", "JSON", "PostHog", "Mixpanel", "Amplitude", "Sensors Data", "Segment", "Unleash", "definitions",
	"Slack", "platform", "os.name", "WebView", "iframe", "http://127.0.0.1:1", "reward.granted", "claim", "Issuer",
	"groups", "realm_access.roles", "new-homepage", "viewer、operator 或 admin",
}

var (
	latinWord = regexp.MustCompile(`[A-Za-z]{2,}`)
	// of an audit action, an API key, a zone or a Redis key
	identifier = regexp.MustCompile(`^[a-z_]+\.[a-z]+$|pc_\w+|[A-Z]\w+/[A-Z]\w+|\S*:\{\w+\}:\S*`)
)

// english returns the words in Latin letters that a page shows or reads out, apart from code and the given names.
func (p *page) english(names []string) (found []string) {
	var texts []string
	for _, script := range p.Find(`script[type="application/json"]`).EachIter() {
		texts = append(texts, chartTexts(gjson.Get(script.Text(), "option"))...)
	}
	p.Find("script, code, pre, samp, textarea").Remove()
	for node := range p.Nodes[0].Descendants() {
		if node.Type == html.TextNode {
			texts = append(texts, node.Data)
		}
		for _, name := range []string{"title", "aria-label", "placeholder", "alt", "data-label"} {
			texts = append(texts, goquery.NewDocumentFromNode(node).AttrOr(name, ""))
		}
	}
	names = slices.Concat(names, untranslated)
	slices.SortFunc(names, func(a, b string) int { return len(b) - len(a) })
	for _, text := range texts {
		text = identifier.ReplaceAllString(text, " ")
		for _, name := range names {
			if strings.Contains(text, name) {
				text = regexp.MustCompile(`(^|[^A-Za-z])`+regexp.QuoteMeta(name)+`([^A-Za-z]|$)`).ReplaceAllString(text, " ")
			}
		}
		if latinWord.MatchString(text) {
			found = append(found, strings.TrimSpace(text))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

// chartTexts returns the names of series and axes, and the labels along them.
func chartTexts(options gjson.Result) (texts []string) {
	options.ForEach(func(key, value gjson.Result) bool {
		switch {
		case key.Str == "color":
		case value.IsObject() || value.IsArray():
			texts = append(texts, chartTexts(value)...)
		case options.IsArray() || key.Str == "name":
			texts = append(texts, value.Str)
		}
		return true
	})
	return texts
}

// namesIn returns what users and staff have named in a store.
func namesIn(s *site) (names []string) {
	names = slices.Concat(must(s.Activity.Names(ctx)), must(s.Marks.Names(ctx)))
	names = slices.DeleteFunc(names, func(name string) bool { return name == "active" || name == "checkin" })
	for _, flag := range must(s.Flags.List(ctx)) {
		names = append(names, flag.Key, flag.Description)
		for _, v := range flag.Variants {
			names = append(names, v.Key)
		}
		for _, target := range flag.Targeting {
			names = append(names, target.Conditions[0].Attribute)
		}
	}
	for _, program := range must(s.Programs.List(ctx))[1:] {
		names = append(names, program.Key, program.Name, program.EventName)
		for _, m := range program.Milestones {
			names = append(names, m.Prize, m.PrizeName)
		}
	}
	for _, prize := range must(s.Prizes.List(ctx)) {
		names = append(names, prize.Key, prize.Name)
	}
	for _, property := range must(s.Properties.List(ctx)) {
		names = append(names, property.Name, property.Context)
		for _, v := range must(s.Properties.Coverage(ctx, property.Name)).Values {
			names = append(names, v.Value)
		}
	}
	for _, view := range must(s.Reports.Views(ctx)) {
		names = append(names, view.Name)
	}
	for _, audience := range must(s.Audiences.List(ctx)) {
		names = append(names, audience.Name)
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func TestNoChinesePageHasEnglish(t *testing.T) {
	t.Parallel()
	s := newSampleSite(t)
	pages := everyPage(s)
	admin := s.staff(access.Admin)
	names := append(namesIn(s), "admin", "ada", "test", "Sticker pack", "plan", "basic", "family", "pro", "Many accounts on one phone",
		"points.expiring", "Demo", "No failed payments at 10%", "We miss you", "we-miss-you", "come-back", "rich", "double", "none")
	if len(admin.open("/retention").english(names)) < 20 {
		t.Error("the English page passes for Chinese")
	}
	admin.open("/").press("中文")
	for _, p := range pages {
		page := admin.open(p.path)
		same(t, p.name, []any{page.status, page.language()}, []any{200, "zh-CN"})
		page.Find(`a[href^="/user?id="], h1.text, #other-ids .text`).Remove()
		same(t, p.name, page.english(names), nil)
	}
}

// Each form is sent without its fields, which draws a refusal or a question.
func TestNoChineseRefusalHasEnglish(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	s := newSite(t)
	s.load("checkin", "张三 2026-01-12 2026-01-14")
	s.expect("PUT flags/x", `{"enabled":true,"percent":5}`, 201, "")
	must(s.Accounts.Create(ctx, access.NewAccount{Name: "梅", Password: password, Role: access.Admin}))
	admin := s.stranger()
	admin.open("/signin").press("Sign in", "name", "梅", "password", password).press("中文")
	paths := []string{"GET /missing", "GET /active?from=x", "GET /retention?periods=x", "GET /user?id=", "GET /flags/y"}
	// The last four name a library's error if they are sent in a way that no page sends them.
	leftOut := []string{"/signout", "/language", "/members", "/audiences/upload", "/import/upload", "/prizes/codes"}
	for _, route := range s.echo.Routes() {
		isForPrograms := strings.Contains(route.Path, "/v1/") || strings.HasPrefix(route.Path, "/api/") ||
			sdk.Serves(route.Method, route.Path)
		if route.Method == http.MethodPost && !isForPrograms && !slices.Contains(leftOut, route.Path) {
			paths = append(paths, "POST "+pathParameter.ReplaceAllString(route.Path, "x"))
		}
	}
	names := []string{"points.expiring", "come-back", "none"}
	for _, route := range append(paths, "GET /audit") {
		method, path, _ := strings.Cut(route, " ")
		for _, form := range []string{
			"", "id=张三&date=2026-01-14&kind=revoke&reason=一&points=1&keep_days=40&name=一&account=梅&new_role=viewer",
		} {
			same(t, route, admin.send(method, path, form, "Accept-Language", "zh-CN").english(names), nil)
		}
	}
}
