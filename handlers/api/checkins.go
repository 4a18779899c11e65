package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/enduser"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/requests"
)

func (s *server) mountCheckins() {
	handle(s, "POST /users/{id}/checkins", bitstore.ScopeCheckins, "Check a user in", inDefault(s.checkIn), http.StatusOK, http.StatusCreated, http.StatusAccepted)
	handle(s, "POST /users/{id}/programs/{key}/checkins", bitstore.ScopeCheckins, "Check a user in to a program", func(ctx context.Context, in *struct {
		params.Program
		requests.Checkin
	},
	) (*created[checkinResult], error) {
		return s.checkIn(ctx, in.Key, &in.Checkin)
	}, http.StatusOK, http.StatusCreated, http.StatusAccepted)
	handle(s, "POST /users/{id}/corrections", bitstore.ScopeRepairs, "Correct a user", inDefault(s.correct))
	handle(s, "POST /users/{id}/programs/{key}/corrections", bitstore.ScopeRepairs, "Correct a user in a program", func(ctx context.Context, in *struct {
		params.Program
		requests.Correction
	},
	) (*reply[correctionResult], error) {
		return s.correct(ctx, in.Key, &in.Correction)
	})
	handle(s, "GET /repairs/{date}", bitstore.ScopeRead, "List the users whose streaks broke on a day", inDefault(s.previewRepair))
	handle(s, "GET /programs/{key}/repairs/{date}", bitstore.ScopeRead, "List the users whose streaks broke on a day in a program", func(ctx context.Context, in *struct {
		params.Program
		requests.Broken
	},
	) (*reply[memberPage], error) {
		return s.previewRepair(ctx, in.Key, &in.Broken)
	})
	handle(s, "POST /repairs/{date}", bitstore.ScopeRepairs, "Grant a day to all whose streaks broke on it", inDefault(s.repair))
	handle(s, "POST /programs/{key}/repairs/{date}", bitstore.ScopeRepairs, "Grant a day to all whose streaks broke on it in a program", func(ctx context.Context, in *struct {
		params.Program
		requests.Repair
	},
	) (*reply[repairResult], error) {
		return s.repair(ctx, in.Key, &in.Repair)
	})
}

// inDefault makes the route of the default program from what serves any.
func inDefault[I, O any](run func(ctx context.Context, program string, in *I) (O, error)) func(context.Context, *I) (O, error) {
	return func(ctx context.Context, in *I) (O, error) { return run(ctx, "", in) }
}

type checkinResult struct {
	bitstore.Receipt
	Queued bool `json:"queued,omitempty" doc:"With 202: it will be stored once Redis is back, and only the date is known."`
}

func (s *server) checkIn(ctx context.Context, program string, in *requests.Checkin) (*created[checkinResult], error) {
	body := cmp.Or(in.Body, &requests.CheckinRequest{})
	return s.recordCheckin(ctx, program, bitstore.Checkin{User: in.ID, Date: body.Date, Source: body.Source, Note: body.Note, TimeZone: body.TimeZone})
}

func (s *server) checkInNow(c echo.Context) error {
	result, err := s.recordCheckin(c.Request().Context(), "", bitstore.Checkin{User: c.Param("id")})
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentType, echo.MIMEApplicationJSON)
	c.Response().WriteHeader(result.Status)
	return huma.DefaultJSONFormat.Marshal(c.Response(), &result.Body)
}

func (s *server) recordCheckin(ctx context.Context, program string, in bitstore.Checkin) (*created[checkinResult], error) {
	if err := enduser.MayCheckIn(ctx, s.store, program, in); err != nil {
		return nil, err
	}
	receipt, queued, err := s.intake.CheckIn(ctx, program, in)
	return &created[checkinResult]{unlessQueued(statusFor(receipt.First), queued), checkinResult{receipt, queued}}, err
}

type correctionResult struct {
	Changed bool          `json:"changed" doc:"False if the day already was as asked."`
	User    bitstore.User `json:"user"`
}

func (s *server) correct(ctx context.Context, program string, in *requests.Correction) (*reply[correctionResult], error) {
	changed, err := s.store.Checkins.In(program).Correct(ctx, bitstore.Correction{
		User: in.ID, Kind: in.Body.Kind, Date: in.Body.Date, Points: in.Body.Points, Reason: in.Body.Reason, Lock: in.Body.Lock, Freezes: in.Body.Freezes,
	})
	if err != nil {
		return nil, err
	}
	user, err := s.store.Users.In(program).Get(ctx, in.ID)
	return ok(correctionResult{changed, user}, err)
}

func (s *server) previewRepair(ctx context.Context, program string, in *requests.Broken) (*reply[memberPage], error) {
	day, err := bitstore.ParseDay(in.Date)
	if err != nil {
		return nil, err
	}
	broken, err := s.store.Checkins.In(program).BrokeOn(ctx, day)
	if err != nil {
		return nil, err
	}
	return s.memberPage(ctx, broken, in.Paging)
}

type repairResult struct {
	Granted int `json:"granted"`
}

func (s *server) repair(ctx context.Context, program string, in *requests.Repair) (*reply[repairResult], error) {
	day, err := bitstore.ParseDay(in.Date)
	if err != nil {
		return nil, err
	}
	granted, err := s.store.Checkins.In(program).Repair(ctx, day, in.Body.Reason)
	return ok(repairResult{granted}, err)
}
