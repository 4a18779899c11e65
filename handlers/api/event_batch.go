package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/internal/browsers"
)

type trackedEvent struct {
	User    userID     `json:"user,omitempty"`
	Visitor userID     `json:"visitor,omitempty" doc:"An ID from before signing in. With user, it links the two."`
	Event   string     `json:"event,omitempty" doc:"The default is active."`
	Time    *time.Time `json:"time,omitempty" doc:"The default is now."`

	Properties map[string]json.RawMessage `json:"properties,omitempty" doc:"Only the one that splits the event is kept."`
}

type eventBatch struct {
	Events []trackedEvent `json:"events" maxItems:"10000"`
}

func (s *server) eventBatchSchema() *huma.Schema {
	return s.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[eventBatch](), true, "")
}

func (s *server) describeEventBatch() {
	body := s.huma.OpenAPI().Paths[browsers.EventsPath].Post.RequestBody
	body.Content = map[string]*huma.MediaType{"application/json": {Schema: s.eventBatchSchema()}}
}

// decodeEventBatch reads a good body once, where Huma would read it twice to check it against the schema.
func (s *server) decodeEventBatch(body []byte) (batch eventBatch, err error) {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&batch)
	if err == nil && batch.Events != nil && len(bytes.TrimSpace(body[decoder.InputOffset():])) == 0 {
		return batch, nil
	}
	return batch, s.explainEventBatch(body, err)
}

// explainEventBatch refuses a body as Huma would.
func (s *server) explainEventBatch(body []byte, failure error) error {
	var parsed any
	if err := json.Unmarshal(body, &parsed); err != nil {
		return echo.NewHTTPError(http.StatusBadRequest, "body: "+err.Error())
	}
	var result huma.ValidateResult
	path := huma.NewPathBuffer(nil, 0)
	path.Push("body")
	huma.Validate(s.huma.OpenAPI().Components.Schemas, s.eventBatchSchema(), path, huma.ModeWriteToServer, parsed, &result)
	if detail, isDetail := errors.AsType[*huma.ErrorDetail](errors.Join(result.Errors...)); isDetail {
		return echo.NewHTTPError(http.StatusUnprocessableEntity, detail.Location+": "+detail.Message)
	}
	if failure != nil {
		return echo.NewHTTPError(http.StatusUnprocessableEntity, failure)
	}
	return nil
}
