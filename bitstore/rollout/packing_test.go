package rollout_test

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestPackingReadsOldRevisionsOnlyWhenTheirFlagHasDaysToPack(t *testing.T) {
	t.Parallel()
	server, clock := redistest.Start(t), redistest.NewClock("2026-01-05T09:00:00Z")
	o := bitstore.Options{URL: server.URL(), Prefix: "p", Shards: 1, Now: clock.Now}
	w := &World{T: t, Clock: clock, Options: o, Store: redistest.Open(t, o)}
	for revision := range 20 {
		w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: float64(20 + revision)})
		w.Decide(fmt.Sprint(revision))
		Check(w.Flags.Flush(ctx))
	}
	w.NextDay()
	w.NextDay()
	Check(w.Maintenance.Pack(ctx))
	for _, day := range redistest.Some(t, w.RawDays()) {
		Same(t, day.Key+" is a pack", strings.Contains(day.Key, ":pack:"), true)
	}
	server.Await(t, "OK", "config", "resetstat")
	Check(w.Maintenance.Pack(ctx))
	calls := regexp.MustCompile(`cmdstat_hgetall:calls=(\d+)`).FindStringSubmatch(server.Await(t, "", "info", "commandstats"))
	if n := Must(strconv.Atoi(calls[1])); n > 8 { // two events, the flag's two values, and the books
		t.Errorf("packing nothing took %d HGETALLs", n)
	}
}
