package cli_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// load keeps checking in and tracking new users, and remembers what was acknowledged.
type load struct {
	server atomic.Pointer[server]
	key    string
	stop   atomic.Bool
	mu     sync.Mutex
	acked  map[string][]string // users, by event
	seen   map[int]int         // answers, by status
}

// request is something that each user sends, and the event that shows that it was stored.
type request struct{ event, route, body string }

var firstRequests = []request{
	{"checkin", "POST /api/v1/users/USER/checkins", ""},
	{"checkin", "POST /api/v1/users/USER/checkins", ""},
	{"buy", "POST /api/v1/events", `{"events":[{"user":"USER","event":"buy"}]}`},
}

// laterRequests are unknown to the first release.
var laterRequests = []request{
	{"checkin:p", "POST /api/v1/users/USER/programs/p/checkins", `{"timezone":"` + aroundNoon() + `"}`},
	{"checkin:habit", "POST /v1/batch", `{"batch":[{"type":"track","userId":"USER","event":"lesson"},` +
		`{"type":"identify","userId":"USER","traits":{"plan":"pro"}}]}`},
	{"linked", "POST /api/v1/events", `{"events":[{"visitor":"phone USER","event":"linked"},{"visitor":"phone USER","user":"USER"}]}`},
	{"posthog", "POST /batch/", `{"batch":[{"distinct_id":"USER","event":"posthog"}]}`},
	{"mixpanel", "POST /import", `[{"event":"mixpanel","properties":{"distinct_id":"USER"}}]`},
	{"amplitude", "POST /2/httpapi", `{"events":[{"user_id":"USER","event_type":"amplitude"}]}`},
	{"sensors", "POST /sa", `data={"type":"track","distinct_id":"USER","login_id":"USER","event":"sensors"}`},
	{"paid[plan=pro]", "POST /api/v1/events", `{"events":[{"user":"USER","event":"paid","properties":{"plan":"pro"}}]}`},
}

func (l *load) write(t *testing.T, writer int, requests []request) {
	for n := 0; !l.stop.Load() && n < 20_000; n++ {
		user, r := fmt.Sprint(writer, "-", n/len(requests)), requests[n%len(requests)]
		event, route, body := r.event, strings.ReplaceAll(r.route, "USER", user), strings.ReplaceAll(r.body, "USER", user)
		status, answer := l.server.Load().try(route, body, "Authorization", "Bearer "+l.key)
		l.mu.Lock()
		l.seen[status]++
		if status/100 == 2 {
			l.acked[event] = append(l.acked[event], user)
		} else if status != 0 {
			t.Errorf("%s: %d %s", route, status, answer)
		}
		l.mu.Unlock()
		time.Sleep(5 * time.Millisecond)
	}
}

// await waits for some more answers of a status.
func (l *load) await(t *testing.T, status int) {
	t.Helper()
	count := func() int {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.seen[status]
	}
	goal := count() + 30
	eventually(t, fmt.Sprint("answers of ", status), func() bool { return count() >= goal })
}

// aroundNoon returns a zone in which midnight is hours away, so that a test sees one day.
func aroundNoon() string { return fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12) }

func TestAnOutageLosesNothingThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	redis := redistest.Start(t, "--appendonly", "yes", "--appendfsync", "always")
	proxy, admin := redistest.NewProxy(t, redis.Addr), redistest.Client(t, redis.URL())
	store := redistest.Open(t, bitstore.Options{URL: redis.URL(), Shards: 8, TimeZone: aroundNoon(), Timeout: time.Minute})
	must(store.Webhooks.Set(t.Context(), "http://127.0.0.1:"+redistest.FreePort())) // so that rewards pile up, to be counted
	s := newShell(t, "PUNCHCARD_REDIS="+proxy.URL())
	l := &load{acked: map[string][]string{}, seen: map[int]int{}}
	l.server.Store(s.start("serve"))
	l.key = must(store.APIKeys.Create(t.Context(), access.APIKey{Name: "app", Scopes: access.Scopes()}))
	for _, setting := range []struct{ route, body string }{
		{"PUT /api/v1/prizes/mug", `{"stock":100000}`},
		{"PUT /api/v1/programs/p", `{"milestones":[{"days":1,"prize":"mug"}]}`},
		{"PUT /api/v1/programs/habit", `{"event":"lesson"}`},
		{"PUT /api/v1/properties/plan", "{}"},
		{"PATCH /api/v1/events/paid", `{"split_by":"plan"}`},
	} {
		l.server.Load().ok(setting.route, setting.body)
	}
	var writers sync.WaitGroup
	defer writers.Wait()
	defer l.stop.Store(true)
	for writer := range 6 {
		writers.Go(func() { l.write(t, writer, slices.Concat(firstRequests, laterRequests)) })
	}
	restartServer := func() {
		l.server.Load().kill()
		l.server.Store(s.start("serve"))
	}
	maxMemory := func(bytes string) func() {
		return func() { check(admin.ConfigSet(t.Context(), "maxmemory", bytes).Err()) }
	}
	for _, outage := range []struct{ begin, end func() }{
		{redis.Kill, func() {
			status, _ := l.server.Load().try("POST /api/v1/users/a/checkins", fmt.Sprintf(`{"date":%q}`, store.Today()-1))
			same(t, "a make-up", status, 503)
			restartServer()
			l.await(t, 202)
			redis.Restart(t)
		}},
		{func() { redis.Signal(syscall.SIGSTOP) }, func() { redis.Signal(syscall.SIGCONT) }},
		{maxMemory("1"), maxMemory("0")},
		{func() { // a password is rotated before the server has it
			check(admin.ConfigSet(t.Context(), "requirepass", "new").Err())
			check(admin.ClientKillByFilter(t.Context(), "TYPE", "normal").Err())
		}, func() {
			check(redistest.Client(t, "redis://:new@"+redis.Addr).ConfigSet(t.Context(), "requirepass", "").Err())
		}},
	} {
		l.await(t, 201)
		outage.begin()
		l.await(t, 202)
		outage.end()
	}
	for lost := range 10 {
		proxy.LoseNextReplyTo(":board-log")
		eventually(t, "a lost reply", func() bool { return proxy.Lost() > lost })
	}
	restartServer()
	l.await(t, 201)
	l.stop.Store(true)
	writers.Wait()

	eventually(t, "the replay", func() bool {
		return strings.Contains(l.server.Load().ok("GET /metrics", ""), "punchcard_spooled_requests 0")
	})
	t.Logf("answers by status: %v", l.seen)
	for event, users := range l.acked {
		stored := "\n" + s.run("", "export", "--event", event)
		for _, user := range users {
			contains(t, stored, fmt.Sprintf("\n%s,%s\n", user, store.Today()))
		}
	}
	for _, user := range redistest.Some(t, l.acked["checkin:habit"]) {
		same(t, "the plan of "+user, must(store.Properties.Of(t.Context(), user))["plan"], "pro")
	}
	checkedIn := 0
	known := must(store.Audiences.Select(t.Context(), rule.Rule{Op: activity.OpKnown}))
	check(known.EachUser(t.Context(), func(users []checkin.User) error {
		for _, u := range users {
			days := u.TotalDays
			for _, program := range []string{"p", "habit"} {
				days += must(store.Users.In(program).Get(t.Context(), u.ID)).TotalDays
			}
			same(t, "points of "+u.ID, u.Points, 10*days)
			checkedIn += days
		}
		return nil
	}))
	inTwoMinutes := func() time.Time { return time.Now().Add(2 * time.Minute) }
	later := redistest.Open(t, bitstore.Options{URL: redis.URL(), Now: inTwoMinutes, Timeout: time.Minute})
	check(later.Programs.SettlePrizes(t.Context())) // a server may have died between holding a mug and its commit
	inP := must(store.Audiences.Count(t.Context(), rule.Rule{Op: checkin.OpProgram, Name: "p", Fact: checkin.FactJoined}))
	same(t, "mugs that are left", *must(store.Prizes.Get(t.Context(), "mug")).Left, 100_000-inP)
	same(t, "rewards", must(store.Webhooks.Backlog(t.Context())).Waiting, checkedIn)
	contains(t, s.run("", "check"), "all agree")
}

func TestAFullSpoolRefuses(t *testing.T) {
	t.Parallel()
	redis := redistest.Start(t)
	withPassword := strings.Replace(redis.URL(), "//", "//default:hunter2@", 1)
	p := newShell(t, "PUNCHCARD_REDIS="+withPassword).start("serve", "--spool-mb", "1", "--log-format", "json")
	redis.Kill()
	batch := `{"events":[` + strings.Repeat(`{"user":"`+strings.Repeat("x", 60)+`"},`, 9999) + `{"user":"a"}]}`
	status, _ := p.try("POST /api/v1/events", batch)
	same(t, "the first batch", status, 202)
	status, answer := p.try("POST /api/v1/events", batch)
	contains(t, fmt.Sprint(status, answer), "503", "spool for that is full")
	for range 3 {
		p.try("POST /api/v1/events", batch)
	}
	p.stop()
	failures := regexp.MustCompile(`"requests are failing".*`).FindAllString(p.log.String(), -1)
	same(t, "lines for four failures", len(failures), 2)
	contains(t, failures[1], `"repeats":3`)
	contains(t, p.log.String(), `"level":"WARN"`, "no persistence")
	same(t, "a secret is logged", strings.Contains(p.log.String(), "hunter2") || strings.Contains(p.log.String(), adminToken), false)
}

func TestAServerSpoolsWhenTheStoreHasANewerFormat(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	o := redistest.Options()
	s := newShell(t, "PUNCHCARD_REDIS="+o.URL, "PUNCHCARD_PREFIX="+o.Prefix, "PUNCHCARD_SHARDS=1", "PUNCHCARD_TIMEZONE="+aroundNoon())
	p := s.start("serve")
	client, key := redistest.Client(t, o.URL), o.Prefix+":{meta}:store"
	identity := must(client.Get(t.Context(), key).Result())
	check(client.Set(t.Context(), key, strings.Replace(identity, `"format":3`, `"format":4`, 1), 0).Err())
	time.Sleep(time.Second) // the longest that a server may go on
	status, _ := p.try("POST /api/v1/users/ada/checkins", "")
	same(t, "a check-in, and the keys of users", []int{status, int(client.Exists(t.Context(), o.Prefix+":{0}:names").Val())}, []int{202, 0})
	p.try("GET /readyz", "")

	check(client.Set(t.Context(), key, identity, 0).Err())
	eventually(t, "the replay", func() bool { status, _ := p.try("GET /api/v1/users/ada", ""); return status == 200 })
	p.stop()
	contains(t, p.log.String(), "this store has format 4")
}
