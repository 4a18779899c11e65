package api

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/internal/bodies"
	"github.com/punchcard-app/punchcard/internal/httperr"
)

// OFREP has its own specification and error format, and is the hottest route, so it bypasses Huma.
func (s *server) mountOFREP(e *echo.Echo) {
	e.POST("/ofrep/v1/evaluate/flags", s.evaluateAll, boundContext)
	e.POST("/ofrep/v1/evaluate/flags/:key", s.evaluateOne, boundContext)
	e.GET(streamPath, s.streamChanges)
}

const maxContextBytes = 64 << 10

// boundContext refuses a body that is too long in OFREP's format.
func boundContext(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		err := bodies.Serve(c, bodies.Limit{Bytes: maxContextBytes, FromAnyone: true}, next)
		if _, isTooLong := errors.AsType[*http.MaxBytesError](err); isTooLong {
			failure := evaluation{Key: c.Param("key"), ErrorCode: "PARSE_ERROR", ErrorDetails: "the body is over 64 KiB"}
			return c.JSON(http.StatusBadRequest, failure)
		}
		return err
	}
}

// evaluation is OFREP's success or failure for one flag, or its failure for all.
type evaluation struct {
	Key          string          `json:"key,omitempty"`
	Value        json.RawMessage `json:"value,omitempty"`
	Reason       string          `json:"reason,omitempty"`
	Variant      string          `json:"variant,omitempty"`
	ErrorCode    string          `json:"errorCode,omitempty"`
	ErrorDetails string          `json:"errorDetails,omitempty"`
}

var keyMissing = evaluation{ErrorCode: "TARGETING_KEY_MISSING", ErrorDetails: "context.targetingKey must hold the user's ID"}

func evaluationOf(d rollout.Decision) evaluation {
	result := evaluation{
		Key:     d.Flag,
		Value:   json.RawMessage(cmp.Or(d.Value, strconv.FormatBool(d.On))),
		Reason:  "TARGETING_MATCH",
		Variant: cmp.Or(d.Variant, "off"),
	}
	if d.On {
		result.Variant = cmp.Or(d.Variant, "on")
	}
	switch d.Reason {
	case rollout.ReasonUnavailable:
		return evaluation{Key: d.Flag, ErrorCode: "GENERAL", ErrorDetails: "this flag needs Redis, which is unavailable"}
	case rollout.ReasonNeedsUser:
		return evaluation{Key: d.Flag, ErrorCode: keyMissing.ErrorCode, ErrorDetails: keyMissing.ErrorDetails}
	case rollout.ReasonEveryone:
		result.Reason = "STATIC"
	case rollout.ReasonDisabled:
		result.Reason = "DISABLED"
	case rollout.ReasonPercent:
		result.Reason = "SPLIT"
	}
	if d.Rule > 0 {
		result.Reason = "TARGETING_MATCH"
	}
	return result
}

// readContext reads the user, if there is one, and the attributes from the request, or says what is wrong with it.
func readContext(c echo.Context) (e rollout.Evaluation, failure *evaluation) {
	body, err := io.ReadAll(c.Request().Body)
	if err != nil {
		return e, &evaluation{ErrorCode: "PARSE_ERROR", ErrorDetails: "the body cannot be read"}
	}
	var request struct {
		Context struct {
			TargetingKey userID `json:"targetingKey"`
		} `json:"context"`
	}
	if len(body) > 0 {
		err = json.Unmarshal(body, &request)
	}
	switch {
	case err != nil && !json.Valid(body):
		return e, &evaluation{ErrorCode: "PARSE_ERROR", ErrorDetails: "the body is not JSON: " + err.Error()}
	case err != nil:
		return e, &evaluation{ErrorCode: "INVALID_CONTEXT", ErrorDetails: `send {"context":{"targetingKey":"USER"}}`}
	}
	if attributes := gjson.GetBytes(body, "context"); attributes.IsObject() {
		e.Context = attributes.Raw
	}
	e.User = string(request.Context.TargetingKey)
	e.Anonymous = e.User == ""
	return e, nil
}

func evaluationKey(r *http.Request) string { return cmp.Or(Bearer(r), r.Header.Get("X-API-Key")) }

var (
	errNoUser     = fault.Input("user", "flag_needs_user", "no flag can be decided without a user")
	errKeepValues = fault.New(fault.Unavailable, "flags_need_redis",
		"some flags need Redis, which is unavailable; keep the values that you have")
)

func allNeedUser(decisions []rollout.Decision) bool {
	isDecided := func(d rollout.Decision) bool { return d.Reason != rollout.ReasonNeedsUser }
	return len(decisions) > 0 && !slices.ContainsFunc(decisions, isDecided)
}

func anyUnavailable(decisions []rollout.Decision) bool {
	return slices.ContainsFunc(decisions, func(d rollout.Decision) bool { return d.Reason == rollout.ReasonUnavailable })
}

// evaluate returns the decisions or, if there are none to give, answers with the failure and returns false.
func (s *server) evaluate(c echo.Context, flag string) ([]rollout.Decision, bool) {
	r := c.Request()
	asked, malformed := readContext(c)
	asked.Flag = flag
	decisions, err := s.store.Flags.EvaluateWithKey(r.Context(), evaluationKey(r), asked)
	switch {
	case err != nil:
	case allNeedUser(decisions):
		malformed = &keyMissing
		err = errNoUser
	case r.Header.Get("If-None-Match") != "" && anyUnavailable(decisions):
		// A provider that holds values keeps them after a failure, but replaces them all with a 200's.
		err = errKeepValues
	default:
		return decisions, true
	}
	problem := httperr.Describe(r.Context(), err)
	failure := evaluation{ErrorCode: "GENERAL", ErrorDetails: problem.Detail}
	switch fault.CodeOf(err) {
	case fault.Invalid: // the key was good, and the user was not
		problem.Status = http.StatusBadRequest
		failure.ErrorCode = "INVALID_CONTEXT"
		if malformed != nil {
			failure = *malformed
		}
	case fault.NotFound:
		failure.ErrorCode = "FLAG_NOT_FOUND"
	}
	failure.Key = flag
	maps.Copy(c.Response().Header(), problem.Headers())
	_ = c.JSON(problem.Status, failure) // the client may have left
	return nil, false
}

func (s *server) evaluateOne(c echo.Context) error {
	if c.Param("key") == "" {
		return echo.ErrNotFound
	}
	decisions, ok := s.evaluate(c, c.Param("key"))
	if !ok {
		return nil
	}
	return c.JSON(http.StatusOK, evaluationOf(decisions[0]))
}

func (s *server) evaluateAll(c echo.Context) error {
	decisions, ok := s.evaluate(c, "")
	if !ok {
		return nil
	}
	result := struct {
		Flags   []evaluation  `json:"flags"`
		Streams []eventStream `json:"eventStreams"`
	}{Flags: make([]evaluation, len(decisions)), Streams: s.eventStreams(c.Request())}
	for i, d := range decisions {
		result.Flags[i] = evaluationOf(d)
	}
	body, err := json.Marshal(result)
	if err != nil {
		return err
	}
	// The tag covers the result, not the definitions: the same flags can come out differently for another user.
	etag := fmt.Sprintf(`"%.12x"`, sha256.Sum256(body))
	c.Response().Header().Set("ETag", etag)
	if strings.Contains(c.Request().Header.Get("If-None-Match"), strings.Trim(etag, `"`)) {
		return c.NoContent(http.StatusNotModified)
	}
	return c.JSONBlob(http.StatusOK, body)
}
