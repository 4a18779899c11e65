package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
)

type segmentMessage struct {
	Type              string `json:"type"`
	UserID            userID `json:"userId"`
	AnonymousID       userID `json:"anonymousId"`
	Event             string `json:"event"`
	Timestamp         string `json:"timestamp"`
	OriginalTimestamp string `json:"originalTimestamp"`
}

func (m segmentMessage) user() string { return string(cmp.Or(m.UserID, m.AnonymousID)) }

// readMessage returns an event without a name for a message that says nothing about activity.
func (s *server) readMessage(raw []byte, call, sentAt string) (event activity.Event, profile activity.Profile, err error) {
	if len(raw) > maxSegmentMessage {
		return event, profile, fmt.Errorf("it is over the limit of %d KB", maxSegmentMessage>>10)
	}
	var m segmentMessage
	if err := json.Unmarshal(raw, &m); err != nil {
		return event, profile, err
	}
	if call != "batch" {
		m.Type = call
	}
	profile = s.segmentProfile(raw, m.user(), m.Type == "identify")
	if len(profile.Values) > 0 {
		if err := profile.Check(); err != nil {
			return event, profile, err
		}
		profile.Time, _ = m.time(sentAt, s.store.Now()) // one that cannot be read counts as the oldest
	}
	event, err = s.segmentEvent(m, sentAt)
	return event, profile, err
}

func (s *server) segmentEvent(m segmentMessage, sentAt string) (event activity.Event, err error) {
	switch m.Type {
	case "identify", "group", "alias":
		return event, nil
	case "page", "screen":
		event.Name = activity.ActiveEvent
	case "track":
		event.Name = m.Event
	default:
		return event, fmt.Errorf("%.40q is not a type of message", m.Type)
	}
	event.User = m.user()
	if event.User == "" {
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
	if err != nil {
		return t, err
	}
	if m.Timestamp != "" && !t.After(now) {
		return t, nil
	}
	if sent, err := parseSegmentTime(sentAt); err == nil {
		t = t.Add(now.Sub(sent))
	}
	return t, nil
}

func parseSegmentTime(text string) (time.Time, error) {
	for _, layout := range []string{"2006-1-2T15:04:05Z07:00", "2006-1-2T15:04:05Z0700", "2006-1-2T15:04:05", "2006-1-2"} {
		if t, err := time.Parse(layout, text); err == nil && !t.IsZero() {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.60q is not an ISO 8601 time", text)
}

// segmentProfile has the declared properties among a message's traits and context. A value that is no text is noted as a drop.
func (s *server) segmentProfile(raw []byte, user string, isIdentify bool) activity.Profile {
	profile := activity.Profile{User: user, Values: map[string]string{}}
	declared := s.store.Properties.Declared()
	if len(declared) == 0 {
		return profile
	}
	context := gjson.GetBytes(raw, "context")
	traits := []map[string]gjson.Result{nil, context.Get("traits").Map()}
	if isIdentify {
		traits[0] = gjson.GetBytes(raw, "traits").Map()
	}
	for _, p := range declared {
		inContext := context
		for key := range strings.SplitSeq(strings.TrimPrefix(p.Context, "context."), ".") {
			inContext = inContext.Get(gjson.Escape(key))
		}
		values := []gjson.Result{traits[0][p.Name], traits[1][p.Name], inContext}
		at := slices.IndexFunc(values, func(v gjson.Result) bool { return strings.TrimSpace(v.String()) != "" })
		if at < 0 {
			continue
		}
		if values[at].Type == gjson.JSON {
			s.store.Drops.Note(upkeep.DroppedPropertyValue, 1, p.Name)
		} else {
			profile.Values[p.Name] = values[at].String()
		}
	}
	return profile
}

// inOrder sorts a batch by time, as that decides which value is the first and which the latest.
func inOrder(batch []activity.Profile) []activity.Profile {
	slices.SortStableFunc(batch, func(a, b activity.Profile) int { return a.Time.Compare(b.Time) })
	return batch
}
