package web_test

import (
	"encoding/csv"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// hostile is a formula, markup, a format verb, a link in a message and a path all at once.
const hostile = `=</script><img src=x>"'%s[a]**/{0}`

// hostileNames puts hostile text into every kind of name and value. Each ends in the word that stands after ~ here.
const hostileNames = `PUT properties/~property {}
	POST events {"events":[{"user":"~user","event":"~event"},{"user":"~user","event":"~event","time":"2026-01-12T09:00:00Z"},` +
	`{"user":"b","event":"~event","time":"2026-01-05T09:00:00Z"}]}
	PUT event-groups/~group {"any_of":["~event","checkin"]}
	PATCH events/~event {"split_by":"plan"}
	PATCH users/~user {"properties":{"~property":"~value"}}
	PUT users/~user/marks/~mark
	PUT programs/p {"name":"~program","max_freezes":1,"freeze_cost":1,"milestones":[{"days":1,"prize":"~prize"}]}
	PUT prizes/mug {"name":"~mug","name_zh":"~cup"}
	POST prizes/mug/codes {"codes":["~code"]}
	PUT programs/lucky {"milestones":[{"days":1,"prize":"mug"}]}
	POST programs/lucky/test {"percent":50,"arms":{"a":{"daily_points":1}}}
	POST users/~user/programs/lucky/checkins
	PUT win-backs/w {"name":"~gift","rule":{"op":"property","name":"~property","values":["~value"]},"points":1,"held_out":1}
	POST events {"events":[{"user":"~user","visitor":"~visitor","event":"~event","properties":{"plan":"~part"}}]}
	PUT users/b/block {"reason":"~doubt"}
	PATCH settings {"name":"~store"}
	PUT programs/habit {"event":"~event"}
	POST users/~user/programs/p/checkins {"source":"~source","note":"~note"}
	POST users/~user/checkins {"source":"~source","note":"~note"}
	POST users/~user/points {"id":"~order","points":-2,"reason":"~reason"}
	POST audiences {"name":"~audience","rule":{"op":"property","name":"~property","values":["~value"]}}
	POST views {"name":"~view","page":"/active","pinned":true}
	POST alerts/channels {"name":"~channel","service":"slack","url":"http://127.0.0.1:1/hook"}
	PUT flags/f {"enabled":true,"percent":50,"description":"~description","variants":[{"key":"a","weight":1,"value":"~variant"}],` +
	`"rules":[{"percent":0,"conditions":[{"attribute":"~attribute","op":"in","values":["~condition"]}]}]}
	PUT flags/f/ramp {"steps":[{"percent":60,"hours":1}],"guardrails":[{"event":"~event"}]}
	POST /ofrep/v1/evaluate/flags/f {"context":{"targetingKey":"~user"}}`

func TestHostileTextStaysText(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	s, unseen := newSite(t), map[string]bool{}
	quoted := strings.Trim(string(must(json.Marshal(hostile))), `"`)
	for line := range strings.Lines(hostileNames) {
		parts := strings.SplitN(strings.TrimSpace(line)+" ", " ", 3)
		path := strings.ReplaceAll(parts[1], "~", url.PathEscape(hostile))
		body := strings.TrimSpace(strings.ReplaceAll(parts[2], "~", quoted))
		if got := s.call(parts[0]+" "+path, body); got.status >= 300 {
			t.Fatalf("%s: %d %s", line, got.status, got.body)
		}
		for _, rest := range strings.Split(line, "~")[1:] {
			unseen[rest[:strings.IndexAny(rest, "\"/ \n")]] = true
		}
	}
	check(s.Flags.Flush(ctx))
	admin, by := s.staff(access.Admin), "?by="+url.QueryEscape(hostile+"property")+"&event="+url.QueryEscape(hostile+"event")
	screen := send(admin.client, "GET", s.url+"/screen/content?program=p", "", s.token(hostile+"user")...).body
	same(t, "the check-in page has the name, and markup",
		[]bool{strings.Contains(screen, "{0}program"), strings.Contains(screen, "<img")}, []bool{true, false})
	opened, forms := map[string]bool{}, map[string]url.Values{}
	for _, language := range []string{"en", "zh-CN"} {
		check(s.Accounts.SetLanguage(ctx, "admin", language))
		admin.followLinks(func(link string, p *page) {
			text := p.Text() +
				strings.Join(p.Find("input").Map(func(_ int, s *goquery.Selection) string { return s.AttrOr("value", "") }), " ")
			maps.DeleteFunc(unseen, func(name string, _ bool) bool { return strings.Contains(text, hostile+name) })
			s.staysText(p.answer)
			if p.status == http.StatusOK || p.path == "/storage" { // the stand-in for Redis cannot tell its memory
				opened[s.routeOf(link)] = true
			}
			maps.Copy(forms, p.hostileForms())
		}, "/", "/active"+by, "/trailing"+by, "/retention"+by, "/lifecycle"+by, "/stickiness"+by, "/funnel"+by, "/drivers"+by, "/change"+by,
			"/growth"+by, "/forecast"+by, "/programs/test?program=lucky", "/user?id=b",
			"/active?by=event.plan&event="+url.QueryEscape(hostile+"event"),
			"/flags/f/impact"+by, "/search?find=img", "/programs/edit?program=p", "/programs/report?program=p",
			"/programs/preview?program=p", "/leaderboards/list?from=2026-01-15&to=2026-01-15",
			"/user/statement?id="+url.QueryEscape(hostile+"user"),
			"/user?program=p&day=2026-01-15&id="+url.QueryEscape(hostile+"user"))
	}
	same(t, "what no page showed", unseen, map[string]bool{})
	for _, route := range s.echo.Routes() {
		name := route.Method + " " + route.Path
		isPage := route.Method == http.MethodGet && strings.HasPrefix(whoMayCall(name), "role ")
		if isPage && !opened[route.Path] {
			t.Errorf("no link leads to %s; add it to the pages that the test begins with", name)
		}
		if route.Method == http.MethodGet && strings.HasSuffix(route.Path, ".csv") {
			got := s.call("GET "+namesInPaths.Replace(route.Path)+queriesOfTables[route.Path], "")
			same(t, "the status of "+name, got.status, http.StatusOK)
			s.staysText(got)
		}
	}
	s.sendHostileTextToEveryRoute(admin, forms)
}

// namesInPaths and queriesOfTables lead the API's tables to what [hostileNames] has made.
var (
	namesInPaths = strings.NewReplacer("programs/:key", "programs/lucky", "prizes/:key", "prizes/mug", ":board", "current",
		"events/:name", "events/"+url.PathEscape(hostile+"event"), "properties/:name", "properties/"+url.PathEscape(hostile+"property"))
	queriesOfTables = map[string]string{
		"/api/v1/reports/funnel.csv": "?steps=checkin&steps=" + url.QueryEscape(hostile+"event"),
	}
)

// sendHostileTextToEveryRoute puts it in the path, and in the fields of each form that a page has.
func (s *site) sendHostileTextToEveryRoute(admin *visitor, forms map[string]url.Values) {
	for _, action := range redistest.Some(s.t, slices.Sorted(maps.Keys(forms))) {
		if action != "/signout" {
			s.staysText(admin.send(http.MethodPost, action, forms[action].Encode()).answer)
		}
	}
	for _, route := range s.echo.Routes() {
		path := pathParameter.ReplaceAllLiteralString(route.Path, url.PathEscape(hostile))
		if !strings.HasPrefix(whoMayCall(route.Method+" "+route.Path), "role ") {
			s.staysText(s.call(route.Method+" "+path, hostile))
		} else if route.Path != "/signout" {
			query := url.Values{"id": {hostile}, "key": {hostile}, "name": {hostile}, "event": {hostile}, "program": {hostile}}.Encode()
			s.staysText(admin.send(route.Method, path+"?"+query, query).answer)
		}
	}
	same(s.t, "the page of an admin who is still signed in", admin.open("/keys").path, "/keys")
}

// hostileForms returns those that are posted, by their address, with hostile text wherever text can be typed.
func (p *page) hostileForms() map[string]url.Values {
	forms := map[string]url.Values{}
	for _, form := range p.Find("form[method=post]").EachIter() {
		values := url.Values{}
		for _, field := range form.Find("input[name], textarea[name], select[name]").EachIter() {
			value := field.AttrOr("value", field.Find("option").AttrOr("value", ""))
			if field.Is("textarea, input:not([type]), input[type=text], input[type=search]") {
				value = hostile
			}
			values.Add(field.AttrOr("name", ""), value)
		}
		forms[form.AttrOr("action", p.path)] = values
	}
	return forms
}

func (s *site) routeOf(address string) string {
	c := s.echo.NewContext(nil, nil)
	s.echo.Router().Find(http.MethodGet, must(url.Parse(address)).EscapedPath(), c)
	return c.Path()
}

// staysText checks that an answer is no failure, and has run no text as a format, as markup or as a formula.
func (s *site) staysText(got answer) {
	s.t.Helper()
	if got.status >= 500 || strings.Contains(got.body, "%!") {
		s.t.Errorf("%s: %d %.300s", got.path, got.status, got.body)
	}
	switch kind, _, _ := strings.Cut(got.header.Get("Content-Type"), ";"); kind {
	case "text/html":
		if must(goquery.NewDocumentFromReader(strings.NewReader(got.body))).Find("img[src=x]").Length() > 0 {
			s.t.Errorf("%s has an image", got.path)
		}
	case "text/csv":
		if slices.ContainsFunc(slices.Concat(must(csv.NewReader(strings.NewReader(got.body)).ReadAll())...), isFormula) {
			s.t.Errorf("%s has a formula:\n%s", got.path, got.body)
		}
	}
}

func isFormula(cell string) bool { return strings.HasPrefix(cell, "=") }

// followLinks visits the links of some pages. It opens a path once for each set of parameters' names, up to four of them.
func (v *visitor) followLinks(visit func(link string, p *page), queue ...string) {
	for seen := map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		p := v.open(queue[0])
		visit(queue[0], p)
		for _, link := range p.Find("a[href^='/']").EachIter() {
			u := must(url.Parse(link.AttrOr("href", "")))
			names := slices.Sorted(maps.Keys(u.Query()))
			if kind := u.Path + "?" + strings.Join(names, "&"); !seen[kind] && len(names) <= 4 {
				seen[kind] = true
				queue = append(queue, u.RequestURI())
			}
		}
	}
}
