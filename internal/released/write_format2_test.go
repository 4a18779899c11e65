package released_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/alert"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// What format 2 adds to a fixture.

func (s *server) mustSend(requests string) {
	s.t.Helper()
	for _, answer := range s.record(requests, "") {
		if answer.Status >= 400 {
			s.t.Fatalf("%s: %d %s", answer.Request, answer.Status, answer.JSON)
		}
	}
}

// earnWithoutBooks leaves points as an upgrade from format 1 finds them, so that they become an opening balance.
func (s *server) earnWithoutBooks(o bitstore.Options) {
	s.mustSend("POST ~/users/bob/checkins")
	for shard := range o.Shards {
		check(redistest.Client(s.t, o.URL).Del(ctx, fmt.Sprintf("%s:{%d}:books", o.Prefix, shard)).Err())
	}
}

// setUpFormat2 runs before the days of the history.
func (s *server) setUpFormat2(audience string) {
	s.mustSend(`PUT ~/programs/week {"name":"一周","cycle":[5,5,20],"max_freezes":2,"freeze_cost":5,"makeup_cost":1,"day_starts_at":4,"milestones":[{"days":2,"freezes":1},{"days":4,"total":true,"prize":"mug"}]}
		PUT ~/programs/habit {"event":"open"}
		PUT ~/properties/city {"context":"location.city"}
		PUT ~/properties/source {"keep":"first"}
		PATCH ~/events/push {"passive":true}
		PUT ~/event-groups/engaged {"any_of":["open","checkin"]}
		POST ~/views {"name":"by city","page":"/active?by=city","pinned":true}
		POST ~/alerts/channels {"name":"team","service":"slack","url":"http://127.0.0.1:1/hook","digest":true}
		PUT ~/flags/colour {"enabled":true,"percent":0,"variants":[{"key":"a","weight":1,"value":"red"},{"key":"b","weight":2,"value":"blue"}],` +
		`"rules":[{"percent":100,"conditions":[{"op":"audience","values":["` + audience + `"]}]},{"percent":0,"conditions":[{"attribute":"city","op":"in","values":["Oslo"],"negate":true}]}]}
		PUT ~/flags/colour/ramp {"rule":2,"steps":[{"percent":60,"hours":999},{"percent":100}],"guardrails":[{"event":"active"}]}`)
	for n, zone := range append(redistest.Zones(s.t)[:259], "Asia/Singapore") { // so that codes need two bytes
		check(s.Users.SetZone(ctx, "007", zone))
		s.mustSend(fmt.Sprintf(`PATCH ~/users/bob {"properties":{"city":"town %d","source":"ad %[1]d"}}`, n))
	}
}

// liveInFormat2 runs on each of them.
func (s *server) liveInFormat2(day int) {
	if day%4 != 3 {
		s.mustSend(`POST ~/users/ada/programs/week/checkins {"timezone":"America/New_York"}
			POST ~/users/gone/programs/week/checkins`)
	}
	check(s.Alerts.Watch(ctx))
}

// endFormat2 leaves something in every queue.
func (s *server) endFormat2() {
	s.mustSend(`PATCH ~/webhook/subscription {"types":["reward.granted","milestone.reached","streak.at_risk","streak.lost"],"min_streak":1,"hours_before":12}
		PATCH ~/users/ada {"properties":{"city":"Oslo"}}
		POST ~/events {"events":[{"user":"ada","event":"push"}]}
		POST ~/users/bob/points {"id":"gift","points":100}
		POST ~/users/bob/points {"id":"order","points":-30,"reason":"a mug"}
		POST ~/users/bob/points {"id":"refund","points":10,"refunds":"order"}
		POST ~/users/bob/programs/week/checkins {"date":"2026-01-14"}
		POST ~/users/bob/programs/week/checkins
		POST ~/users/bob/programs/week/freezes {"id":"freeze"}`)
	check(errors.Join(s.Maintenance.Pack(ctx), s.Webhooks.QueueReminders(ctx)))
	must(s.Alerts.SendTest(ctx, must(s.Alerts.Channels(ctx))[0].ID, func(context.Context, alert.Destination, alert.Notice) error {
		return errors.New("the chat is down")
	}))
	s.mustSend(`POST ~/events {"events":[{"user":"bob","event":"open","time":"2026-01-03T01:00:00Z"}]}`) // open beside its packed day
}

const spooledInFormat2 = `POST ~/users/张三/programs/week/checkins {"timezone":"Europe/Berlin"}
	POST /v1/identify {"userId":"张三","traits":{"city":"北京"}}`

const writesOfFormat2 = `POST ~/users/bob/points {"id":"order","points":-30,"reason":"a mug"}
	POST ~/users/bob/points {"id":"refund 2","points":21,"refunds":"order"}
	POST ~/users/bob/programs/week/freezes {"id":"freeze"}
	POST ~/users/ada/programs/week/checkins
	PATCH ~/users/bob {"properties":{"city":"town 7","source":"later"}}
	POST ~/flags/colour/ramp {"action":"pause"}
`

func readsOfFormat2() string {
	var requests strings.Builder
	for _, user := range []string{"ada", "bob", "张三", "visitor 1"} {
		for _, path := range []string{"/programs/week", "/programs/week/history", "/programs/habit", "/points", "/events"} {
			fmt.Fprintf(&requests, "GET ~/users/%s%s\n", url.PathEscape(user), path)
		}
	}
	return requests.String() + `GET ~/programs
		GET ~/programs/week/report
		GET ~/programs/week/leaderboards/current
		GET ~/points
		GET ~/properties/city
		GET ~/properties/source
		GET ~/reports/active?event=engaged&by=city&period=week
		GET ~/reports/funnel?steps=open&steps=open
		GET ~/reports/change?measure=daily
		GET ~/views
		GET ~/alerts
		GET ~/alerts/settings
		GET ~/alerts/channels
		GET ~/flags/colour/ramp
		GET ~/flags/colour/variants?rule=2
		POST ~/members {"rule":{"op":"property","name":"source","values":["ad 0"]}}
`
}

// deliverReminders returns what the queue holds, as JSON.
func (s *server) deliverReminders() (messages []string) {
	s.clock.Advance(time.Minute)
	var mu sync.Mutex
	for more := 1; more > 0; {
		more = must(s.Webhooks.DeliverReminders(ctx, func(_ context.Context, _ bitstore.Webhook, m wallet.Message) error {
			mu.Lock()
			defer mu.Unlock()
			messages = append(messages, m.Type+" "+string(m.Data))
			return nil
		}))
	}
	return slices.Sorted(slices.Values(messages))
}
