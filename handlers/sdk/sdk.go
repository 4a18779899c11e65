// Package sdk serves the wire formats of analytics SDKs, and Unleash's.
// Each has an adapter that reads messages, and writes what that SDK expects.
// It serves the punchcard program, and is not a library.
package sdk

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/httperr"
	"github.com/punchcard-app/punchcard/internal/intake"
	"github.com/punchcard-app/punchcard/internal/words"
)

// adapter is one wire format.
type adapter struct {
	name   string
	limits limits
	// read may return keys together with its failure.
	read func(c echo.Context, body []byte, now time.Time) (request, error)
	// accept answers a request that was taken, even if some of its messages were not.
	accept func(c echo.Context, r request, outcomes []intake.Outcome) error
	refuse func(c echo.Context, problem httperr.Problem) error
}

// request is what an adapter has read.
type request struct {
	keys     []string // all that may be the key, the likeliest first
	messages []intake.Message
}

// maxMessages is more than fit in a batch of Segment's, so that only its size refuses one.
const maxMessages = 20_000

var errTooManyMessages = echo.NewHTTPError(http.StatusRequestEntityTooLarge,
	words.Errorf("the request has more than %d messages", maxMessages))

// errNoErasing keeps a key that sends events from erasing anyone.
var errNoErasing = words.Errorf("an SDK cannot delete a user; erase the user in Punchcard")

// route is a path, with and without a slash at its end. It takes POST, and the methods in also.
type route struct {
	path   string
	also   []string
	handle func(server, echo.Context) error
}

func (r route) methods() []string { return append([]string{http.MethodPost}, r.also...) }

var routes = slices.Concat(segmentRoutes(), posthogRoutes, mixpanelRoutes, amplitudeRoutes, sensorsRoutes)

type server struct{ intake.Intake }

// served has each route as "METHOD /path".
var served = func() map[string]route {
	all := map[string]route{}
	for _, r := range routes {
		for _, method := range r.methods() {
			all[method+" "+r.path] = r
			all[method+" "+r.path+"/"] = r
		}
	}
	delete(all, "POST /flags") // these two are the dashboard's
	delete(all, "GET /import")
	all["GET "+posthogConfigPath] = route{handle: server.posthogConfig}
	return all
}()

// Mount adds the SDKs' routes to e.
func Mount(e *echo.Echo, in intake.Intake) {
	for name, r := range served {
		method, path, _ := strings.Cut(name, " ")
		e.Add(method, path, func(c echo.Context) error { return r.handle(server{in}, c) })
	}
	for name, handle := range unleashRoutes {
		method, path, _ := strings.Cut(name, " ")
		e.Add(method, path, func(c echo.Context) error { return handle(server{in}, c) })
	}
	e.Pre(tellImportFromItsPage)
}

// Serves reports whether a method and a route, as Echo writes it, are an analytics SDK's.
func Serves(method, route string) bool {
	_, isServed := served[method+" "+route]
	return isServed
}

// taking returns the handler of an adapter.
func taking(a adapter) func(server, echo.Context) error {
	return func(s server, c echo.Context) error {
		wasRead := false
		err := a.limits.withBody(c, func(body []byte) error {
			wasRead = true
			return s.take(c, a, body)
		})
		if err == nil || c.Response().Committed {
			return err
		}
		if !wasRead {
			err = s.explainUnread(c, request{}, err)
		}
		s.Feed.NoteRefusal(s.Store.Now(), a.name, httperr.Cause(err))
		return a.refuse(c, httperr.Describe(c.Request().Context(), err))
	}
}

func (s server) take(c echo.Context, a adapter, body []byte) error {
	r, err := a.read(c, body, s.Store.Now())
	if len(r.messages) > maxMessages {
		err = errTooManyMessages
	}
	if err != nil && len(body) > 0 {
		return s.explainUnread(c, r, err)
	}
	ctx, keyErr := s.authorize(c, r)
	if keyErr != nil {
		return keyErr
	}
	if err != nil {
		return err
	}
	outcomes, err := s.Take(ctx, a.name, r.messages)
	if err != nil {
		return err
	}
	return a.accept(c, r, outcomes)
}

// explainUnread returns what to say of a request that cannot be read. A wrong key comes first, if one can be seen.
func (s server) explainUnread(c echo.Context, r request, cause error) error {
	if fault.CodeOf(cause) == fault.RateLimited || len(keysOf(c, r)) == 0 {
		return cause
	}
	if _, err := s.authorize(c, r); err != nil {
		return err
	}
	s.Store.Drops.Note(upkeep.DroppedSegmentMessage, 1, "")
	return cause
}

// keysOf adds the keys that HTTP's own headers may have.
func keysOf(c echo.Context, r request) []string {
	user, password, _ := c.Request().BasicAuth()
	scheme, bearer, _ := strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " ")
	keys := append([]string{user, password}, r.keys...)
	if strings.EqualFold(scheme, "Bearer") {
		keys = append(keys, strings.TrimSpace(bearer))
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}

var errNoKey = fault.New(fault.Unauthorized, "sdk_key_invalid", "the SDK's key or token is not an API key of this Punchcard")

// authorize takes the first of a request's keys that exists.
func (s server) authorize(c echo.Context, r request) (context.Context, error) {
	for _, key := range keysOf(c, r) {
		ctx, err := s.Authorize(c.Request().Context(), key)
		if fault.CodeOf(err) != fault.Unauthorized {
			return ctx, err
		}
	}
	return nil, errNoKey
}

// toRetry turns "too many requests" into a status that every SDK tries again. Several drop their events on any 4xx.
func toRetry(p httperr.Problem) httperr.Problem {
	if p.Status == http.StatusTooManyRequests {
		p.Status = http.StatusServiceUnavailable
	}
	return p
}

func sendProblem(c echo.Context, p httperr.Problem) error {
	toRetry(p).Send(c.Response())
	return nil
}

// discard answers what Punchcard has no use for, such as session replay, so that the SDK does not send it again.
func discard(_ server, c echo.Context) error { return c.String(http.StatusOK, "1") }
