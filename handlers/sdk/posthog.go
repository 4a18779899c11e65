package sdk

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"
	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/internal/intake"
	"github.com/punchcard-app/punchcard/internal/words"
)

var posthog = taking(adapter{name: "PostHog", limits: usualLimits, read: readPosthog, accept: acceptPosthog, refuse: sendProblem})

var posthogRoutes = []route{
	{path: "/e", handle: posthog},
	{path: "/capture", handle: posthog},
	{path: "/i/v0/e", handle: posthog},
	{path: "/i/v1/analytics/events", handle: posthog},
	{path: "/flags", handle: server.posthogFlags},
	{path: "/s", handle: discard},
	// Amplitude has this path without the slash.
	{path: "/batch", handle: func(s server, c echo.Context) error {
		if c.Path() == "/batch" {
			return amplitude(s, c)
		}
		return posthog(s, c)
	}},
}

func readPosthog(c echo.Context, body []byte, now time.Time) (request, error) {
	all := parameters(c, body)
	root, err := parseData(all.Get("data"))
	if err != nil {
		return request{}, err
	}
	events := root
	if batch := root.Get("batch"); root.IsObject() && batch.IsArray() {
		events = batch
	}
	first := events
	if events.IsArray() {
		first = events.Get("0")
	}
	key := firstOf(root.Get("api_key"), root.Get("token"), first.Get("api_key"), first.Get("properties.token"))
	sentAt := firstOf(root.Get("sent_at"), root.Get("created_at"), gjson.Parse(cmp.Or(all.Get("sent_at"), all.Get("_"))))
	messages := eachOf(events, func(item gjson.Result) intake.Message { return readPosthogEvent(item, sentAt, now) })
	return request{keys: []string{key.String()}, messages: messages}, nil
}

func readPosthogEvent(item, sentAt gjson.Result, now time.Time) intake.Message {
	properties := item.Get("properties")
	m := intake.Message{
		Call:       item.Get("event").String(),
		Properties: properties,
		Traits:     []gjson.Result{field(item, "$set"), field(properties, "$set")},
		TraitsOnce: []gjson.Result{field(item, "$set_once"), field(properties, "$set_once")},
		Unset:      slices.Concat(namesIn(field(item, "$unset")), namesIn(field(properties, "$unset"))),
		Contexts:   []gjson.Result{properties},
	}
	nameEvent(&m)
	id := m.ID(firstOf(item.Get("distinct_id"), properties.Get("distinct_id")))
	isVisitor := field(properties, "$is_identified").Type == gjson.False
	switch {
	case m.Call == "$groupidentify": // its ID is no person's
		return intake.Message{Call: m.Call}
	case hasMadeUpID(item, id):
		if m.Event == "" {
			return intake.Message{Call: m.Call}
		}
		m.Fail(words.Errorf("it has no distinctId, so the SDK has made up an ID that is no person's"))
	case m.Call == "$identify":
		m.User = id
		m.Visitor = m.ID(field(properties, "$anon_distinct_id"))
	case m.Call == "$create_alias" && (isVisitor || isRandomBeside(id, properties.Get("alias").String())):
		m.User = m.ID(properties.Get("alias"))
		m.Visitor = id
	case m.Call == "$create_alias" || m.Call == "$merge_dangerously":
		m.User = id
		m.Visitor = m.ID(properties.Get("alias"))
	case isVisitor:
		m.Visitor = id
	default:
		m.User = id
	}
	if m.Call == "$feature_flag_called" {
		m.Use = posthogUse(properties)
	}
	readTime(&m, item.Get("timestamp"), firstOf(item.Get("sent_at"), sentAt), now)
	if age := item.Get("offset"); age.Type == gjson.Number && age.Int() > 0 { // in milliseconds
		m.AppTime = now.Add(-time.Duration(min(age.Int(), math.MaxInt32)) * time.Millisecond)
		if item.Get("timestamp").String() == "" {
			m.Time = m.AppTime
		}
	}
	return m
}

// hasMadeUpID reports whether posthog-node was given no ID for an event. It then asks for no profile, and makes a UUID of version 7,
// which holds the time at which it was made. An app may ask for no profile too, but a real person's ID is older than their event.
func hasMadeUpID(item gjson.Result, id string) bool {
	properties := item.Get("properties")
	wantsProfile := firstOf(item.Get("options.process_person_profile"), field(properties, "$process_person_profile"))
	library := field(properties, "$lib").String()
	if wantsProfile.Type != gjson.False || library != "posthog-node" && library != "posthog-edge" {
		return false
	}
	made, hasTime := timeInUUID(id)
	if !hasTime {
		return false
	}
	// The app may have given either of these itself.
	captured, _ := timeInUUID(item.Get("uuid").String())
	stamped, _ := parseTime(item.Get("timestamp"))
	return captured.Sub(made).Abs() < time.Second || stamped.Sub(made).Abs() < time.Second
}

func timeInUUID(text string) (_ time.Time, hasTime bool) {
	id, err := uuid.Parse(text)
	if err != nil || id.Version() != 7 {
		return time.Time{}, false
	}
	return time.Unix(id.Time().UnixTime()), true
}

// isRandomBeside tells which ID of an alias is the visitor's. PostHog takes them in either order, and so do its SDKs' manuals.
func isRandomBeside(id, other string) bool {
	return uuid.Validate(id) == nil && uuid.Validate(other) != nil
}

type posthogResult struct {
	Status  int      `json:"status"`
	Results struct{} `json:"results"` // those of single events that are to be sent again
}

func acceptPosthog(c echo.Context, _ request, _ []intake.Outcome) error {
	return c.JSON(http.StatusOK, posthogResult{Status: 1})
}
