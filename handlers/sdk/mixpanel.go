package sdk

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/internal/httperr"
	"github.com/punchcard-app/punchcard/internal/intake"
	"github.com/punchcard-app/punchcard/internal/words"
)

var mixpanel = taking(adapter{name: "Mixpanel", limits: usualLimits, read: readMixpanel, accept: acceptMixpanel, refuse: refuseMixpanel})

var mixpanelRoutes = []route{
	{path: "/track", also: []string{http.MethodGet}, handle: mixpanel},
	{path: "/engage", also: []string{http.MethodGet}, handle: mixpanel},
	{path: "/import", also: []string{http.MethodGet}, handle: mixpanel},
	{path: "/groups", also: []string{http.MethodGet}, handle: discard},
	{path: "/record", handle: discard},
}

// tellImportFromItsPage is for the Node SDK, which imports a single event by GET.
func tellImportFromItsPage(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if u := c.Request().URL; u.Path == "/import" && u.Query().Has("data") {
			u.Path = "/import/"
			u.RawPath = u.Path
		}
		return next(c)
	}
}

const isVerbose = "verbose"

func readMixpanel(c echo.Context, body []byte, now time.Time) (request, error) {
	all := parameters(c, body)
	c.Set(isVerbose, all.Get("verbose") == "1") // some SDKs have it in the form
	r := request{keys: []string{all.Get("api_key")}}
	data := all.Get("data")
	if c.Request().Header.Get(echo.HeaderContentType) == "application/x-ndjson" {
		data = "[" + strings.Join(strings.FieldsFunc(data, func(r rune) bool { return r == '\n' || r == '\r' }), ",") + "]"
	}
	root, err := parseData(data)
	if err != nil {
		return r, err
	}
	token := ""
	r.messages = eachOf(root, func(item gjson.Result) intake.Message {
		m := readMixpanelEvent(item, now)
		if strings.HasPrefix(c.Path(), "/engage") {
			m = readMixpanelProfile(item, now)
		}
		own := firstOf(item.Get("properties.token"), field(item, "$token")).String()
		token = cmp.Or(token, own)
		if own != "" && own != token {
			m.Fail(words.Errorf("it has another token than the request's first message"))
		}
		return m
	})
	r.keys = append(r.keys, token)
	return r, nil
}

// readMixpanelIDs takes an event's properties, or a change of a profile.
func readMixpanelIDs(m *intake.Message, object gjson.Result) {
	distinct := m.ID(firstOf(object.Get("distinct_id"), field(object, "$distinct_id")))
	m.User, m.Visitor = intake.MixpanelIDs(distinct, m.ID(field(object, "$device_id")), m.ID(field(object, "$user_id")))
}

func readMixpanelEvent(item gjson.Result, now time.Time) intake.Message {
	properties := item.Get("properties")
	m := intake.Message{Call: item.Get("event").String(), Properties: properties, Contexts: []gjson.Result{properties}}
	nameEvent(&m)
	readMixpanelIDs(&m, properties)
	switch m.Call {
	case "$identify":
		m.User = cmp.Or(m.ID(field(properties, "$identified_id")), m.User)
		before := m.ID(firstOf(field(properties, "$anon_id"), field(properties, "$anon_distinct_id")))
		if before != "" && m.Visitor == "" {
			m.Visitor = before
		}
	case "$create_alias":
		m.Visitor = cmp.Or(m.Visitor, m.User)
		m.User = m.ID(properties.Get("alias"))
	}
	readTime(&m, properties.Get("time"), gjson.Result{}, now)
	return m
}

func readMixpanelProfile(item gjson.Result, now time.Time) intake.Message {
	m := intake.Message{
		Call:       "engage",
		Traits:     []gjson.Result{field(item, "$set")},
		TraitsOnce: []gjson.Result{field(item, "$set_once")},
		Unset:      namesIn(field(item, "$unset")),
	}
	readMixpanelIDs(&m, item)
	if field(item, "$delete").Exists() {
		m.Call = "$delete"
		m.Fail(errNoErasing)
	}
	m.Time, _ = timeOf(field(item, "$time"), gjson.Result{}, now) // one that cannot be read counts as now
	return m
}

type mixpanelResult struct {
	Status int     `json:"status"`
	Error  *string `json:"error"`
}

type mixpanelImportResult struct {
	Code     int    `json:"code"`
	Imported int    `json:"num_records_imported"`
	Status   string `json:"status"`
}

func acceptMixpanel(c echo.Context, _ request, outcomes []intake.Outcome) error {
	kept := slices.DeleteFunc(slices.Clone(outcomes), func(o intake.Outcome) bool { return o.Status == intake.Dropped && o.OfEvent })
	switch {
	case c.QueryParam("strict") == "1":
		return c.JSON(http.StatusOK, mixpanelImportResult{Code: http.StatusOK, Imported: len(kept), Status: "OK"})
	case c.QueryParam("img") == "1":
		return sendPixel(c)
	case len(kept) == 0 && len(outcomes) > 0:
		return replyToMixpanel(c, http.StatusOK, mixpanelResult{Error: new(outcomes[0].Cause.Error())})
	}
	return replyToMixpanel(c, http.StatusOK, mixpanelResult{Status: 1})
}

func refuseMixpanel(c echo.Context, p httperr.Problem) error {
	return replyToMixpanel(c, toRetry(p).Status, mixpanelResult{Error: &p.Detail})
}

func replyToMixpanel(c echo.Context, status int, result mixpanelResult) error {
	if c.Get(isVerbose) == true || c.QueryParam("verbose") == "1" {
		return c.JSON(status, result)
	}
	return c.String(status, strconv.Itoa(result.Status))
}
