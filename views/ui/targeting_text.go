package ui

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/rollout"
)

var OperatorChoices = []Choice{
	{"in", "is one of"}, {"starts_with", "starts with"}, {"ends_with", "ends with"}, {"contains", "contains"},
	{"semver_gte", "version ≥"}, {"semver_gt", "version >"}, {"semver_eq", "version ="}, {"semver_lte", "version ≤"},
	{"semver_lt", "version <"},
	{"gte", "number ≥"}, {"gt", "number >"}, {"eq", "number ="}, {"lte", "number ≤"}, {"lt", "number <"},
	{"after", "is later than"}, {"before", "is earlier than"},
}

const AudienceOp = "audience"

func (c Lookup) ConditionText(ctx context.Context, condition rollout.Condition) string {
	text := condition.Attribute + " " + LabelOf(ctx, OperatorChoices, condition.Op) + " " + some(ctx, condition.Values)
	if condition.Op == AudienceOp {
		text = Say(ctx, "is in “%s”",
			strings.Join(Mapped(condition.Values, func(id string) string { return c.AudienceName(ctx, id) }), "” / “"))
	}
	return Either(condition.Negate, Say(ctx, "not (%s)", text), text)
}

func (c Lookup) RuleText(ctx context.Context, r rollout.Targeting) string {
	conditions := Mapped(r.Conditions, func(condition rollout.Condition) string { return c.ConditionText(ctx, condition) })
	return Say(ctx, "%s%% if %s", Decimal(r.Percent), strings.Join(conditions, " & "))
}

func VariantText(v rollout.Variant) string {
	return fmt.Sprintf("%s = %.40s (%d)", v.Key, ValueText(v.Value), v.Weight)
}

// ValueText shows a string without quotes if it would be read back as the same string.
func ValueText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil || text == "" || text != strings.Join(strings.Fields(text), " ") || json.Valid([]byte(text)) ||
		strings.ContainsAny(text[:1], `{["`) {
		return string(value)
	}
	return text
}
