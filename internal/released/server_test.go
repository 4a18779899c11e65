package released_test

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/handlers"
	"github.com/punchcard-app/punchcard/internal/redistest"
	"github.com/punchcard-app/punchcard/internal/spool"
	"github.com/punchcard-app/punchcard/web"
)

const (
	adminToken   = "the-admin-token-of-the-fixture"
	spoolAddress = "the fixture's store"
	// frozenAt is the moment at which a fixture's keys were read.
	frozenAt = "2026-01-15T09:00:00Z"
)

// server is a store with its routes, and a browser's cookies.
type server struct {
	*bitstore.Store
	t       *testing.T
	echo    *echo.Echo
	spool   *spool.Spool
	clock   *redistest.Clock
	cookies []*http.Cookie
}

// newServer opens a store, with the spool in dir.
func newServer(t *testing.T, o bitstore.Options, dir string) *server {
	s := &server{t: t, clock: redistest.NewClock(frozenAt), spool: must(spool.Open(dir, spoolAddress, 1<<20))}
	t.Cleanup(func() { _ = s.spool.Close() })
	o.Now, o.AdminToken = s.clock.Now, adminToken
	o.Remember, o.Remembered = s.spool.Remember, must(s.spool.Remembered())
	s.Store = redistest.Open(t, o)
	s.echo = web.New(web.Config{Config: handlers.Config{Store: s.Store}, Spool: s.spool})
	for err := s.Ping(ctx); err != nil && fault.Explain(err).ID == "store_upgrading"; err = s.Ping(ctx) {
		time.Sleep(50 * time.Millisecond)
	}
	return s
}

func (s *server) replaySpool() {
	s.clock.Advance(time.Second) // so that new audit entries come after the stored ones
	for s.spool.Len() > 0 {
		must(spool.Intake{Store: s.Store, Spool: s.spool}.Replay(ctx))
	}
}

// wait lets some time pass, and then does what a server does in the background.
func (s *server) wait(d time.Duration) {
	s.clock.Advance(d)
	check(s.Flags.Flush(ctx))
	check(s.Maintenance.FinishMoves(ctx))
	check(s.Programs.SettlePrizes(ctx))
	check(s.Points.Expire(ctx))
	check(s.WinBacks.RunStanding(ctx))
	check(s.Flags.AdvanceRamps(ctx))
}

// exchange is a request and the answer that a release gave to it.
type exchange struct {
	Request string `json:"request"` // "METHOD /path", and after another space the body; or "WAIT 24h"
	Key     string `json:"key,omitempty"`
	Status  int    `json:"status"`
	// An answer has JSON or text. Of a page, only the status is kept.
	JSON json.RawMessage `json:"json,omitempty"`
	Text string          `json:"text,omitempty"`
}

func (s *server) send(request, key string) exchange {
	method, rest, _ := strings.Cut(request, " ")
	path, body, _ := strings.Cut(rest, " ")
	r, w := httptest.NewRequest(method, strings.Replace(path, "~", "/api/v1", 1), strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if r.Header.Set("Authorization", "Bearer "+adminToken); key != "" {
		r.Header.Set("Authorization", "Bearer "+key)
	}
	for _, cookie := range s.cookies {
		r.AddCookie(cookie)
	}
	s.echo.ServeHTTP(w, r)
	if cookies := w.Result().Cookies(); len(cookies) > 0 {
		s.cookies = cookies
	}
	answer := exchange{Request: request, Key: key, Status: w.Code}
	switch kind := w.Header().Get("Content-Type"); {
	case strings.Contains(kind, "json"):
		answer.JSON = w.Body.Bytes()
	case !strings.Contains(kind, "html"):
		answer.Text = w.Body.String()
	}
	return answer
}

// isAnsweredBy sends the requests of a file again.
func (f fixture) isAnsweredBy(s *server, name string) {
	s.t.Helper()
	for _, want := range readLines[exchange](f, name) {
		s.compare(s.sendAsToday(want), want)
	}
}

// ignoredPeriods is a parameter that the recordings send to every report, though only retention has it.
var ignoredPeriods = regexp.MustCompile(`(~/reports/(active|trailing|lifecycle|stickiness)\S*)periods=\d+`)

// sendAsToday does what a recorded request did, after the changelog's upgrade steps.
// The dashboard's forms are in no manual, so they may change.
func (s *server) sendAsToday(recorded exchange) exchange {
	switch request := recorded.Request; {
	case strings.HasPrefix(request, "WAIT "):
		s.wait(must(time.ParseDuration(strings.TrimPrefix(request, "WAIT "))))
		return recorded
	case strings.HasPrefix(request, "GET ~/reports/stickiness") && recorded.Status == http.StatusOK:
		// The recordings count a day that was not over.
		s.clock.Advance(24 * time.Hour)
		defer s.clock.Advance(-24 * time.Hour)
		return s.send(ignoredPeriods.ReplaceAllString(request, "$1"), recorded.Key)
	case ignoredPeriods.MatchString(request):
		return s.send(ignoredPeriods.ReplaceAllString(request, "$1"), recorded.Key)
	case strings.HasPrefix(request, "POST /flags/new/rollback "):
		return s.send(request+"&with_switch=true", recorded.Key)
	case strings.HasPrefix(request, "POST /settings daily_points=9&"):
		check(s.UpdateSettings(access.WithActor(ctx, "mei"), func(settings *bitstore.Settings) {
			*settings = bitstore.Settings{
				DailyPoints: 9, Milestones: []bitstore.Milestone{{Days: 5, Points: 20, Repeat: true}}, MakeupDays: 2, MakeupQuota: 1,
				PresenceWindow: 60, CORSOrigins: []string{"https://app.example.com"},
			}
		}))
		return recorded
	}
	return s.send(recorded.Request, recorded.Key)
}

// revised has what a recorded answer says, and what is said in its place on purpose.
var revised = strings.NewReplacer(
	// A change of zone that waited in the spool is dated when it arrived.
	`{"kind":"zone","at":"2026-01-15T17:00:01+08:00"`, `{"kind":"zone","at":"2026-01-15T17:00:00+08:00"`,
	// A stored milestone says that it pays in each streak.
	`\"points\":100,\"repeat\":false},{\"days\":7,\"points\":50,\"repeat\":true}]\npresence_window: 150`,
	`\"points\":100,\"repeat\":false,\"again\":true},{\"days\":7,\"points\":50,\"repeat\":true}]\npresence_window: 150`,
)

func (s *server) compare(got, want exchange) {
	s.t.Helper()
	if difference("", parse(got.JSON), parse(want.JSON)) != "" {
		want.JSON = json.RawMessage(revised.Replace(string(want.JSON)))
	}
	if got.Status != want.Status || got.Text != want.Text {
		s.t.Errorf("%s\n got %d %.600q %.300s\nwant %d %.600q", want.Request, got.Status, got.Text, got.JSON, want.Status, want.Text)
	} else if fault := difference("", parse(got.JSON), parse(want.JSON)); fault != "" {
		s.t.Errorf("%s: %s", want.Request, fault)
	}
}

func parse(text json.RawMessage) (value any) {
	if len(text) > 0 {
		check(json.Unmarshal(text, &value))
	}
	return value
}

// anyText stands in a recorded answer for a value that is random.
const anyText = "(random)"

// offersAtLeast reports whether two messages list the values that a field takes, and got has all of want's.
func offersAtLeast(got, want any) bool {
	const intro = `expected value to be one of "`
	gotField, gotValues, _ := strings.Cut(strings.TrimSuffix(fmt.Sprint(got), `"`), intro)
	wantField, wantValues, isList := strings.Cut(strings.TrimSuffix(fmt.Sprint(want), `"`), intro)
	isGone := func(value string) bool { return !slices.Contains(strings.Split(gotValues, ", "), value) }
	return isList && gotField == wantField && !slices.ContainsFunc(strings.Split(wantValues, ", "), isGone)
}

// difference says where got is not want. Its objects may have further fields.
func difference(path string, got, want any) string {
	var faults []string
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for name, value := range want {
			if _, present := object[name]; !present {
				return path + "." + name + " is missing"
			}
			faults = append(faults, difference(path+"."+name, object[name], value))
		}
	case []any:
		list, isList := got.([]any)
		if !isList || len(list) != len(want) {
			return fmt.Sprintf("%s has %d items, not %d: %.600v", path, len(list), len(want), fmt.Sprint(got))
		}
		for i := range want {
			faults = append(faults, difference(fmt.Sprintf("%s[%d]", path, i), list[i], want[i]))
		}
	case float64:
		if number, isNumber := got.(float64); !isNumber || math.Abs(number-want) > 1e-12 {
			return fmt.Sprintf("%s is %#v, not %#v", path, got, want)
		}
	default:
		if _, isText := got.(string); got != want && (want != anyText || !isText) && !offersAtLeast(got, want) {
			return fmt.Sprintf("%s is %#v, not %#v", path, got, want)
		}
	}
	return strings.Join(slices.DeleteFunc(faults, func(fault string) bool { return fault == "" }), "; ")
}
