package web_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/handlers"
	"github.com/punchcard-app/punchcard/internal/redistest"
	"github.com/punchcard-app/punchcard/internal/spool"
	"github.com/punchcard-app/punchcard/web"
)

func TestOtherPagesKnowPrograms(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT programs/p", `{"name":"Study"}`, 201, "")
	s.load("checkin:p", "ada 2026-01-12 2026-01-13 2026-01-15", "bob 2026-01-15")
	s.load("checkin", "eve 2026-01-13")
	admin := s.staff(access.Admin)

	repair := admin.open("/repair").press("Show who", "program", "p", "date", "2026-01-14").shows("1 streak ended", "ada")
	repair.press("Grant the day", "reason", "outage").press("Grant")
	s.expect("GET users/ada/programs/p", "", 200, `{"streak":{"current":4}}`)
	s.expect("GET users/eve", "", 200, `{"total_days":1}`)

	admin.open("/audiences/new").press("Count", "kind0", "streak", "n0", "4", "program0", "p").shows("1 user", "“Study”")
	months := admin.open("/users/months").press("Show", "users", "ada", "program", "p")
	same(t, "the month", months.texts("tbody td")[:2], []string{"ada", "4"})
	admin.open("/search?find=study").shows("Study", "Participants")

	s.expect("PUT flags/f", `{"enabled":true,"percent":100}`, 201, "")
	admin.open("/flags/f").press("Save", "min_streak", "4", "streak_program", "p")
	for user, isOn := range map[string]bool{"ada": true, "bob": false} {
		s.expect("POST /ofrep/v1/evaluate/flags/f", `{"context":{"targetingKey":"`+user+`"}}`, 200, fmt.Sprintf(`{"value":%t}`, isOn))
	}
}

func TestAUsersPageOpensOnAProgramThatTheyTakePartIn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT programs/p", `{"name":"Study"}`, 201, "")
	s.expect("PUT programs/q", `{"name":"Festival"}`, 201, "")
	s.load("checkin:p", "ada 2026-01-12", "bob 2026-01-15")
	s.load("checkin:q", "ada 2026-01-14")
	s.load("checkin", "bob 2026-01-13")
	operator := s.staff(access.Operator)
	const chosen = "select[name=program] option[selected]"

	ada := operator.open("/user?id=ada")
	same(t, "the program of her latest day", ada.texts(chosen), []string{"Festival"})
	same(t, "the one that was asked for", ada.press("Switch program", "program", "").texts(chosen), []string{"Daily check-in"})
	same(t, "one who has days in the default one", operator.open("/user?id=bob").texts(chosen), []string{"Daily check-in"})
}

func TestAnImportUsesStoredZonesAndTheProgramsDates(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT programs/p", `{"from":"2026-01-05"}`, 201, "")
	s.expect("PATCH users/ada", `{"timezone":"America/New_York"}`, 200, "")
	const file = "user,time\nada,2026-01-10T03:00:00Z\nbob,2026-01-10T03:00:00Z\nbob,2026-01-04"
	s.staff(access.Admin).preview(file).press("Preview again", "event", "checkin:q").settled().shows("No program has the days “checkin:q”").
		press("Preview again", "event", "checkin:p").settled().shows("is not open on").
		press("Preview again", "skip_bad_rows", "true").settled().press("Import").settled().shows("Imported 2 new")
	s.expect("GET users/ada/programs/p/history", "", 200, `{"runs":[{"start":"2026-01-09"}]}`)
	s.expect("GET users/bob/programs/p/history", "", 200, `{"runs":[{"start":"2026-01-10"}]}`)
}

func TestProgramsThroughSegmentAndTheSpool(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t)
	s := newSiteOn(t, bitstore.Options{URL: server.URL(), Shards: 2})
	waiting := must(spool.Open(t.TempDir(), server.URL(), 1<<20))
	t.Cleanup(func() { check(waiting.Close()) })
	s.serve(web.Config{Config: handlers.Config{Store: s.Store}, Spool: waiting})
	s.expect("PUT programs/p", `{}`, 201, "")
	s.expect("PUT programs/study", `{"event":"lesson","daily_points":3}`, 201, "")
	s.expect("PATCH users/ada", `{"timezone":"Pacific/Honolulu"}`, 200, "") // where it is 23:00 on the 14th
	s.expect("POST /v1/track", `{"userId":"bob","event":"lesson"}`, 200, "")
	s.expect("GET users/bob/programs/study", "", 200, `{"done":true,"points":3}`)

	client := redistest.Client(t, server.URL())
	check(client.ConfigSet(ctx, "maxmemory", "1").Err())
	s.expect("POST users/ada/programs/p/checkins", "", 202, "")
	s.expect("POST users/eve/programs/p/checkins", `{"timezone":"Pacific/Honolulu"}`, 202, `{"date":"2026-01-14"}`)
	s.expect("POST /v1/track", `{"userId":"ada","event":"lesson"}`, 200, "")
	check(client.ConfigSet(ctx, "maxmemory", "0").Err())
	s.clock.Advance(2 * time.Hour)
	same(t, "replayed", must(spool.Intake{Store: s.Store, Spool: waiting}.Replay(ctx)), 3)
	for _, route := range []string{"ada/programs/p", "eve/programs/p", "ada/programs/study"} {
		s.expect("GET users/"+route, "", 200, `{"today":"2026-01-15","done":false,"streak":{"current":1,"end":"2026-01-14"}}`)
	}
	s.expect("GET users/ada", "", 200, `{"points":13}`)
}
