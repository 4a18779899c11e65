package audience_test

import (
	"slices"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

func TestAConditionCountsEvenIfItCarriesOperands(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	list := Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "list", Users: []string{"ada"}})).Users()
	named := Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "rule", Rule: &list})).Users()
	for _, leaf := range []rule.Rule{{Op: "known"}, {Op: "did", Name: "active", Last: 1}, list, named} {
		leaf.Of = []rule.Rule{{Op: "known"}}
		or := func(n int) rule.Rule { return rule.Rule{Op: "or", Of: slices.Repeat([]rule.Rule{leaf}, n)} }
		Refused(t, ErrOf(w.Audiences.Count(ctx, rule.AllOf(or(50), or(50)))), fault.Invalid, "80 conditions")
		Refused(t, ErrOf(w.Audiences.Count(ctx, rule.AllOf(or(40), or(41)))), fault.Invalid, "80 conditions")
		Must(w.Audiences.Count(ctx, rule.AllOf(or(40), or(40))))
	}
}
