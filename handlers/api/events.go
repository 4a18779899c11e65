package api

import (
	"context"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
	"github.com/punchcard-app/punchcard/internal/httperr"
	"github.com/punchcard-app/punchcard/internal/intake"
)

func (s *server) mountEvents() {
	handle(s, "POST /events", access.ScopeEvents, "Track events", s.track, http.StatusOK, http.StatusAccepted)
	s.describeEventBatch()
	handle(s, "GET /arrivals", access.ScopeRead, "List the last events that arrived", s.arrivals)
	handle(s, "GET /events", access.ScopeRead, "List events", s.events)
	handleCSV(s, "GET /events.csv", "List events", func(ctx context.Context, _ *none) (tables.Table, error) {
		events, err := s.store.Activity.Summaries(ctx)
		return tables.Events(events), err
	})
	handleCSV(s, "GET /events/{name}/export.csv", "Export an event", s.export)
	handle(s, "GET /users/{id}/events", access.ScopeRead, "List a user's events in a month", s.userEvents)
	handle(s, "DELETE /events/{name}", access.ScopeAdmin, "Delete an event", s.deleteEvent)
	handle(s, "PATCH /events/{name}", access.ScopeAdmin, "Make an event passive or not", s.changeEvent)
	handle(s, "PUT /event-groups/{name}", access.ScopeAdmin, "Save a group of events", s.saveGroup, http.StatusOK, http.StatusCreated)
}

func (s *server) changeEvent(ctx context.Context, in *struct {
	Name string `path:"name"`
	Body eventRequest
},
) (*reply[activity.EventSummary], error) {
	if change := activity.EventChange(in.Body); change != (activity.EventChange{}) {
		if err := s.store.Activity.Change(ctx, in.Name, change); err != nil {
			return nil, err
		}
	}
	return ok(s.store.Activity.Summary(ctx, in.Name))
}

type eventRequest activity.EventChange

func (s *server) saveGroup(ctx context.Context, in *struct {
	Name string `path:"name"`
	Body activity.EventGroup
},
) (*created[activity.EventGroup], error) {
	group, isNew, err := s.store.Activity.SaveGroup(ctx, activity.EventGroup{Name: in.Name, AnyOf: in.Body.AnyOf})
	return &created[activity.EventGroup]{Status: statusFor(isNew), Body: group}, err
}

type accepted struct {
	Accepted int `json:"accepted"`
}

func (s *server) track(ctx context.Context, in *struct{ RawBody []byte }) (*created[accepted], error) {
	batch, err := s.decodeEventBatch(in.RawBody)
	if err != nil {
		return nil, err
	}
	events := make([]activity.Event, len(batch.Events))
	for i, e := range batch.Events {
		events[i] = activity.Event{User: string(e.User), Visitor: string(e.Visitor), Name: e.Event}
		if property := s.store.Activity.SplitBy(e.Event); property != "" {
			events[i].Properties = map[string]string{property: intake.Text(gjson.ParseBytes(e.Properties[property]))}
		}
		if e.Time == nil {
			continue
		}
		if e.Time.IsZero() { // which the store would take for now
			return nil, fault.Input("time", "event_before_1970", "event %d: the time must be 1970-01-01 or later", i+1)
		}
		events[i].Time = *e.Time
	}
	refused, queued, err := s.intake.Track(ctx, events)
	if err != nil {
		s.intake.Feed.NoteRefusal(s.store.Now(), intake.OwnAPI, httperr.Cause(err))
		return nil, err
	}
	s.intake.Feed.NoteEvents(s.store.Now(), events, refused, queued)
	return &created[accepted]{Status: unlessQueued(http.StatusOK, queued), Body: accepted{Accepted: len(events)}}, nil
}

type arrival struct {
	At      time.Time     `json:"at"`
	Source  string        `json:"source" example:"PostHog"`
	Call    string        `json:"call,omitempty" doc:"Missing if a whole request was refused."`
	User    string        `json:"user,omitempty"`
	Visitor string        `json:"visitor,omitempty"`
	Status  intake.Status `json:"status" enum:"stored,queued,partly,ignored,dropped"`
	Reason  string        `json:"reason,omitempty"`
}

type arrivalList struct {
	Arrivals []arrival `json:"arrivals" doc:"The last 50 on the server that answers, from the newest."`
}

func (s *server) arrivals(ctx context.Context, _ *none) (*reply[arrivalList], error) {
	recent, err := s.intake.Feed.Recent(ctx, s.store)
	list := arrivalList{Arrivals: make([]arrival, len(recent))}
	for i, a := range recent {
		list.Arrivals[i] = arrival{At: a.At, Source: a.Source, Call: a.Call, User: a.User, Visitor: a.Visitor, Status: a.Status}
		if a.Cause != nil {
			list.Arrivals[i].Reason = a.Cause.Error()
		}
	}
	return ok(list, err)
}

type eventList struct {
	Events []activity.EventSummary `json:"events"`
	Groups []activity.EventGroup   `json:"groups,omitempty"`
}

func (s *server) events(ctx context.Context, _ *none) (*reply[eventList], error) {
	events, err := s.store.Activity.Summaries(ctx)
	if err != nil {
		return nil, err
	}
	groups, err := s.store.Activity.Groups(ctx)
	return ok(eventList{Events: events, Groups: groups}, err)
}

type namePath struct {
	Name string `path:"name"`
}

func (s *server) deleteEvent(ctx context.Context, in *namePath) (*none, error) {
	return nil, s.store.Activity.Delete(ctx, in.Name)
}

func (s *server) export(ctx context.Context, in *struct {
	Name string `path:"name"`
	From string `query:"from"`
	To   string `query:"to"`
},
) (tables.Table, error) {
	return tables.Export(ctx, s.store, in.Name, in.From, in.To)
}

type userEvents struct {
	Events []activity.EventDays `json:"events"`
}

func (s *server) userEvents(ctx context.Context, in *struct {
	params.User
	Month string `query:"month" example:"2026-01" doc:"This month by default."`
},
) (*reply[userEvents], error) {
	month, err := params.Month(in.Month)
	if err != nil {
		return nil, err
	}
	events, err := s.store.Activity.OfUser(ctx, in.ID, month)
	return ok(userEvents{events}, err)
}
