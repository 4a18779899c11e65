package api

import (
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
)

// Segment's HTTP API has its own specification, so it bypasses Huma.
func (s *server) mountSegment(e *echo.Echo) {
	for _, call := range []string{"batch", "import", "track", "page", "screen", "identify", "group", "alias"} {
		e.POST("/v1/"+call, func(c echo.Context) error { return s.segment(c, call) })
	}
}

// Segment's limits, on the unpacked JSON.
const (
	maxSegmentMessage = 32 << 10
	maxSegmentBatch   = 500 << 10
)

// segmentRequest is a batch, or else is itself the one message.
type segmentRequest struct {
	WriteKey string            `json:"writeKey"`
	SentAt   string            `json:"sentAt"`
	Batch    []json.RawMessage `json:"batch"`
}

type segmentMessage struct {
	Type              string `json:"type"`
	UserID            userID `json:"userId"`
	AnonymousID       userID `json:"anonymousId"`
	Event             string `json:"event"`
	Timestamp         string `json:"timestamp"`
	OriginalTimestamp string `json:"originalTimestamp"`
}

type segmentResult struct {
	Success  bool     `json:"success"`
	Accepted int      `json:"accepted"`
	Rejected []string `json:"rejected,omitempty"`
}

func badRequest(format string, args ...any) error {
	return echo.NewHTTPError(http.StatusBadRequest, fmt.Sprintf(format, args...))
}

func readSegment(c echo.Context, isBatch bool) (request segmentRequest, err error) {
	limit, source := maxSegmentMessage, io.LimitReader(c.Request().Body, 2*maxSegmentBatch)
	if isBatch {
		limit = maxSegmentBatch
	}
	if c.Request().Header.Get(echo.HeaderContentEncoding) == "gzip" {
		if source, err = gzip.NewReader(source); err != nil {
			return request, badRequest("the body is not gzip: %v", err)
		}
	}
	body, err := io.ReadAll(io.LimitReader(source, int64(limit)+1))
	if len(body) > limit {
		return request, badRequest("the body is over the limit of %d KB", limit>>10)
	}
	if err = cmp.Or(err, json.Unmarshal(body, &request)); err != nil {
		return request, badRequest("the body is not the JSON of a Segment call: %v", err)
	}
	if !isBatch {
		request.Batch = []json.RawMessage{body}
	} else if request.Batch == nil {
		return request, badRequest(`the body has no "batch"`)
	}
	for i, message := range request.Batch {
		if len(message) > maxSegmentMessage {
			return request, badRequest("message %d is over the limit of %d KB", i+1, maxSegmentMessage>>10)
		}
	}
	return request, nil
}

func (s *server) segment(c echo.Context, call string) error {
	r, isBatch := c.Request(), call == "batch" || call == "import"
	request, malformed := readSegment(c, isBatch)
	basic, _, _ := r.BasicAuth()
	secret := cmp.Or(basic, request.WriteKey, Bearer(r))
	if _, err := s.store.APIKeys.Authorize(r.Context(), secret, bitstore.ScopeEvents); err != nil || malformed != nil {
		return cmp.Or(err, malformed)
	}
	result := segmentResult{Success: true}
	var events []bitstore.Event
	for i, raw := range request.Batch {
		event, err := s.segmentEvent(raw, call, request.SentAt)
		if err != nil {
			result.Rejected = append(result.Rejected, fmt.Sprintf("message %d: %v", i+1, err))
		} else if event.Name != "" {
			events = append(events, event)
		}
	}
	if err := s.trackWhatIsValid(r.Context(), events, &result); err != nil {
		return err
	}
	// A client drops a batch that gets 400, so one bad message must not cause that.
	if !isBatch && len(result.Rejected) > 0 {
		return badRequest("%s", result.Rejected[0])
	}
	return c.JSON(http.StatusOK, result)
}

// trackWhatIsValid halves a batch that is refused until the bad events stand alone.
func (s *server) trackWhatIsValid(ctx context.Context, events []bitstore.Event, result *segmentResult) error {
	_, err := s.intake.Track(ctx, events)
	switch {
	case err == nil:
		result.Accepted += len(events)
	case bitstore.CodeOf(err) != bitstore.Invalid:
		return err
	case len(events) == 1:
		result.Rejected = append(result.Rejected, fmt.Sprintf("%.60q of user %.60q: %s", events[0].Name, events[0].User, strings.TrimPrefix(err.Error(), "event 1: ")))
	default:
		half := len(events) / 2
		return cmp.Or(s.trackWhatIsValid(ctx, events[:half], result), s.trackWhatIsValid(ctx, events[half:], result))
	}
	return nil
}

// segmentEvent returns an event without a name for a message that says nothing about activity.
func (s *server) segmentEvent(raw []byte, call, sentAt string) (event bitstore.Event, err error) {
	var m segmentMessage
	if err := json.Unmarshal(raw, &m); err != nil {
		return event, err
	}
	if call != "batch" && call != "import" {
		m.Type = call
	}
	switch m.Type {
	case "identify", "group", "alias":
		return event, nil
	case "page", "screen":
		event.Name = bitstore.ActiveEvent
	case "track":
		event.Name = m.Event
	default:
		return event, fmt.Errorf("%.40q is not a type of message", m.Type)
	}
	if event.User = string(cmp.Or(m.UserID, m.AnonymousID)); event.User == "" {
		return event, errors.New("it has neither userId nor anonymousId")
	}
	if event.Name == "" {
		return event, errors.New("a track call needs an event")
	}
	event.Time, err = m.time(sentAt, s.store.Now())
	return event, err
}

// time takes a timestamp as given. The device's own time is corrected by how far its clock was off when it sent it.
func (m segmentMessage) time(sentAt string, now time.Time) (time.Time, error) {
	text := cmp.Or(m.Timestamp, m.OriginalTimestamp)
	if text == "" {
		return now, nil
	}
	t, err := parseSegmentTime(text)
	if sent, noSentAt := parseSegmentTime(sentAt); err == nil && noSentAt == nil && (m.Timestamp == "" || t.After(now)) {
		t = t.Add(now.Sub(sent))
	}
	return t, err
}

func parseSegmentTime(text string) (time.Time, error) {
	for _, layout := range []string{"2006-1-2T15:04:05Z07:00", "2006-1-2T15:04:05Z0700", "2006-1-2T15:04:05", "2006-1-2"} {
		if t, err := time.Parse(layout, text); err == nil && !t.IsZero() {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.60q is not an ISO 8601 time", text)
}
