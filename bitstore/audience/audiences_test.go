package audience_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

func TestNotMeansKnownUsers(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	var rows []string
	for i := range 100 {
		rows = append(rows, fmt.Sprintf("%d 2026-01-0%d", i, 4+i/95))
	}
	w.Load("active", rows...)
	list := Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "list", Users: []string{"7", "never seen", "7"}}))
	Check(w.Presence.Heartbeat(ctx, "only online"))
	Same(t, "not active", w.Count(rule.Not(activity.Did("active", w.Today(), w.Today()))), 95)
	Same(t, "the list", w.Members(list.Users()), []string{"7", "never seen"})
}

func TestUnionAndIntersectionAcrossShards(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.Load("active", "1 2026-01-01", "2 2026-01-01..2026-01-02", "3 2026-01-02")
	days := []rule.Rule{{Op: "did", Name: "active", Last: 1, Ago: 4}, {Op: "did", Name: "active", Last: 1, Ago: 3}}
	Same(t, "union and intersection", []int{w.Count(rule.Rule{Op: "or", Of: days}), w.Count(rule.AllOf(days...))}, []int{3, 1})
}

func TestRulesPastTheLimitsAreRefused(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	known := rule.Rule{Op: activity.OpKnown}
	deep := known
	for range 7 {
		deep = rule.Not(deep)
	}
	saved := Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "deep", Rule: &deep})).Users()
	Same(t, "at the limit", w.Count(rule.AllOf(known, saved)), 0)
	Refused(t, ErrOf(w.Audiences.Save(ctx, audience.NewAudience{Name: "deeper", Rule: &saved})), fault.Invalid, "8 deep")
	for mentions, rule := range map[string]rule.Rule{
		"12 deep":       rule.Not(rule.Not(rule.Not(rule.Not(saved)))),
		"80 conditions": rule.AllOf(slices.Repeat([]rule.Rule{known}, 81)...),
		`"purchse"`:     {Op: "did", Name: "purchse", Last: 7},
		"at most 7":     {Op: "did", Name: "active", Last: 7, Min: 8},
		"needs from":    {Op: "did", Name: "active"},
		`"gift"`:        {Op: "mark", Name: "gift"},
		"at least one":  {Op: "and"},
	} {
		Refused(t, ErrOf(w.Audiences.Count(ctx, rule)), fault.Invalid, mentions)
	}
}
