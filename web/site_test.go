package web_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/google/go-cmp/cmp"
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers"
	"github.com/punchcard-app/punchcard/internal/redistest"
	"github.com/punchcard-app/punchcard/web"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	redistest.Main(m)
}

var ctx = context.Background()

const (
	adminToken = "the-admin-token-of-the-tests"
	setupToken = "the-set-up-token"
	password   = "correct horse"
)

// site is a server on a new store, whose clock stands at 15 January 2026 until the test moves it.
type site struct {
	*bitstore.Store
	t       *testing.T
	url     string
	echo    *echo.Echo
	clock   *redistest.Clock
	options bitstore.Options
}

func newSite(t *testing.T) *site { return newSiteOn(t, redistest.Options()) }

func newSiteOn(t *testing.T, o bitstore.Options) *site {
	s := &site{t: t, clock: redistest.NewClock("2026-01-15T09:00:00Z"), options: o}
	s.options.Now, s.options.AdminToken = s.clock.Now, adminToken
	return s.another()
}

// another starts one more server on the same store.
func (s *site) another() *site {
	next := *s
	next.Store = redistest.Open(s.t, s.options)
	next.serve(web.Config{Config: handlers.Config{Store: next.Store, SetupToken: setupToken}})
	return &next
}

func (s *site) serve(config web.Config) {
	s.echo = web.New(config)
	server := httptest.NewServer(s.echo)
	s.t.Cleanup(server.Close)
	s.url = server.URL
}

// load imports rows such as "ada 2026-01-05".
func (s *site) load(event string, rows ...string) {
	im := s.NewImport()
	for _, row := range rows {
		user, dates, _ := strings.Cut(row, " ")
		for date := range strings.FieldsSeq(dates) {
			check(im.Add(user, event, must(bitstore.ParseDay(date))))
		}
	}
	must(im.Commit(ctx, nil))
}

type answer struct {
	status int
	header http.Header
	body   string
	path   string // where it came from, after redirects
}

func send(client *http.Client, method, address, body string, headers ...string) answer {
	request := must(http.NewRequestWithContext(ctx, method, address, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := client.Do(request)
	check(err)
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body))), response.Request.URL.RequestURI()}
}

// call sends "METHOD /path" with the admin token. A path without a leading slash is under /api/v1/.
func (s *site) call(route, body string, headers ...string) answer {
	method, path, _ := strings.Cut(route, " ")
	if !strings.HasPrefix(path, "/") {
		path = "/api/v1/" + path
	}
	return send(http.DefaultClient, method, s.url+path, body, append([]string{"Authorization", "Bearer " + adminToken}, headers...)...)
}

func (s *site) newKey(scopes ...bitstore.Scope) string {
	return must(s.APIKeys.Create(ctx, bitstore.APIKey{Name: "test", Scopes: scopes}))
}

// expect checks a call's status, and that its JSON holds at least what want does.
func (s *site) expect(route, body string, status int, want string, headers ...string) answer {
	s.t.Helper()
	got := s.call(route, body, headers...)
	if got.status != status || (want != "" && !holds(parse(got.body), parse(want))) {
		s.t.Errorf("%s %.200s\n got %d %.900s\nwant %d %s", route, body, got.status, got.body, status, want)
	}
	return got
}

// refuses checks that a call gets a problem document whose detail names the cause.
func (s *site) refuses(route, body string, status int, mentions string, headers ...string) {
	s.t.Helper()
	got := s.expect(route, body, status, "", headers...)
	var problem struct{ Detail string }
	if json.Unmarshal([]byte(got.body), &problem) != nil || !strings.Contains(problem.Detail, mentions) ||
		got.header.Get("Content-Type") != "application/problem+json" {
		s.t.Errorf("%s: %s %.300s is not a problem that mentions %q", route, got.header.Get("Content-Type"), got.body, mentions)
	}
}

func parse(text string) (value any) {
	if json.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	return value
}

// holds reports whether got equals want, but for further fields in its objects.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for key, value := range want {
			field, present := object[key]
			ok = ok && present && holds(field, value)
		}
		return ok
	case []any:
		list, ok := got.([]any)
		ok = ok && len(list) == len(want)
		for i := 0; ok && i < len(want); i++ {
			ok = holds(list[i], want[i])
		}
		return ok
	}
	return got == want
}

// visitor uses the dashboard as a browser without JavaScript would.
type visitor struct {
	site   *site
	client *http.Client
}

func (s *site) stranger() *visitor { return &visitor{s, &http.Client{Jar: must(cookiejar.New(nil))}} }

// staff signs in a new account that is named after its role.
func (s *site) staff(role bitstore.Role) *visitor {
	must(s.Accounts.Create(ctx, bitstore.NewAccount{Name: string(role), Password: password, Role: role}))
	v := s.stranger()
	v.open("/signin").press("Sign in", "name", string(role), "password", password).shows("Overview")
	return v
}

type page struct {
	answer
	*goquery.Document
	visitor *visitor
}

func (v *visitor) send(method, path, body string, headers ...string) *page {
	got := send(v.client, method, v.site.url+path, body, append([]string{"Content-Type", "application/x-www-form-urlencoded"}, headers...)...)
	return &page{got, must(goquery.NewDocumentFromReader(strings.NewReader(got.body))), v}
}

func (v *visitor) open(path string) *page { return v.send(http.MethodGet, path, "") }

func words(s *goquery.Selection) string { return strings.Join(strings.Fields(s.Text()), " ") }

func (p *page) texts(selector string) []string {
	return p.Find(selector).Map(func(_ int, s *goquery.Selection) string { return words(s) })
}

func (p *page) shows(texts ...string) *page {
	p.visitor.site.t.Helper()
	p.Find("script").Remove()
	for _, text := range texts {
		if !strings.Contains(words(p.Find("main")), text) {
			p.visitor.site.t.Fatalf("%s (%d) does not show %q:\n%.1500s", p.path, p.status, text, words(p.Find("main")))
		}
	}
	return p
}

func (p *page) control(selector, label string) *goquery.Selection {
	p.visitor.site.t.Helper()
	found := p.Find(selector).FilterFunction(func(_ int, s *goquery.Selection) bool { return strings.HasPrefix(words(s), label) })
	if found.Length() == 0 {
		p.visitor.site.t.Fatalf("%s (%d) has no %s %q:\n%.1500s", p.path, p.status, selector, label, words(p.Find("main")))
	}
	return found.First()
}

func (p *page) follow(label string) *page {
	p.visitor.site.t.Helper()
	return p.visitor.open(p.control("main a", label).AttrOr("href", ""))
}

// press sends the form of a button, with some fields, given in pairs, filled in.
func (p *page) press(label string, pairs ...string) *page {
	p.visitor.site.t.Helper()
	button := p.control("button", label)
	form, values := button.Closest("form"), url.Values{}
	for _, field := range form.Find("input:not([type=checkbox]), input[checked], select, textarea").AddSelection(button).Filter("[name]").EachIter() {
		value := field.AttrOr("value", field.Text())
		if field.Is("select") {
			value = field.Find("option[selected]").AttrOr("value", field.Find("option").AttrOr("value", ""))
		}
		values.Add(field.AttrOr("name", ""), value)
	}
	for i := 0; i < len(pairs); i += 2 {
		if form.Find("[name="+pairs[i]+"]").Length() == 0 {
			p.visitor.site.t.Fatalf("the form of %q has no field %s", label, pairs[i])
		}
		values.Set(pairs[i], pairs[i+1])
	}
	action := button.AttrOr("formaction", form.AttrOr("action", strings.Split(p.path, "?")[0]))
	if form.AttrOr("method", "") == "post" {
		return p.visitor.send(http.MethodPost, action, values.Encode())
	}
	return p.visitor.open(action + "?" + values.Encode())
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
