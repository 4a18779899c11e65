package audience_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
)

func TestNotMeansKnownUsers(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	var rows []string
	for i := range 100 {
		rows = append(rows, fmt.Sprintf("%d 2026-01-0%d", i, 4+i/95))
	}
	w.Load("active", rows...)
	list := Must(w.Audiences.Save(ctx, bitstore.NewAudience{Name: "list", Users: []string{"7", "never seen", "7"}}))
	Check(w.Presence.Heartbeat(ctx, "only online"))
	Same(t, "not active", w.Count(bitstore.Not(bitstore.Did("active", w.Today(), w.Today()))), 95)
	Same(t, "the list", w.Members(list.Users()), []string{"7", "never seen"})
}

func TestUnionAndIntersectionAcrossShards(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.Load("active", "1 2026-01-01", "2 2026-01-01..2026-01-02", "3 2026-01-02")
	days := []bitstore.Rule{{Op: "did", Name: "active", Last: 1, Ago: 4}, {Op: "did", Name: "active", Last: 1, Ago: 3}}
	Same(t, "union and intersection", []int{w.Count(bitstore.Rule{Op: "or", Of: days}), w.Count(bitstore.AllOf(days...))}, []int{3, 1})
}

func TestRulesPastTheLimitsAreRefused(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	known := bitstore.Rule{Op: bitstore.OpKnown}
	deep := known
	for range 7 {
		deep = bitstore.Not(deep)
	}
	saved := Must(w.Audiences.Save(ctx, bitstore.NewAudience{Name: "deep", Rule: &deep})).Users()
	Same(t, "at the limit", w.Count(bitstore.AllOf(known, saved)), 0)
	Refused(t, ErrOf(w.Audiences.Save(ctx, bitstore.NewAudience{Name: "deeper", Rule: &saved})), bitstore.Invalid, "8 deep")
	for mentions, rule := range map[string]bitstore.Rule{
		"12 deep":       bitstore.Not(bitstore.Not(bitstore.Not(bitstore.Not(saved)))),
		"80 conditions": bitstore.AllOf(slices.Repeat([]bitstore.Rule{known}, 81)...),
		`"purchse"`:     {Op: "did", Name: "purchse", Last: 7},
		"at most 7":     {Op: "did", Name: "active", Last: 7, Min: 8},
		"needs from":    {Op: "did", Name: "active"},
		`"gift"`:        {Op: "mark", Name: "gift"},
		"at least one":  {Op: "and"},
	} {
		Refused(t, ErrOf(w.Audiences.Count(ctx, rule)), bitstore.Invalid, mentions)
	}
}
