package web_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/handlers"
	"github.com/punchcard-app/punchcard/internal/redistest"
	"github.com/punchcard-app/punchcard/web"
)

// FuzzBodies sends any body to the routes that take nested input. None may fail as the server's fault.
func FuzzBodies(f *testing.F) {
	seeds := [][2]string{
		{"PUT ~/flags/f", colourFlag},
		{"POST ~/flags/f/preview", colourFlag},
		{"PUT ~/flags/f/ramp", `{"rule":1,"steps":[{"percent":100,"hours":1}],"guardrails":[{"event":"active"}]}`},
		{"POST /ofrep/v1/evaluate/flags", `{"context":{"targetingKey":"ada","app_version":"2.3-b+1"}}`},
		{
			"POST ~/programs/p/estimate",
			`{"from":"2026-01-01","to":"2026-01-07","cycle":[1,2],"max_freezes":1,"milestones":[{"days":2,"freezes":1,"repeat":true}]}`,
		},
		{
			"POST ~/members",
			`{"rule":{"op":"or","of":[{"op":"funnel","steps":["active","checkin"],"last":7,"window":2},` +
				`{"op":"program","fact":"reached","min":2},{"op":"aged","name":"active","last":9,"min":1,"ages":{"event":"active",` +
				`"from":0,"to":3}}]}}`,
		},
		{
			"POST /v1/batch",
			`{"batch":[{"type":"identify","userId":7,"traits":{"plan":1},"context":{"os":{"name":"iOS"}},` +
				`"timestamp":"2026-01-14T00:00:00Z"}]}`,
		},
		{"PATCH ~/users/ada", `{"timezone":"Asia/Tokyo","properties":{"plan":true}}`},
		{"POST ~/users/ada/points", `{"id":"a","points":5,"refunds":"b"}`},
	}
	for route, seed := range seeds {
		f.Add(uint8(route), seed[1])
	}
	o := redistest.Options()
	o.Now, o.AdminToken = redistest.NewClock("2026-01-15T09:00:00Z").Now, adminToken
	server := web.New(web.Config{Config: handlers.Config{Store: redistest.Open(f, o)}})
	call := func(route, body string) *httptest.ResponseRecorder {
		method, path, _ := strings.Cut(route, " ")
		r, w := httptest.NewRequest(method, strings.Replace(path, "~", "/api/v1", 1), strings.NewReader(body)), httptest.NewRecorder()
		r.Header.Set("Authorization", "Bearer "+adminToken)
		server.ServeHTTP(w, r)
		return w
	}
	call("POST ~/users/ada/checkins", "")
	call("PUT ~/flags/f", colourFlag)
	call("PUT ~/properties/plan", `{"context":"os.name"}`)
	f.Fuzz(func(t *testing.T, route uint8, body string) {
		if got := call(seeds[int(route)%len(seeds)][0], body); got.Code >= 500 || strings.Contains(got.Body.String(), "there is no route") {
			t.Errorf("%d %s", got.Code, got.Body)
		}
	})
}
