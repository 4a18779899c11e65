package rolloutui

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/views/ui"
)

// ConditionField names a field of a rule's condition.
func ConditionField(name string, rule, condition int) string {
	return fmt.Sprint(name, rule, ".", condition)
}

// operatorInput offers each audience as a comparison of its own.
func operatorInput(ctx context.Context, c ui.Lookup, name string, condition rollout.Condition) ui.Input {
	in := ui.Input{Name: name, Label: "Comparison", Value: condition.Op, Choices: ui.OperatorChoices}
	for _, a := range c.Audiences {
		in.Options = append(in.Options, ui.Option{Value: ui.AudienceOp + " " + a.ID, Label: ui.Say(ctx, "is in “%s”", a.Name)})
	}
	if condition.Op == ui.AudienceOp {
		condition.Negate = false
		in.Value = ui.AudienceOp + " " + strings.Join(condition.Values, " ")
		in.Missing = c.ConditionText(ctx, condition)
	}
	return in
}

// OffValueText is empty for the value that a flag has by default.
func OffValueText(value json.RawMessage) string {
	return ui.Either(slices.Contains([]string{`""`, "0", "false", "{}", "[]", "null"}, string(value)), "", ui.ValueText(value))
}

// freshness says how old the members are of each saved rule that the flag names.
func (d FlagData) freshness(ctx context.Context) (lines []string) {
	for _, r := range d.Targeting {
		for _, condition := range r.Conditions {
			for _, id := range condition.Values {
				if at, isRule := d.Refreshed[id]; isRule && condition.Op == ui.AudienceOp {
					lines = append(lines, ui.Say(ctx, "The members of “%s” are from %s. They are renewed every five minutes.",
						d.Lookup.AudienceName(ctx, id), ui.Moment(ctx, at)))
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(lines)))
}
