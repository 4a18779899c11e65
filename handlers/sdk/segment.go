package sdk

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/httperr"
	"github.com/punchcard-app/punchcard/internal/intake"
	"github.com/punchcard-app/punchcard/internal/words"
)

// segmentCalls has the call at each path. The C#, Kotlin and Swift libraries use the short ones.
var segmentCalls = map[string]segmentCall{
	"batch": "batch", "b": "batch", "import": "batch",
	"track": "track", "t": "track",
	"page": "page", "p": "page",
	"screen": "screen", "s": "screen",
	"identify": "identify", "i": "identify",
	"group": "group", "g": "group",
	"alias": "alias", "a": "alias",
}

// Segment's limits, on the inflated JSON.
const (
	maxSegmentMessage = 32 << 10
	maxSegmentBatch   = 500 << 10
)

type segmentCall string

func (call segmentCall) limit() int64 {
	if call == "batch" {
		return maxSegmentBatch
	}
	return maxSegmentMessage
}

func segmentRoutes() (all []route) {
	for path, call := range segmentCalls {
		all = append(all, route{path: "/v1/" + path, handle: taking(adapter{
			name:   "Segment",
			limits: limits{sent: 2 * maxSegmentBatch, inflated: call.limit()},
			read:   call.read,
			accept: call.accept,
			refuse: call.refuse,
		})})
	}
	return all
}

func (call segmentCall) read(_ echo.Context, body []byte, now time.Time) (request, error) {
	root, err := parseJSON(body)
	if err != nil {
		return request{}, err
	}
	r := request{keys: []string{root.Get("writeKey").String()}}
	if call != "batch" {
		r.messages = []intake.Message{readSegment(root, string(call), gjson.Result{}, gjson.Result{}, now)}
		return r, nil
	}
	batch, context, sentAt := root.Get("batch"), root.Get("context"), root.Get("sentAt")
	if !batch.IsArray() {
		return r, unreadable(words.Errorf(`the body has no list %q`, "batch"))
	}
	r.messages = eachOf(batch, func(item gjson.Result) intake.Message {
		return readSegment(item, item.Get("type").String(), context, sentAt, now)
	})
	return r, nil
}

// readSegment takes what a batch has for all its messages.
func readSegment(item gjson.Result, call string, batchContext, sentAt gjson.Result, now time.Time) intake.Message {
	m := intake.Message{Call: call, Properties: item.Get("properties"), Contexts: []gjson.Result{item.Get("context"), batchContext}}
	if len(item.Raw) > maxSegmentMessage {
		m.Fail(words.Errorf("it is over the limit of %d KB", maxSegmentMessage>>10))
	}
	m.User = m.ID(item.Get("userId"))
	m.Visitor = m.ID(item.Get("anonymousId"))
	switch call {
	case "identify":
		m.Traits = []gjson.Result{item.Get("traits")}
	case "alias":
		m.Visitor = cmp.Or(m.ID(item.Get("previousId")), m.Visitor)
	case "group":
	case "page", "screen":
		m.Event = activity.ActiveEvent
	case "track":
		m.Event = item.Get("event").Str
		m.Call = cmp.Or(m.Event, call)
	default:
		m.Fail(words.Errorf("%.40q is not a type of message", call))
	}
	m.Traits = append(m.Traits, item.Get("context.traits"), batchContext.Get("traits"))
	if m.User == "" && m.Visitor == "" && (call == "track" || m.Event != "") {
		m.Fail(words.Errorf("it has neither userId nor anonymousId"))
	}
	if call == "track" && m.Event == "" {
		m.Fail(words.Errorf("a track call needs an event"))
	}
	err := readSegmentTime(&m, item, firstOf(item.Get("sentAt"), sentAt), now)
	if m.Event != "" { // any other call then counts as of now
		m.Fail(err)
	}
	return m
}

func readSegmentTime(m *intake.Message, item, sentAt gjson.Result, now time.Time) error {
	m.Time = now
	stamp, original := item.Get("timestamp").String(), item.Get("originalTimestamp").String()
	if stamp == "" && original == "" {
		return nil
	}
	t, err := parseISO(cmp.Or(stamp, original))
	if err != nil {
		return err
	}
	m.Time = t
	if stamp != "" && original != "" { // Segment itself has corrected it
		return nil
	}
	m.AppTime = corrected(t, sentAt, now)
	if stamp == "" || t.After(now) { // it is a device's own time, or the clock is surely wrong
		m.Time = m.AppTime
	}
	return nil
}

type segmentResult struct {
	Success  bool     `json:"success"`
	Accepted int      `json:"accepted"`
	Rejected []string `json:"rejected,omitempty"`
}

func (call segmentCall) accept(c echo.Context, r request, outcomes []intake.Outcome) error {
	result := segmentResult{Success: true}
	for i, o := range outcomes {
		switch m := r.messages[i]; {
		case m.Unreadable != nil:
			result.Rejected = append(result.Rejected, fmt.Sprintf("message %d: %v", i+1, m.Unreadable))
		case o.OfEvent && fault.CodeOf(o.Cause) != fault.Conflict: // an erasure is no fault of the sender
			result.Rejected = append(result.Rejected, fmt.Sprintf("%.60q of user %.60q: %v", m.Call, cmp.Or(m.User, m.Visitor), o.Cause))
		case m.Event != "":
			result.Accepted++
		}
	}
	// A client drops a batch that gets 400, so one bad message must not cause that.
	if call != "batch" && len(result.Rejected) > 0 {
		return call.refuse(c, httperr.Describe(c.Request().Context(), unreadable(errors.New(result.Rejected[0]))))
	}
	return c.JSON(http.StatusOK, result)
}

func (call segmentCall) refuse(c echo.Context, p httperr.Problem) error {
	if p.Status == http.StatusRequestEntityTooLarge {
		p.Status = http.StatusBadRequest
		p.Title = http.StatusText(p.Status)
		p.Detail = fmt.Sprintf("the body is over the limit of %d KB or %d messages", call.limit()>>10, maxMessages)
	}
	p.ForSegment().Send(c.Response())
	return nil
}
