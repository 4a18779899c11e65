package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/internal/importer"
)

// history imports a file, and returns its events, the active users on December 1 to 3 and in the month, and how it was read.
func history(t *testing.T, content string, o importer.Options) (figures, columns string) {
	store, ctx := newStore(t, "UTC"), t.Context()
	result, err := importer.Read(ctx, store, fileOf(lines(content)), o)
	if err != nil && result != nil {
		return fmt.Sprint(err, result.Bad), ""
	}
	if err != nil {
		return err.Error(), ""
	}
	summary := must(result.Commit(ctx, nil))
	first := must(civil.ParseDay("2026-12-01"))
	var days []int
	for _, point := range must(store.Reports.Active(ctx, report.Query{Period: civil.Daily, From: first, To: first + 2})).Points {
		days = append(days, point.Users)
	}
	months := must(store.Reports.Active(ctx, report.Query{Period: civil.Monthly})).Points
	figures = fmt.Sprintf("%v %v %d users, %d left out", summary.Events, days, months[len(months)-1].Users, result.SDKRows.LeftOut)
	return figures, result.Columns.String()
}

func posthogLine(event, id string, day int, properties string) string {
	return fmt.Sprintf(`{"event":%q,"distinct_id":%q,"timestamp":"2026-12-0%dT10:00:00Z","properties":{%s}} / `, event, id, day, properties)
}

func mixpanelLine(id string, day int, more string) string {
	return fmt.Sprintf(`{"event":"buy","properties":{"distinct_id":%q,"time":"2026-12-0%d"%s}} / `, id, day, more)
}

func TestAVendorsHistoryCountsAsItsLiveEvents(t *testing.T) {
	const (
		random = "9e094f54-8e67-4157-966a-df2225166687"
		once   = "[active buy] [1 0 1] 1 users, 1 left out"
		twice  = "[active buy] [1 0 1] 2 users, 1 left out"
	)
	view, buy := posthogLine("$pageview", random, 1, ""), posthogLine("buy", "ada", 3, "")
	identify := posthogLine("$identify", "ada", 2, `"$anon_distinct_id":"`+random+`"`)
	for name, c := range map[string]struct {
		content       string
		options       importer.Options
		want, columns string
	}{
		"PostHog": {content: view + identify + buy, want: once,
			columns: `visitors from "properties.$anon_distinct_id", events from "event", ` +
				`page and screen views that count only as active: 1, rows left out as an SDK's own events: 1, named "$identify"`},
		"a link far down":    {content: strings.Repeat(view, 150) + identify + buy, want: once},
		"an alias":           {content: view + posthogLine("$create_alias", random, 2, `"alias":"ada"`) + buy, want: once},
		"no link by a flag":  {content: view + strings.Replace(identify, "$identify", "$feature_flag_called", 1) + buy, want: twice},
		"no links asked for": {content: view + identify + buy, options: importer.Options{VisitorColumn: "none"}, want: twice},
		"PostHog's CSV": {want: once, columns: `users from "distinct_id", dates from "timestamp"`,
			content: "event,properties,timestamp,created_at,distinct_id,person_id / $screen,{},2026-12-01,2026-12-09,d1,p / " +
				`$identify,"{""$anon_distinct_id"":""d1""}",2026-12-02,2026-12-09,ada,p / buy,cut off,2026-12-03,2026-12-09,ada,p`},
		"Sensors Data": {want: "[active buy] [1 0 1] 1 users, 2 left out", columns: `visitors from "original_id"`,
			content: `{"type":"track","event":"$AppStart","distinct_id":"d1","time":"2026-12-01"} / ` +
				`{"type":"track_signup","event":"$SignUp","distinct_id":"ada","original_id":"d1","time":"2026-12-02"} / ` +
				`{"type":"profile_set","distinct_id":"bob","properties":{"os":"iOS"}} / ` +
				`{"type":"track","event":"buy","distinct_id":"ada","time":"2026-12-03"}`},
		"Sensors Data's CSV": {want: "[buy] [1 0 0] 1 users, 1 left out", columns: `users from "distinct_id", dates from "time"`,
			content: "event,user_id,distinct_id,date,time,$is_login_id / buy,-45,ada,2026-12-01,2026-12-01 10:00:00.123,1 / " +
				"$AppEnd,88,bob,2026-12-01,2026-12-01 11:00:00.123,1"},
		"Segment": {want: "[$buy active] [1 0 1] 1 users, 1 left out", columns: `visitors from "anonymousId"`,
			content: strings.Repeat(`{"type":"page","messageId":"m","anonymousId":"d1","timestamp":"2026-12-01"} / `, 150) +
				`{"type":"identify","anonymousId":"d1","userId":"ada","timestamp":"2026-12-02"} / ` +
				`{"type":"track","event":"$buy","userId":"ada","timestamp":"2026-12-03"}`},
		"Amplitude": {want: "[active buy] [1 0 1] 1 users, 2 left out", columns: `visitors from "device_id"`,
			content: "amplitude_id,user_id,device_id,event_type,event_time / 1,,d1,[Amplitude] Page Viewed,2026-12-01 / " +
				"1,ada,d1,session_start,2026-12-02 / 1,ada,d1,[Amplitude] Element Clicked,2026-12-02 / 1,ada,d2,buy,2026-12-03"},
		"Mixpanel": {want: once,
			content: `{"event":"$mp_web_page_view","properties":{"distinct_id":"$device:1","time":"2026-12-01"}} / ` +
				`{"event":"$identify","properties":{"distinct_id":"ada","$anon_distinct_id":"$device:1","time":"2026-12-02"}} / ` +
				`{"event":"buy","properties":{"distinct_id":"ada","time":"2026-12-03"}}`},
		"Mixpanel's device with a user": {want: "[buy] [1 0 1] 1 users", columns: `visitors from "properties.$device_id"`,
			content: strings.Repeat(mixpanelLine("$device:1", 1, ""), 150) + mixpanelLine("ada", 3, `,"$device_id":1,"$user_id":"ada"`)},
		"Mixpanel's device without a prefix": {want: "[buy] [1 0 1] 1 users",
			content: mixpanelLine("d1", 1, `,"$device_id":"d1"`) + mixpanelLine("ada", 3, `,"$device_id":"d1","$user_id":"ada"`)},
		"Mixpanel's distinct ID that lags": {want: "[buy] [1 1 1] 1 users",
			content: mixpanelLine("$device:1", 1, "") + mixpanelLine("$device:1", 2, `,"$user_id":"ada"`) + mixpanelLine("ada", 3, "")},
		"Mixpanel's device without a user": {want: "[buy] [1 0 1] 2 users",
			content: mixpanelLine("$device:1", 1, `,"$device_id":1`) + mixpanelLine("ada", 3, `,"$device_id":1`)},
		"a price": {want: "[$5 off] [1 0 0] 1 users, 1 left out", columns: `"$autocapture"`,
			content: "user,event,date / ada,$5 off,2026-12-01 / bob,$autocapture,2026-12-02"},
		"our own export": {want: "[$pageview $sale] [1 1 0] 2 users, 0 left out",
			content: "user,date,event,program / ada,2026-12-01,$pageview, / bob,2026-12-02,$sale,"},
		"a name asked for": {want: "[$sale] [1 0 0] 1 users, 0 left out",
			content: "user,event,date / ada,$sale,2026-12-01 / bob,buy,2026-12-02",
			options: importer.Options{Event: "$sale", Where: []string{"event=$sale"}}},
		"nothing else":      {content: identify, want: `the file has only an SDK's own events, which make nobody active: "$identify"`},
		"no vendor's":       {content: "user_id,distinct_id,event,date / 1,2,buy,2026-12-01", want: "several columns could hold the user"},
		"a link of no date": {content: view + strings.Replace(identify, "2026-12-02T10:00:00Z", "soon", 1), want: "1 of 2 rows are bad"},
	} {
		got, columns := history(t, c.content, c.options)
		if !strings.HasPrefix(got, c.want) || !strings.Contains(columns, c.columns) {
			t.Errorf("%s:\ngot  %s (%s)\nwant %s (%s)", name, got, columns, c.want, c.columns)
		}
	}
}
