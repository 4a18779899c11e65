package audience_test

import (
	"slices"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
)

func TestAConditionCountsEvenIfItCarriesOperands(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	list := Must(w.Audiences.Save(ctx, bitstore.NewAudience{Name: "list", Users: []string{"ada"}})).Users()
	named := Must(w.Audiences.Save(ctx, bitstore.NewAudience{Name: "rule", Rule: &list})).Users()
	for _, leaf := range []bitstore.Rule{{Op: "known"}, {Op: "did", Name: "active", Last: 1}, list, named} {
		leaf.Of = []bitstore.Rule{{Op: "known"}}
		or := func(n int) bitstore.Rule { return bitstore.Rule{Op: "or", Of: slices.Repeat([]bitstore.Rule{leaf}, n)} }
		Refused(t, ErrOf(w.Audiences.Count(ctx, bitstore.AllOf(or(50), or(50)))), bitstore.Invalid, "80 conditions")
		Refused(t, ErrOf(w.Audiences.Count(ctx, bitstore.AllOf(or(40), or(41)))), bitstore.Invalid, "80 conditions")
		Must(w.Audiences.Count(ctx, bitstore.AllOf(or(40), or(40))))
	}
}
