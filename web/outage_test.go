package web_test

import (
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/handlers"
	"github.com/punchcard-app/punchcard/internal/redistest"
	"github.com/punchcard-app/punchcard/internal/spool"
	"github.com/punchcard-app/punchcard/web"
)

// spoolingSite has a spool, and a proxy in front of its Redis.
type spoolingSite struct {
	*site
	proxy  *redistest.Proxy
	intake spool.Intake
}

func newSpoolingSite(t *testing.T) spoolingSite {
	proxy := redistest.NewProxy(t, redistest.Start(t).Addr)
	s := newSiteOn(t, bitstore.Options{URL: proxy.URL(), Shards: 2, Timeout: time.Minute})
	intake := spool.Intake{Store: s.Store, Spool: must(spool.Open(t.TempDir(), "the store", 1<<20))}
	t.Cleanup(func() { _ = intake.Spool.Close() })
	s.serve(web.Config{Config: handlers.Config{Store: s.Store}, Spool: intake.Spool})
	return spoolingSite{s, proxy, intake}
}

func (s spoolingSite) beginOutage() {
	s.proxy.Refuse("\r\n", "ERR max requests limit exceeded. Limit: 10000, Usage: 10000")
}

func (s spoolingSite) endOutage() {
	s.proxy.Refuse("", "")
	must(s.intake.Replay(ctx))
	same(s.t, "requests left in the spool", s.intake.Spool.Len(), 0)
}

func TestUserTokensCheckInDuringAnOutage(t *testing.T) {
	t.Parallel()
	s := newSpoolingSite(t)
	s.expect("PUT programs/habit", `{"event":"lesson"}`, 201, "")
	s.expect("POST users/gone/checkins", "", 201, "")
	ada, gone := s.token("ada"), s.token("gone")
	s.expect("DELETE users/gone", "", 204, "")
	s.clock.Advance(time.Minute)

	s.beginOutage()
	s.expect("POST users/ada/checkins", "", 202, `{"date":"2026-01-15","queued":true}`, ada...)
	s.expect("POST users/gone/checkins", "", 202, "", gone...)
	s.expect("POST users/bob/checkins", "", 403, "", ada...)
	s.expect("POST users/ada/programs/habit/checkins", "", 403, `{"code":"event_is_checkin"}`, ada...)
	s.expect("POST users/ada/checkins", `{"date":"2026-01-14"}`, 503, "", ada...)
	s.expect("POST users/ada/checkins", `{"timezone":"Nowhere"}`, 422, "", ada...)
	s.expect("GET users/ada", "", 503, "", ada...)
	s.endOutage()

	s.expect("GET users/ada", "", 200, `{"total_days":1,"points":10}`)
	s.expect("GET users/gone", "", 404, "")
	s.expect("GET drops", "", 200, `{"drops":[{"cause":"erased_user","count":1}]}`)
}

func TestTheCheckInPageInAnOutage(t *testing.T) {
	t.Parallel()
	s := newSpoolingSite(t)
	b := newBrowser(s.site)
	addresses := []string{s.screenOf("ada", "lang=en"), s.screenOf("ada", "lang=zh-CN")}
	s.beginOutage()
	for i, saved := range []string{"Your check-in is saved", "签到已保存"} {
		b.look(390, looks[i].scheme)
		b.open(addresses[i])
		b.until(`document.querySelector("#check-in")`)
		b.screenshot("screen-outage-" + looks[i].scheme)
		b.tap("check-in", saved)
		b.screenshot("screen-saved-" + looks[i].scheme)
		b.checkAccessible("the saved check-in")
	}
	s.endOutage()
	s.expect("GET users/ada", "", 200, `{"total_days":1,"points":10}`)
}

func TestAnOutageRefusesWhatItCanAndCountsTheRest(t *testing.T) {
	t.Parallel()
	s := newSpoolingSite(t)
	members := must(s.Audiences.Save(ctx, audience.NewAudience{Name: "Members", Users: []string{"bob"}}))
	s.expect("PUT programs/club", `{"audience":"`+members.ID+`"}`, 201, "")
	s.expect("PUT programs/ended", `{"ended":true}`, 201, "")
	s.expect("PUT programs/later", `{"from":"2026-02-01"}`, 201, "")
	s.clock.Advance(time.Minute)

	s.beginOutage()
	s.expect("POST users/ada/programs/missing/checkins", "", 404, `{"code":"program_not_found"}`)
	s.expect("POST users/ada/programs/ended/checkins", "", 422, `{"code":"program_closed"}`)
	s.expect("POST users/ada/programs/later/checkins", "", 422, `{"code":"program_closed"}`)
	s.expect("POST users/ada/programs/club/checkins", "", 202, "")
	s.endOutage()
	s.expect("GET drops", "", 200, `{"drops":[{"cause":"checkin_refused","count":1,"example":"club: not_eligible"}]}`)
}

func TestAManagedRedisThatRefusesWritesOrScripts(t *testing.T) {
	t.Parallel()
	s := newSpoolingSite(t)
	s.proxy.Refuse("evalsha", "ERR DB capacity quota exceeded")
	s.expect("POST users/ada/checkins", "", 202, "")
	s.expect("POST users/ada/points", `{"id":"gift","points":5}`, 503, `{"code":"redis_over_quota"}`)
	s.proxy.Refuse("evalsha",
		"ERR bad lua script for redis cluster, all the keys that the script uses should be passed using the KEYS array")
	s.expect("GET /readyz", "", 503, `{"code":"redis_refuses_scripts"}`)
	s.expect("POST users/bob/checkins", "", 202, "")
	s.endOutage()
	s.expect("GET /readyz", "", 200, "")
	same(t, "users", must(s.Users.Count(ctx)), 2)
}
