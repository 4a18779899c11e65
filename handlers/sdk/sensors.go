package sdk

import (
	"cmp"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/httperr"
	"github.com/punchcard-app/punchcard/internal/intake"
	"github.com/punchcard-app/punchcard/internal/words"
)

var sensors = taking(adapter{name: "Sensors Data", limits: usualLimits, read: readSensors, accept: acceptSensors, refuse: refuseSensors})

var sensorsRoutes = []route{
	{path: "/sa", also: []string{http.MethodGet}, handle: sensors},
	{path: "/sa.gif", also: []string{http.MethodGet}, handle: sensors},
}

func readSensors(c echo.Context, body []byte, now time.Time) (request, error) {
	all := parameters(c, body)
	r := request{keys: []string{all.Get("token"), all.Get("project")}}
	if all.Get("gzip") == "9" || all.Get("gzip") == "13" {
		return r, fault.New(fault.Forbidden, "sdk_data_encrypted", "the data is encrypted; turn the SDK's encryption off")
	}
	packed, err := decode(cmp.Or(all.Get("data_list"), all.Get("data")))
	if err != nil {
		return r, err
	}
	err = usualLimits.withInflated(c.Request().Context(), packed, func(text []byte) error {
		root, err := parseJSON(text)
		if err != nil {
			return err
		}
		r.messages = eachOf(root, func(item gjson.Result) intake.Message { return readSensorsRecord(item, now) })
		return nil
	})
	return r, err
}

func readSensorsRecord(item gjson.Result, now time.Time) intake.Message {
	properties := item.Get("properties")
	m := intake.Message{Call: item.Get("type").String()}
	readSensorsIDs(&m, item)
	switch m.Call {
	case "track":
		m.Call = item.Get("event").String()
		m.Properties = properties
		m.Contexts = []gjson.Result{properties}
		nameEvent(&m)
	case "track_signup":
		m.User = m.ID(item.Get("distinct_id"))
		m.Visitor = cmp.Or(m.ID(item.Get("original_id")), m.Visitor)
	case "profile_set":
		m.Traits = []gjson.Result{properties}
	case "profile_set_once":
		m.TraitsOnce = []gjson.Result{properties}
	case "profile_unset":
		m.Unset = namesIn(properties)
	case "profile_delete":
		m.Fail(errNoErasing)
	case "":
		m.Fail(words.Errorf("%.40q is not a type of message", m.Call))
	}
	readTime(&m, item.Get("time"), item.Get("_flush_time"), now)
	return m
}

// readSensorsIDs takes the distinct ID for a user's, unless the record says that nobody has signed in.
func readSensorsIDs(m *intake.Message, item gjson.Result) {
	distinct := m.ID(item.Get("distinct_id"))
	m.User = m.ID(item.Get("login_id"))
	m.Visitor = m.ID(item.Get("anonymous_id"))
	switch {
	case m.User != "":
	case distinct == m.Visitor || field(item.Get("properties"), "$is_login_id").Type == gjson.False:
		m.Visitor = distinct
	default:
		m.User = distinct
	}
}

// pixel is a GIF of one clear dot.
const pixel = "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff" +
	"!\xf9\x04\x01\x00\x00\x00\x00,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"

func sendPixel(c echo.Context) error { return c.Blob(http.StatusOK, "image/gif", []byte(pixel)) }

func acceptSensors(c echo.Context, _ request, _ []intake.Outcome) error {
	if c.Request().Method == http.MethodGet {
		return sendPixel(c)
	}
	return c.NoContent(http.StatusOK)
}

// refuseSensors answers a wrong key with 403, on which a phone keeps its events until that is put right.
func refuseSensors(c echo.Context, p httperr.Problem) error {
	if p.Status == http.StatusUnauthorized {
		p.Status = http.StatusForbidden
		p.Title = http.StatusText(p.Status)
	}
	return sendProblem(c, p)
}
