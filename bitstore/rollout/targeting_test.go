package rollout_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func when(percent float64, conditions ...rollout.Condition) rollout.Targeting {
	return rollout.Targeting{Percent: percent, Conditions: conditions}
}

func is(attribute, op string, values ...string) rollout.Condition {
	return rollout.Condition{Attribute: attribute, Op: op, Values: values}
}

func variants(weights ...int) (all []rollout.Variant) {
	for n, weight := range weights {
		all = append(all, rollout.Variant{Key: fmt.Sprint("v", n), Weight: weight, Value: fmt.Append(nil, n+1)})
	}
	return all
}

func explain(w *World, user, flag, attributes string) rollout.Decision {
	return Must(w.Flags.Explain(ctx, rollout.Evaluation{User: user, Flag: flag, Context: attributes}))[0]
}

// unleashConstraint returns the condition that says the same.
func unleashConstraint(c gjson.Result) rollout.Condition {
	op, negate := strings.ToLower(c.Get("operator").String()), c.Get("inverted").Bool()
	if op == "not_in" {
		op, negate = "in", !negate
	}
	op = strings.NewReplacer("str_", "", "num_", "", "date_", "").Replace(op)
	condition := rollout.Condition{
		Attribute:  c.Get("contextName").String(),
		Op:         op,
		Negate:     negate,
		IgnoreCase: c.Get("caseInsensitive").Bool(),
	}
	for _, value := range append(c.Get("values").Array(), c.Get("value").Array()...) {
		condition.Values = append(condition.Values, value.String())
	}
	return condition
}

func TestOperatorsFollowUnleashsSpecification(t *testing.T) {
	t.Parallel()
	w, cases := NewWorld(t, "UTC", "2026-01-01T09:00:00Z"), 0
	for _, name := range []string{"13-constraint-operators", "14-constraint-semver-operators"} {
		folder := filepath.Join(os.Getenv("PUNCHCARD_NODE_MODULES"), "@unleash/client-specification/specifications")
		file, err := os.ReadFile(filepath.Join(folder, name+".json"))
		redistest.Need(t, "the npm packages of .ci/run in PUNCHCARD_NODE_MODULES", err)
		for _, feature := range gjson.GetBytes(file, "state.features").Array() {
			key, rule := feature.Get("name").String(), when(100)
			for _, c := range feature.Get("strategies.0.constraints").Array() {
				rule.Conditions = append(rule.Conditions, unleashConstraint(c))
			}
			_, _, err := w.Flags.Save(ctx, rollout.FlagChange{
				Key:      key,
				Settings: rollout.FlagSettings{Enabled: true, Targeting: []rollout.Targeting{rule}},
			})
			Same(t, key+" is refused", err != nil, key == "F7.invalid-operator")
		}
		for _, c := range gjson.GetBytes(file, "tests").Array() {
			key, attributes := c.Get("toggleName").String(), c.Get("[context,context.properties].@join").Raw
			if key != "F7.invalid-operator" && key != "F8.invalidSemverWithLeadingV" { // here, v2.0.0 is a version
				cases++
				Same(t, c.Get("description").String(), explain(w, "ada", key, attributes).On, c.Get("expectedResult").Bool())
			}
		}
	}
	t.Log(cases, "cases")
	Same(t, "the cases were found", cases > 60, true)
}

func TestWhatCannotBeAppliedIsRefused(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-01T09:00:00Z")
	ruled := func(c rollout.Condition) rollout.FlagSettings {
		return rollout.FlagSettings{Targeting: []rollout.Targeting{when(5, c)}}
	}
	for mentions, settings := range map[string]rollout.FlagSettings{
		`"2.x" is not a version`: ruled(is("v", "semver_gte", "2.x")), `"NaN" is not a number`: ruled(is("n", "gt", "NaN")),
		`"2026-02-30T00:00:00Z" is not a time`: ruled(is("currentTime", "after", "2026-02-30T00:00:00Z")),
		"no audience has the ID":               ruled(is("", "audience", "gone")), "weight above 0": {Variants: variants(0, 0)},
		"of one type": {Variants: variants(1), OffValue: []byte(`"text"`)}, "its own key": {Variants: slices.Repeat(variants(1), 2)},
	} {
		Refused(t, ErrOf2(w.Flags.Save(ctx, rollout.FlagChange{Key: "f", Settings: settings})), fault.Invalid, mentions)
	}
	Same(t, "flags", len(Must(w.Flags.List(ctx))), 0)
}

func TestRaisingThePercentageMovesNobodyBetweenVariants(t *testing.T) {
	t.Parallel()
	w, had, sizes := NewWorld(t, "UTC", "2026-01-01T09:00:00Z"), map[int]string{}, map[string]int{}
	for _, percent := range []float64{10, 50, 100} {
		w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: percent, Variants: variants(1, 0, 3)})
		for n := range 1000 {
			d := explain(w, fmt.Sprint(n), "f", "")
			if had[n] != "" {
				Same(t, "the variant", d.Variant, had[n])
			} else if d.On {
				had[n] = d.Variant
				sizes[d.Variant]++
			}
		}
	}
	Same(t, fmt.Sprint("a quarter of ", sizes), sizes["v0"] > 210 && sizes["v0"] < 290 && sizes["v0"]+sizes["v2"] == 1000, true)
}

func TestRulesUsePropertiesAndFreshAudiences(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-10T09:00:00Z")
	Check(ErrOf2(w.Properties.Declare(ctx, activity.Property{Name: "plan"})))
	w.Load("buy", "ada 2026-01-09", "bob 2026-01-01", "cy 2026-01-10", "eve 2026-01-01")
	Check(w.Properties.Set(ctx, activity.Profile{User: "bob", Values: map[string]string{"plan": " pro "}}))
	buyers := Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "buyers", Rule: &rule.Rule{Op: activity.OpDid, Name: "buy", Last: 2}}))
	settings := rollout.FlagSettings{Enabled: true, Targeting: []rollout.Targeting{
		when(100, is("", "audience", buyers.ID)),
		when(100, is("plan", "in", "pro")),
	}}
	w.SaveFlag("f", rollout.FlagSettings{Enabled: true})
	Same(t, "who would gain it", Must(w.Flags.Preview(ctx, "f", settings)).Gain, 3)
	settings.Targeting = append(settings.Targeting, when(100, is("app_version", "semver_gte", "2.3")))
	Same(t, "who may gain it", Must(w.Flags.Preview(ctx, "f", settings)).Unknown, 1)
	w.SaveFlag("f", settings)
	rules := func(w *World, attributes string) (found []int) {
		for _, user := range []string{"ada", "bob", "cy", "eve"} {
			found = append(found, explain(w, user, "f", attributes).Rule)
		}
		return found
	}
	Same(t, "rules", rules(w, ""), []int{1, 2, 1, 0})
	Same(t, "the context comes before a property", rules(w, `{"plan":"free","app_version":"2.10"}`), []int{1, 3, 1, 3})
	Refused(t, w.Audiences.Delete(ctx, buyers.ID), fault.Conflict, "the flag f")
	Refused(t, w.Properties.Delete(ctx, "plan"), fault.Conflict, "the flag f")

	w.NextDay()
	Check(w.Flags.RefreshAudiences(ctx))
	Same(t, "a day later", rules(w, ""), []int{0, 2, 1, 0})
	Same(t, "how fresh", Must(w.Flags.Refreshed(ctx))[buyers.ID].Unix(), w.Now().Unix())
	Same(t, "restored", rules(Restored(t, redistest.Options(), w.Backup()), ""), []int{0, 2, 1, 0})
	Check(w.Users.Erase(ctx, "cy"))
	Same(t, "erased", rules(w, ""), []int{0, 2, 0, 0})
	Same(t, "leftovers", w.Leftovers(), nil)
	Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
	reverted := Must(w.Flags.Revert(ctx, rollout.Reversion{Key: "f", To: 1, WithSwitch: true, WithArchived: true}))
	Same(t, "a rollback to before the rules", len(reverted.Targeting), 0)
}

func TestVariantsAreComparedAsAPlainCountDoes(t *testing.T) {
	t.Parallel()
	w, random := NewWorld(t, "UTC", "2026-01-01T09:00:00Z"), rand.New(rand.NewPCG(2, 3))
	Check(ErrOf2(w.Properties.Declare(ctx, activity.Property{Name: "side"})))
	w.SaveFlag("f", rollout.FlagSettings{
		Enabled:   true,
		Targeting: []rollout.Targeting{when(70, is("new", "in", "true"))},
		Percent:   50,
		Variants:  variants(1, 1),
	})
	const days, users = 10, 240
	first, given, came := map[int]int{}, map[int]string{}, map[[2]int]bool{}
	for day := range days {
		for n := range users {
			if user := fmt.Sprint(n); random.IntN(3) == 0 {
				d := Must(w.Flags.Evaluate(ctx, rollout.Evaluation{User: user, Context: fmt.Sprintf(`{"new":%v}`, n%4 > 0)}))[0]
				Check(w.Activity.Track(ctx, activity.Event{User: user}))
				Check(w.Properties.Set(ctx, activity.Profile{User: user, Values: map[string]string{"side": fmt.Sprint(n % 2)}}))
				if came[[2]int{n, day}] = true; given[n] == "" && n%4 > 0 {
					first[n], given[n] = day, d.Variant
				}
			}
		}
		Check(w.Flags.Flush(ctx))
		w.NextDay()
	}
	plain := func(variant, side string, day int) (g [2]int) {
		for n, began := range first {
			if given[n] == variant && began+day < days && (side == "" || side == fmt.Sprint(n%2)) {
				g[0]++
				if came[[2]int{n, began + day}] {
					g[1]++
				}
			}
		}
		return g
	}
	got := Must(w.Flags.Experiment(ctx, rollout.ExperimentQuery{ImpactQuery: rollout.ImpactQuery{Flag: "f", Rule: 1}, By: "side"}))
	Same(t, "arms, groups and a mismatch", fmt.Sprint(len(got.Arms), len(got.Groups), got.Mismatch), "3 2 false")
	for _, g := range append(got.Groups, rollout.ArmsOfValue{Arms: got.Arms}) {
		for _, a := range redistest.Some(t, g.Arms) {
			for _, c := range a.Days[:min(len(a.Days), 11)] {
				Same(t, fmt.Sprint(a.Variant, " on day ", c.Day),
					[][2]int{{c.On.Users, c.On.Did}, {c.Off.Users, c.Off.Did}},
					[][2]int{plain(a.Variant, g.Value, c.Day), plain("off", g.Value, c.Day)})
				Same(t, "it opens its users", w.Count(c.On.Rule), c.On.Users)
			}
		}
	}
	Same(t, "restored", Must(Restored(t, redistest.Options(), w.Backup()).Audiences.Count(ctx, got.Arms[1].Rule)), got.Arms[1].Users)
	Check(w.Users.Erase(ctx, w.Members(got.Arms[1].Rule)[0]))
	Same(t, "erased", w.Count(got.Arms[1].Rule), got.Arms[1].Users-1)
	Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
}

func TestAnAppThatLosesOneGroupIsAMismatch(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-01T09:00:00Z")
	w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: 50})
	for n := range 600 {
		if user := fmt.Sprint(n); !explain(w, user, "f", "").On || n%2 == 0 {
			w.Decide(user)
		}
	}
	Check(w.Flags.Flush(ctx))
	w.Clock.Advance(48 * time.Hour)
	q := rollout.ImpactQuery{Flag: "f"}
	fromArms := Must(w.Flags.Experiment(ctx, rollout.ExperimentQuery{ImpactQuery: q})).Impact
	Same(t, "all variants together", fromArms, Must(w.Flags.Impact(ctx, q)))
	Same(t, "warnings", []bool{
		Must(w.Flags.Impact(ctx, q)).Mismatch,
		Must(w.Flags.Experiment(ctx, rollout.ExperimentQuery{ImpactQuery: q})).Mismatch,
	}, []bool{true, true})
}

func TestStaleFlagsAndTheForecast(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-01T09:00:00Z")
	for key, percent := range map[string]float64{"all": 100, "unused": 5, "used": 5} {
		w.SaveFlag(key, rollout.FlagSettings{Enabled: true, Percent: percent})
	}
	w.Clock.Set("2026-01-30T09:00:00Z")
	explain(w, "ada", "unused", "")
	Must(w.Flags.Evaluate(ctx, rollout.Evaluation{User: "ada", Flag: "used"}))
	Check(w.Flags.Flush(ctx))
	Same(t, "after 29 days", Must(w.Flags.Stale(ctx)), []rollout.Staleness{})
	w.NextDay()
	Same(t, "after 30", Must(w.Flags.Stale(ctx)), []rollout.Staleness{
		{Flag: "all", Why: "everyone"},
		{Flag: "unused", Why: "not_evaluated"},
	})

	var rows []string
	for n := range 1000 { // 100 new users a day, half of whom return once
		rows = append(rows, fmt.Sprintf("%d 2026-01-%d", n, 21+n/100))
		if n/100 == 8 && n%2 == 0 {
			rows = append(rows, fmt.Sprint(n, " 2026-01-30"))
		}
	}
	w.Load("active", rows...)
	// At 1,545 users, Robbins's bound is 3.0877, and 4 × 0.25 × (3.0877 + 0.8416)² / 0.1² = 1,544. The store has had too few.
	Same(t, "forecast", Must(w.Flags.Forecast(ctx, rollout.PlanQuery{Percent: 50, Effect: 10})),
		rollout.Forecast{Baseline: 0.5, Users: 1545})
	// At 478 users it is 3.528, and the same with 0.2² gives 477.4. That is 5 days, and one for the result.
	Same(t, "a larger effect", Must(w.Flags.Forecast(ctx, rollout.PlanQuery{Percent: 50, Effect: 20})).Days, 6)
	Same(t, "two variants at 100%", Must(w.Flags.Forecast(ctx, rollout.PlanQuery{Percent: 100, Effect: 10, Variants: 2})).Users, 1545)
	Same(t, "a group needs 100 users", Must(w.Flags.Forecast(ctx, rollout.PlanQuery{Percent: 10, Effect: 90})).Users, 1000)
}
