package released_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

var newFixture = flag.String("write-fixture", "", "write the fixture of a new format into this folder")

var fixtureUsers = []string{"ada", "bob", "张三", "007", "a/b {c}", "lapsed", "gone", "half gone", "never seen"}

func TestWriteFixture(t *testing.T) {
	if *newFixture == "" {
		t.Skip("-write-fixture names no folder")
	}
	f, proxy := fixture(*newFixture), redistest.NewProxy(t, redistest.Start(t).Addr)
	check(os.MkdirAll(f.path("spool"), 0o700))
	o := bitstore.Options{URL: proxy.URL() + "?max_retries=-1", Prefix: "pc", Shards: 2, TimeZone: "Asia/Shanghai"}
	s := newServer(t, o, f.path("spool"))
	key := s.liveAHistory(o)
	proxy.LoseNextReplyTo(":erasing")
	if s.Users.Erase(ctx, "half gone") == nil {
		t.Fatal("the erasure was not cut short")
	}
	for s.Ping(ctx) != nil {
		time.Sleep(10 * time.Millisecond)
	}
	keys := readKeys(t, o)
	writeLines(f, "keys.jsonl", keys)
	if diff := cmp.Diff(keys, readLines[rawKey](f, "keys.jsonl")); diff != "" {
		t.Fatal("the file does not hold the keys as they are:\n", diff)
	}
	check(s.spool.Close())

	down := newServer(t, nowhere(), f.path("spool"))
	down.clock.Advance(-24 * time.Hour)
	down.record(`POST ~/users/bob/checkins {"note":"from the spool"}
		POST ~/users/gone/checkins
		POST ~/events {"events":[{"user":"spooled","event":"share"},{"user":"ada","event":"buy","time":"2026-01-02T01:00:00Z"}]}`, key)
	down.clock.Set(frozenAt)
	down.record("POST ~/users/spooled/checkins\n"+spooledInFormat2, key)
	check(down.spool.Close())
	writeLines(f, "outage.jsonl", newServer(t, nowhere(), f.copyOfSpool(t)).record(outageRequests, key))

	s = f.open(t)
	writeLines(f, "surface.jsonl", s.surface().lines())
	writeLines(f, "reads.jsonl", append(s.record(s.readRequests(), ""), s.record("GET ~/users/ada\nGET ~/audit", key)...))
	var backup bytes.Buffer
	check(errors.Join(s.Maintenance.Backup(ctx, &backup), os.WriteFile(f.path("backup"), backup.Bytes(), 0o600)))
	writeLines(f, "reminders.jsonl", f.open(t).deliverReminders())
	writeLines(f, "rewards.jsonl", s.deliverRewards())
	s = f.open(t)
	s.replaySpool()
	writes := s.record(writesOfFormat2+writeRequests+s.readRequests(), "")
	for i := range writes {
		writes[i].JSON = randomValues.ReplaceAll(writes[i].JSON, []byte("${1}"+anyText+`"`))
	}
	writeLines(f, "writes.jsonl", writes)
}

// randomValues matches the IDs of audit entries.
var randomValues = regexp.MustCompile(`("id":")[\w-]{16}"`)

func (s *server) record(requests, key string) (answers []exchange) {
	for line := range strings.Lines(requests) {
		if line = strings.TrimSpace(line); line != "" {
			answers = append(answers, s.send(line, key))
		}
	}
	return answers
}

// liveAHistory puts something of every kind into the store, and returns an API key.
func (s *server) liveAHistory(o bitstore.Options) string {
	staff, random := bitstore.WithActor(ctx, "mei"), rand.New(rand.NewPCG(1, 1))
	s.clock.Set("2026-01-01T09:00:00Z")
	must(s.Accounts.Create(staff, bitstore.NewAccount{Name: "mei", Password: "correct horse", Role: bitstore.Admin}))
	s.record("POST /signin name=mei&password=correct+horse\nPOST /signin name=mei&password=wrong", "")
	key := must(s.APIKeys.Create(staff, bitstore.APIKey{Name: "app", Scopes: []bitstore.Scope{"read", "checkins", "events", "evaluate"}}))
	check(s.UpdateSettings(staff, func(rules *bitstore.Settings) {
		rules.MakeupQuota, rules.Milestones = 5, []bitstore.Milestone{{Days: 3, Points: 100}, {Days: 7, Points: 50, Repeat: true}}
	}))
	im := s.NewImport()
	for day := s.Today() - 70; day < s.Today(); day++ {
		check(im.Add("ada", "checkin", day))
		for _, user := range fixtureUsers[1:8] {
			if n := random.IntN(10); n < 7 {
				check(im.Add(user, []string{"checkin", "buy"}[n/5], day))
			}
		}
	}
	must(im.Commit(staff, nil))
	s.earnWithoutBooks(o)
	list := must(s.Audiences.Save(staff, bitstore.NewAudience{Name: "listed", Users: []string{"ada", "bob", "gone", "never seen"}}))
	buyers := &bitstore.Rule{Op: "did", Name: "buy", Last: 10, Min: 2}
	s.setUpFormat2(must(s.Audiences.Save(staff, bitstore.NewAudience{Name: "buyers", Rule: buyers})).ID)
	must(s.Audiences.Save(staff, bitstore.NewAudience{Name: "buyers then", Rule: buyers, Snapshot: true}))
	s.mustSend(`PUT ~/flags/half {"enabled":true,"percent":10,"allow":["gone","ada"]}
		PUT ~/flags/half {"enabled":true,"percent":50,"allow":["gone","ada"],"deny":["007"]}
		PUT ~/flags/keen {"enabled":true,"percent":100,"min_streak":2,"audience":"` + list.ID + `"}
		PUT ~/flags/old {"enabled":true,"percent":1,"archived":true}`)
	for day := range 14 {
		for n := range 30 {
			if user := fmt.Sprint("visitor ", n); random.IntN(3) == 0 {
				must(s.Flags.Evaluate(ctx, bitstore.Evaluation{User: user}))
				check(s.Activity.Track(ctx, bitstore.Event{User: user, Name: "open"}))
			}
		}
		for n, user := range fixtureUsers[:5] {
			if n == 0 || (day < 11 && random.IntN(4) > 0) {
				must(s.Checkins.CheckIn(ctx, bitstore.Checkin{User: user, Source: "ios", Note: []string{"", "早"}[day%2]}))
			}
		}
		s.liveInFormat2(day)
		check(s.Flags.Flush(ctx))
		s.clock.Advance(24 * time.Hour)
	}
	s.mustSend(`PUT ~/webhook {"url":"http://127.0.0.1:1/hook"}
		POST ~/users/ada/checkins {"note":"early"}
		POST ~/users/bob/checkins {"date":"2026-01-13"}
		POST /signin name=mei&password=correct+horse
		POST /user/checkin?id=007
		POST ~/users/ada/corrections {"kind":"revoke","date":"2026-01-04","reason":"a test account"}
		POST ~/users/007/corrections {"kind":"grant","date":"2026-01-14","reason":"outage"}
		POST ~/users/gone/corrections {"kind":"points","points":25,"reason":"goodwill"}
		POST ~/repairs/2026-01-12 {"reason":"outage"}
		PUT ~/users/ada/marks/gift
		PUT ~/users/gone/marks/gift
		PUT ~/users/ada/presence
		PUT ~/users/only%20online/presence
		PUT ~/events/checkin/limit {"keep_days":40}
		PUT ~/events/buy/limit {"keep_days":60}
		POST /ofrep/v1/evaluate/flags {"context":{"targetingKey":"stranger"}}
		DELETE ~/users/gone`)
	s.endFormat2()
	check(errors.Join(s.Flags.Flush(ctx), s.Maintenance.Expire(ctx)))
	must(s.Webhooks.Deliver(ctx, func(context.Context, bitstore.Webhook, bitstore.Grant) error { return errors.New("connection refused") }))
	return key
}

func (s *server) readRequests() string {
	var requests strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&requests, format+"\n", args...) }
	for _, user := range fixtureUsers {
		for _, path := range []string{"", "/history", "/calendar", "/calendar?month=2025-12", "/marks", "/marks/gift", "/presence", "/flags"} {
			add("GET ~/users/%s%s", url.PathEscape(user), path)
		}
	}
	for _, board := range []string{"current", "longest", "month"} {
		add("GET ~/leaderboards/%[1]s\nGET ~/leaderboards/%[1]s/users/bob\nGET ~/leaderboards/%[1]s/top.csv", board)
	}
	for _, report := range []string{"active", "trailing", "lifecycle", "stickiness", "retention"} {
		add("GET ~/reports/%[1]s?periods=7\nGET ~/reports/%[1]s.csv?period=week&periods=3\nGET ~/reports/%[1]s?event=checkin&from=2025-11-01", report)
	}
	for _, a := range must(s.Audiences.List(ctx)) {
		add("GET ~/audiences/%[1]s\nGET ~/reports/retention?audience=%[1]s&cohort=recurring&mode=on-or-after&period=week&periods=2", a.ID)
	}
	for _, rule := range []string{
		`"known"`, `"online"`, `"streak","min":2`, `"mark","name":"gift"`, `"first","name":"checkin","from":"2025-10-01","to":"2025-10-23"`,
		`"did","name":"open","last":7,"min":3`, `"exposed","name":"half","on":true,"last":30,"stretch":2`, `"exposed","name":"keen","last":1`,
		`"not","of":[{"op":"xor","of":[{"op":"did","name":"buy","last":20},{"op":"streak"}]}]`, `"nonsense"`,
		`"retained","name":"open","last":14,"return":{"event":"open","period":"day","after":1}`,
	} {
		add(`POST ~/members {"rule":{"op":%s}}`, rule)
	}
	return requests.String() + readsOfFormat2() + `GET ~/events
		GET ~/events.csv
		GET ~/events/buy/export.csv
		GET ~/audiences
		GET ~/marks
		GET ~/presence
		GET ~/settings
		GET ~/webhook
		GET ~/audit?limit=1000
		GET ~/repairs/2026-01-13
		POST ~/calendars {"users":["ada","never seen"]}
		POST ~/members.csv {"rule":{"op":"known"}}
		GET ~/flags
		GET ~/flags/half/history
		GET ~/flags/half/exposure
		GET ~/flags/half/impact
		POST ~/flags/half/preview {"enabled":true,"percent":80,"min_streak":1}`
}

const outageRequests = `POST /ofrep/v1/evaluate/flags {"context":{"targetingKey":"ada"}}
	POST /ofrep/v1/evaluate/flags/half {"context":{"targetingKey":"007"}}
	POST ~/users/ada/checkins
	GET ~/users/ada`

// writeRequests change the store through the API, Segment's routes and the dashboard's forms.
const writeRequests = `POST ~/users/bob/checkins {"source":"web"}
	POST ~/users/ada/checkins
	POST ~/users/张三/checkins {"date":"2026-01-14"}
	POST ~/users/张三/checkins {"date":"2026-01-01"}
	POST ~/users/ada/corrections {"kind":"grant","date":"2026-01-04","reason":"a mistake"}
	POST ~/events {"events":[{"user":12345678901234567890,"event":"buy"}]}
	POST ~/events {"events":[{"user":"ada","event":"checkin"}]}
	POST /v1/track {"userId":"seg","event":"buy","timestamp":"2026-01-10T00:00:00Z"}
	POST /v1/batch {"batch":[{"type":"page","anonymousId":"anon"},{"type":"track","userId":"seg"}]}
	POST /ofrep/v1/evaluate/flags/none {"context":{"targetingKey":"ada"}}
	PATCH ~/settings {"daily_points":12}
	POST ~/flags/half/rollback {"revision":1}
	DELETE ~/users/half%20gone
	DELETE ~/users/007
	DELETE ~/events/buy
	DELETE ~/users/ada/presence
	POST /signin name=mei&password=correct+horse
	POST /user/checkin?id=lapsed
	POST /user/checkin?id=lapsed date=2026-01-14
	POST /user/correct?id=lapsed kind=revoke&date=2026-01-14&reason=wrong+user&confirmed=yes
	POST /user/points?id=lapsed points=-5&points_reason=a+mug
	POST /user/mark?id=lapsed mark=vip
	POST /user/mark?id=ada clear=gift
	POST /repair date=2026-01-13&reason=outage&confirmed=yes
	POST /marks/delete mark=gift&confirmed=yes
	POST /events/delete event=share&confirmed=yes
	POST /storage/limit event=open&keep_days=90&confirmed=yes
	POST /flags key=new&description=a+new+one
	POST /flags/new/percent percent=5&revision=1
	POST /flags/new/switch enabled=false
	POST /flags/new percent=7&min_streak=1&allow=ada&deny=bob&description=changed&revision=3&save=1
	POST /flags/new/rollback to=2&seen=4&confirmed=yes
	POST /flags/new/archive archived=true&revision=5&confirmed=yes
	POST /settings daily_points=9&makeup_days=2&makeup_quota=1&presence_window=60&cors_origins=https://app.example.com&days0=5&points0=20&repeat0=true
	POST /settings/webhook url=http://127.0.0.1:2/other
	POST /accounts name=sam&password=correct+horse&role=viewer
	POST /accounts/role account=sam&new_role=operator
	POST /accounts/remove account=sam&confirmed=yes
	POST /user/erase?id=a/b+{c} confirmed=yes
	POST /password current=correct+horse&password=another+horse
	POST /signout
`
