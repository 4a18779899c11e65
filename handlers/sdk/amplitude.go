package sdk

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/internal/httperr"
	"github.com/punchcard-app/punchcard/internal/intake"
	"github.com/punchcard-app/punchcard/internal/words"
)

var amplitude = taking(adapter{
	name: "Amplitude", limits: usualLimits, read: readAmplitude, accept: acceptAmplitude, refuse: refuseAmplitude,
})

// Its /batch is among PostHog's routes.
var amplitudeRoutes = []route{{path: "/2/httpapi", handle: amplitude}}

func readAmplitude(_ echo.Context, body []byte, now time.Time) (request, error) {
	root, err := parseJSON(body)
	if err != nil {
		return request{}, err
	}
	r := request{keys: []string{root.Get("api_key").String()}}
	events, sentAt := root.Get("events"), root.Get("client_upload_time")
	if !events.IsArray() {
		return r, unreadable(words.Errorf(`the body has no list %q`, "events"))
	}
	r.messages = eachOf(events, func(item gjson.Result) intake.Message { return readAmplitudeEvent(item, sentAt, now) })
	return r, nil
}

func readAmplitudeEvent(item, sentAt gjson.Result, now time.Time) intake.Message {
	traits := item.Get("user_properties")
	m := intake.Message{
		Call:       item.Get("event_type").String(),
		Properties: item.Get("event_properties"),
		Traits:     []gjson.Result{field(traits, "$set"), traits},
		TraitsOnce: []gjson.Result{field(traits, "$setOnce")},
		Unset:      namesIn(field(traits, "$unset")),
		Contexts:   []gjson.Result{item},
	}
	if m.Call != "session_start" && m.Call != "session_end" {
		nameEvent(&m)
	}
	m.User = m.ID(item.Get("user_id"))
	m.Visitor = m.ID(item.Get("device_id"))
	readTime(&m, item.Get("time"), sentAt, now)
	return m
}

// amplitudeResult has the status in the body, where the SDKs read it.
type amplitudeResult struct {
	Code     int    `json:"code"`
	Ingested int    `json:"events_ingested"`
	Error    string `json:"error,omitempty"`
}

func acceptAmplitude(c echo.Context, _ request, outcomes []intake.Outcome) error {
	return c.JSON(http.StatusOK, amplitudeResult{Code: http.StatusOK, Ingested: len(outcomes)})
}

func refuseAmplitude(c echo.Context, p httperr.Problem) error {
	p = toRetry(p)
	if p.Status == http.StatusUnauthorized || p.Status == http.StatusForbidden {
		p.Detail = "Invalid API key: " + p.Detail // these words stop the SDK's retries
	}
	return c.JSON(p.Status, amplitudeResult{Code: p.Status, Error: p.Detail})
}
