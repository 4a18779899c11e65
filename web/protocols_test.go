package web_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/segmentio/analytics-go/v3"
	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/internal/chat"
)

func TestSegmentsContextClockAndTimes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT properties/os", `{"context":"os.name","from_apps":true}`, 201, "")
	public := []string{"Authorization", "Bearer " + s.newKey(access.ScopeTrack)}
	s.expect("POST /v1/batch", `{"sentAt":"2026-01-12T09:00Z","context":{"os":{"name":"iOS"}},"batch":[
		{"type":"track","event":"e","userId":"slow","timestamp":"2026-01-12T08:00Z"},
		{"type":"track","event":"e","userId":"own","timestamp":"2026-01-10T07:00:00+08","sentAt":"2026-01-14T17:00:00+08",
			"context":{"os":{"name":"Android"}}},
		{"type":"track","event":"e","userId":"passed-on","timestamp":"2026-01-02T08:00:00Z","originalTimestamp":"2025-01-01T00:00:00Z"}]}`,
		200, `{"accepted":3}`, public...)
	s.expect("POST /v1/track", `{"event":"e","userId":"right","timestamp":"2026-01-03T00:00:00Z","sentAt":"2026-01-15T09:00:02Z"}`,
		200, "", public...)
	same(t, "the days", slices.Sorted(strings.FieldsSeq(s.call("GET events/e/export.csv", "").body)),
		[]string{"own,2026-01-10", "passed-on,2026-01-02", "right,2026-01-03", "slow,2026-01-15", "user,date"})
	same(t, "the systems", []string{must(s.Properties.Of(ctx, "slow"))["os"], must(s.Properties.Of(ctx, "own"))["os"]},
		[]string{"iOS", "Android"})

	s.expect("POST /v1/identify", `{"userId":"a","traits":{"os":"newer"},"timestamp":"2026-01-15T08:00:01Z"}`, 200, "")
	s.expect("POST /v1/identify", `{"userId":"a","traits":{"os":"older"},"timestamp":"2026-01-15T08:00:00Z"}`, 200, "")
	same(t, "the value", must(s.Properties.Of(ctx, "a"))["os"], "newer")
}

func TestAServersRequestKeepsItsDayWhenItIsSentAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	key := []string{"Authorization", "Bearer " + s.newKey(access.ScopeEvents)}
	const then = `"2026-01-12T08:00:00Z"`
	for _, sentAt := range []string{`"2026-01-15T09:00:00Z"`, then} {
		s.expect("POST /v1/track", `{"event":"e","userId":"segment","timestamp":`+then+`,"sentAt":`+sentAt+`}`, 200, "", key...)
		s.expect("POST /e/", `{"event":"e","distinct_id":"posthog","timestamp":`+then+`,"sent_at":`+sentAt+`}`, 200, "", key...)
		s.expect("POST /2/httpapi", `{"client_upload_time":`+sentAt+`,"events":[{"event_type":"e","user_id":"amplitude","time":`+then+`}]}`,
			200, "", key...)
		record := `{"type":"track","event":"e","distinct_id":"sensors","time":` + then + `,"_flush_time":` + sentAt + `}`
		s.expect("POST /sa", "data="+inBase64(record), 200, "", key...)
	}
	s.expect("POST /v1/track", `{"event":"e","userId":"fast","timestamp":"2026-02-01T09:00:00Z","sentAt":"2026-02-02T09:00:00Z"}`,
		200, "", key...)
	same(t, "the days", slices.Sorted(strings.FieldsSeq(s.call("GET events/e/export.csv", "").body)), []string{
		"amplitude,2026-01-12", "fast,2026-01-14", "posthog,2026-01-12", "segment,2026-01-12", "sensors,2026-01-12", "user,date",
	})
}

func TestTheDefaultContextOfSegmentsGoClient(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.clock.Set(time.Now().Format(time.RFC3339))
	s.expect("PUT properties/os", `{"context":"os.name"}`, 201, "")
	config := analytics.Config{Endpoint: s.url, DefaultContext: &analytics.Context{OS: analytics.OSInfo{Name: "Linux"}}}
	client := must(analytics.NewWithConfig(s.newKey(access.ScopeEvents), config))
	check(client.Enqueue(analytics.Track{UserId: "a", Event: "e"}))
	check(client.Close())
	same(t, "the value", must(s.Properties.Of(ctx, "a"))["os"], "Linux")
}

// watchColour returns what reads the next line of stream.mjs.
func watchColour(t *testing.T, s *site, url string, args ...string) (next func() string) {
	cmd := newNode(t).command(append([]string{"--experimental-eventsource", "stream.mjs", url, s.newKey(access.ScopeEvaluate)}, args...)...)
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	check(cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // it ends with the test
	return func() string {
		lines.Scan()
		return lines.Text()
	}
}

func colourIf(condition string) string {
	return `{"enabled":true,"percent":0,"variants":[{"key":"b","value":"blue","weight":1}],"off_value":"grey",
		"rules":[{"percent":100,"conditions":[` + condition + `]}]}`
}

func TestAnOpenBrowserSeesATimeComeDue(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT flags/colour", colourIf(`{"attribute":"currentTime","op":"after","values":["2026-01-15T10:00:00Z"]}`), 201, "")
	next := watchColour(t, s, s.url, "15")
	same(t, "before", next(), "grey")
	s.clock.Advance(time.Hour + time.Second)
	same(t, "after", next(), "blue")
}

func TestAnOpenBrowserSeesItsUsersDataChange(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT properties/plan", "", 201, "")
	s.expect("PUT flags/colour", colourIf(`{"attribute":"plan","op":"in","values":["pro"]}`), 201, "")
	next := watchColour(t, s, s.url, "60")
	same(t, "before", next(), "grey")
	s.expect("PATCH users/ada", `{"properties":{"plan":"pro"}}`, 200, "")
	same(t, "after", next(), "blue")
}

func TestABrowserIsReadyAgainAfterItsStreamEnds(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT flags/colour", colourFlag, 201, "")
	server := httptest.NewServer(s.echo)
	t.Cleanup(server.Close)
	t.Cleanup(server.CloseClientConnections)
	next := watchColour(t, s, server.URL, "60", "status")
	same(t, "before", next(), "blue")
	server.CloseClientConnections()
	s.expect("PATCH flags/colour", `{"enabled":false}`, 200, "")
	same(t, "after", []string{next(), next()}, []string{"grey", "READY"})
	if metrics := s.call("GET /metrics", "").body; strings.Contains(metrics, "/ofrep/v1/events") {
		t.Error("a stream counts as a request's latency")
	}
}

func TestAVariantIsNoList(t *testing.T) {
	t.Parallel()
	newSite(t).refuses("PUT flags/f", `{"enabled":true,"percent":5,"variants":[{"key":"a","value":[1],"weight":1}]}`, 422, "in an object")
}

func TestANewSecretSignsBesideTheOldForADay(t *testing.T) {
	t.Parallel()
	var secrets []string
	verified := make(chan []bool, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		var results []bool
		for _, secret := range secrets {
			results = append(results, must(standard.NewWebhook(secret)).Verify(body, r.Header) == nil)
		}
		verified <- results
	}))
	defer receiver.Close()
	s := newSite(t)
	s.refuses("POST webhook/rotate", "", 409, "no webhook")
	secrets = append(secrets, must(s.Webhooks.Set(ctx, receiver.URL)).Secret)
	s.staff(access.Admin).open("/webhook").press("Replace the secret").press("Replace the secret").shows("also signs until 16 Jan 2026")
	secrets = append(secrets, must(s.Webhooks.Get(ctx)).Secret)
	s.expect("POST webhook/test", "", 200, "")
	same(t, "at first", <-verified, []bool{true, true})
	s.clock.Advance(24 * time.Hour)
	s.expect("POST webhook/test", "", 200, "")
	same(t, "after a day", <-verified, []bool{false, true})
}

// stopRamps stops the ramp of each flag, as nobody who gets one comes back.
func (s *site) stopRamps(keys ...string) {
	var users []string
	for n := range 600 {
		users = append(users, fmt.Sprint("u", n))
	}
	for _, key := range keys {
		s.expect("PUT flags/"+key, `{"enabled":true,"percent":0,"salt":"same"}`, 201, "")
		s.expect("PUT flags/"+key+"/ramp",
			`{"steps":[{"percent":50,"hours":900},{"percent":100}],"guardrails":[{"event":"active"}]}`, 200, "")
	}
	var back []activity.Event
	for _, user := range users {
		if !must(s.Flags.Evaluate(ctx, rollout.Evaluation{User: user}))[0].On {
			back = append(back, activity.Event{User: user})
		}
	}
	check(s.Flags.Flush(ctx))
	for range 2 {
		s.clock.Advance(24 * time.Hour)
		check(s.Activity.Track(ctx, back...))
	}
	check(s.Flags.AdvanceRamps(ctx))
}

func TestAChannelThatRefusesOneAlertGetsTheNext(t *testing.T) {
	t.Parallel()
	var status atomic.Int32
	ids := make(chan string, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ids <- r.Header.Get("Webhook-Id")
		w.WriteHeader(int(status.Load()))
	}))
	defer receiver.Close()
	s := newSite(t)
	s.expect("POST alerts/channels", `{"service":"webhook","name":"team","url":"`+receiver.URL+`"}`, 201, "")
	s.stopRamps("a.b", "c")
	sentAfter := func(wait time.Duration, answer int32) string {
		s.clock.Advance(wait)
		status.Store(answer)
		must(s.Alerts.Deliver(ctx, chat.Poster("")))
		if len(ids) == 0 {
			return ""
		}
		return <-ids
	}
	same(t, "at first", sentAfter(0, 400), "ramp-a~b-2")
	same(t, "after a refusal", sentAfter(5*time.Second, 200), "ramp-c-2")
	same(t, "its next try", sentAfter(time.Minute, 410), "ramp-a~b-2")
	same(t, "after 410", sentAfter(2*time.Hour, 200), "")
	s.expect("POST alerts/channels/"+must(s.Alerts.Channels(ctx))[0].ID+"/test", "", 200, "")
	<-ids
	same(t, "after a test", sentAfter(5*time.Second, 200), "ramp-a~b-2")
}

func TestMetricsHaveWhatAnOperatorAlertsOn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT programs/quiet", `{}`, 201, "")
	s.expect("POST users/ada/checkins", "", 201, "")
	s.expect("POST users/ada/checkins", "", 200, "")
	s.expect("POST users/ada/checkins", `{"date":"2026-01-14"}`, 201, "")
	s.expect("POST users/ada/checkins", `{"date":"2025-01-14"}`, 422, "")
	s.expect("POST events", `{"events":[{"user":"a"},{"user":"b"}]}`, 200, "")
	shows := func(lines ...string) {
		for _, line := range lines {
			same(t, line, strings.Contains(s.call("GET /metrics", "").body, "\npunchcard_"+line+"\n"), true)
		}
	}
	shows(`checkins_total{program="checkin"} 1`, `points_total{program="checkin"} 20`, `checkins_total{program="quiet"} 0`,
		`refusals_total{code="makeup_window"} 1`, "events_total 2", "ramps_stopped 0")
	s.stopRamps("f")
	shows("ramps_stopped 1")
}
