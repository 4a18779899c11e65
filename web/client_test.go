package web_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/access"
)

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

func (s *site) newKey(scopes ...access.Scope) string {
	return must(s.APIKeys.Create(ctx, access.APIKey{Name: "test", Scopes: scopes}))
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
