package views

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/rollout"
)

var operatorChoices = []choice{
	{"in", "is one of"}, {"starts_with", "starts with"}, {"ends_with", "ends with"}, {"contains", "contains"},
	{"semver_gte", "version ≥"}, {"semver_gt", "version >"}, {"semver_eq", "version ="}, {"semver_lte", "version ≤"}, {"semver_lt", "version <"},
	{"gte", "number ≥"}, {"gt", "number >"}, {"eq", "number ="}, {"lte", "number ≤"}, {"lt", "number <"},
	{"after", "is later than"}, {"before", "is earlier than"},
}

const audienceOp = "audience"

// ConditionField names a field of a rule's condition.
func ConditionField(name string, rule, condition int) string {
	return fmt.Sprint(name, rule, ".", condition)
}

// operatorInput offers each audience as a comparison of its own.
func (c Catalog) operatorInput(ctx context.Context, name string, condition rollout.Condition) input {
	in := input{name: name, label: "Comparison", value: condition.Op, choices: operatorChoices}
	for _, a := range c.Audiences {
		in.options = append(in.options, option{audienceOp + " " + a.ID, say(ctx, "is in “%s”", a.Name)})
	}
	if condition.Op == audienceOp {
		condition.Negate = false
		in.value, in.missing = audienceOp+" "+strings.Join(condition.Values, " "), c.conditionText(ctx, condition)
	}
	return in
}

func (c Catalog) conditionText(ctx context.Context, condition rollout.Condition) string {
	text := condition.Attribute + " " + labelOf(ctx, operatorChoices, condition.Op) + " " + some(ctx, condition.Values)
	if condition.Op == audienceOp {
		text = say(ctx, "is in “%s”", strings.Join(mapped(condition.Values, func(id string) string { return c.audienceName(ctx, id) }), "” / “"))
	}
	return either(condition.Negate, say(ctx, "not (%s)", text), text)
}

func (c Catalog) ruleText(ctx context.Context, r rollout.Targeting) string {
	conditions := mapped(r.Conditions, func(condition rollout.Condition) string { return c.conditionText(ctx, condition) })
	return say(ctx, "%s%% if %s", decimal(r.Percent), strings.Join(conditions, " & "))
}

func variantText(v rollout.Variant) string {
	return fmt.Sprintf("%s = %.40s (%d)", v.Key, valueText(v.Value), v.Weight)
}

// valueText shows a string without quotes if it would be read back as the same string.
func valueText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil || text == "" || text != strings.Join(strings.Fields(text), " ") || json.Valid([]byte(text)) || strings.ContainsAny(text[:1], `{["`) {
		return string(value)
	}
	return text
}

// OffValueText is empty for the value that a flag has by default.
func OffValueText(value json.RawMessage) string {
	return either(slices.Contains([]string{`""`, "0", "false", "{}", "[]", "null"}, string(value)), "", valueText(value))
}

// freshness says how old the members are of each saved rule that the flag names.
func (d FlagData) freshness(ctx context.Context) (lines []string) {
	for _, r := range d.Rules {
		for _, condition := range r.Conditions {
			for _, id := range condition.Values {
				if at, isRule := d.Refreshed[id]; isRule && condition.Op == audienceOp {
					lines = append(lines, say(ctx, "The members of “%s” are from %s. They are renewed every five minutes.", d.Catalog.audienceName(ctx, id), moment(ctx, at)))
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(lines)))
}
