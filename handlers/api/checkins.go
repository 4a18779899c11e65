package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/handlers/internal/enduser"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/requests"
)

func (s *server) mountCheckins() {
	handle(s, "POST /users/{id}/checkins", access.ScopeCheckins, "Check a user in", inDefault(s.checkIn), http.StatusOK, http.StatusCreated, http.StatusAccepted)
	handle(s, "POST /users/{id}/programs/{key}/checkins", access.ScopeCheckins, "Check a user in to a program", func(ctx context.Context, in *struct {
		params.Program
		requests.Checkin
	},
	) (*created[checkinResult], error) {
		return s.checkIn(ctx, in.Key, &in.Checkin)
	}, http.StatusOK, http.StatusCreated, http.StatusAccepted)
}

type checkinResult struct {
	checkin.Receipt
	Queued bool `json:"queued,omitempty" doc:"With 202: it will be stored once Redis is back, and only the date is known."`
}

func (s *server) checkIn(ctx context.Context, program string, in *requests.Checkin) (*created[checkinResult], error) {
	body := cmp.Or(in.Body, &requests.CheckinRequest{})
	return s.recordCheckin(ctx, program, checkin.Checkin{User: in.ID, Date: body.Date, Source: body.Source, Note: body.Note, TimeZone: body.TimeZone})
}

func (s *server) checkInNow(c echo.Context) error {
	result, err := s.recordCheckin(c.Request().Context(), "", checkin.Checkin{User: c.Param("id")})
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentType, echo.MIMEApplicationJSON)
	c.Response().WriteHeader(result.Status)
	return huma.DefaultJSONFormat.Marshal(c.Response(), &result.Body)
}

func (s *server) recordCheckin(ctx context.Context, program string, in checkin.Checkin) (*created[checkinResult], error) {
	receipt, queued, err := enduser.CheckIn(ctx, s.intake, program, in)
	return &created[checkinResult]{unlessQueued(statusFor(receipt.First), queued), checkinResult{receipt, queued}}, err
}
