package bitstore_test

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
)

// compareFlag saves a flag on one server and evaluates it on the other. Its percentages are 0 or 100, and one variant has all
// the weight, so the model needs no hash.
func (m *machine) compareFlag(t *rapid.T) {
	all := func(t *rapid.T) float64 { return rapid.SampledFrom([]float64{0, 100}).Draw(t, "percent") }
	value := rapid.SampledFrom([]string{"c0", "c1", "c2", "c14"})
	condition := rapid.Custom(func(t *rapid.T) rollout.Condition {
		return rollout.Condition{
			Attribute: rapid.SampledFrom([]string{"city", "source"}).Draw(t, "attribute"), Op: "in",
			Values: rapid.SliceOfN(value, 1, 3).Draw(t, "values"), Negate: rapid.Bool().Draw(t, "negate"),
		}
	})
	s := rollout.FlagSettings{
		Enabled: true, Percent: all(t), MinStreak: rapid.IntRange(0, 1).Draw(t, "streak"),
		Variants: []rollout.Variant{{Key: "never", Value: []byte("1")}, {Key: "always", Weight: 1, Value: []byte("2")}},
		Targeting: rapid.SliceOfN(rapid.Custom(func(t *rapid.T) rollout.Targeting {
			return rollout.Targeting{Percent: all(t), Conditions: rapid.SliceOfN(condition, 1, 2).Draw(t, "conditions")}
		}), 1, 3).Draw(t, "rules"),
	}
	m.SaveFlag("f", s)
	sentCity := rapid.SampledFrom([]string{"", "c1"}).Draw(t, "the city in the context")
	for id, u := range m.users {
		e, values := rollout.Evaluation{User: id, Flag: "f"}, map[string]string{"city": u.values["city"], "source": u.values["source"]}
		if sentCity != "" {
			e.Context, values["city"] = fmt.Sprintf(`{"city":%q}`, sentCity), sentCity
		}
		fails := func(c rollout.Condition) bool { return slices.Contains(c.Values, values[c.Attribute]) == c.Negate }
		rule, percent, want := 0, s.Percent, "0"
		matches := func(r rollout.Targeting) bool { return !slices.ContainsFunc(r.Conditions, fails) }
		if at := slices.IndexFunc(s.Targeting, matches); at >= 0 {
			rule, percent = at+1, s.Targeting[at].Percent
		}
		if u.checkins().current(m.today()) < s.MinStreak {
			rule = 0
		} else if percent == 100 {
			want = "2"
		}
		got := Must(m.other.Flags.Explain(ctx, e))[0]
		Same(t, "the rule and the value of "+id, fmt.Sprint(got.Rule, got.Value), fmt.Sprint(rule, want))
	}
}
