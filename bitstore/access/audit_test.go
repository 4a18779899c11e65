package access_test

import (
	"encoding/json"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestAuditEntriesAreData(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	Must(w.Checkins.CheckIn(access.WithActor(ctx, "mei"), checkin.Checkin{User: "ada"}))
	w.SaveFlag("f", rollout.FlagSettings{Allow: []string{"ada"}})
	w.SaveFlag("f", rollout.FlagSettings{Allow: []string{"ada", "bob"}})
	Check(w.Users.Erase(ctx, "ada"))
	released := redis.Z{
		Score:  1,
		Member: `{"id":"1","at":"2026-01-01T00:00:00Z","actor":"mei","action":"user.mark","before":"not set","after":"set"}`,
	}
	Check(redistest.Client(t, w.Options.URL).ZAdd(ctx, w.Options.Prefix+":{meta}:audit", released).Err())

	records, _, err := w.Audit.Records(ctx, paging.Page{})
	Check(err)
	data := func(i int) string { return string(Must(json.Marshal(records[i].Data))) }
	Same(t, "a change of a flag", data(1),
		`{"subject":"f","before":[{"name":"allow","value":["(erased)"]}],"after":[{"name":"allow","value":["(erased)","bob"]}]}`)
	Same(t, "a check-in", data(3), `{"subject":"2026-01-05","user_erased":true,"before":[{"name":"not_done"}],`+
		`"after":[{"name":"done"},{"name":"streak","value":1},{"name":"points_paid","value":10}]}`)
	Same(t, "an entry of the first release", []string{data(4), records[4].Before, records[4].After},
		[]string{`{"before":[{"name":"not_set"}],"after":[{"name":"set"}]}`, "not set", "set"})
}
