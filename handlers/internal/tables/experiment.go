package tables

import (
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/rollout"
)

// Experiment is each variant against the control, day by day, and then in each group.
func Experiment(e rollout.Experiment) Table {
	var rows [][]string
	for _, g := range append([]rollout.ArmsOfValue{{Value: "(all)", Kind: "all", Arms: e.Arms}}, e.Groups...) {
		for _, a := range g.Arms {
			for _, c := range a.Days {
				rows = append(rows, slices.Concat(
					[]string{g.Value, string(g.Kind)},
					row(a.Variant, c.Day, c.On.Users, c.On.Did, c.Off.Users, c.Off.Did),
					[]string{decimal(c.Difference), decimal(c.Low), decimal(c.High), string(c.Verdict)},
				))
			}
		}
	}
	head := []string{
		"group", "group_kind", "variant", "day", "users", "did", "control_users", "control_did",
		signed + "difference", signed + "low", signed + "high", "verdict",
	}
	return of(head, rows, func(cells []string) []string { return cells })
}
