package tables

import "github.com/punchcard-app/punchcard/bitstore/wallet"

// Points is each day's sums or, by "program", each of the report's lines.
func Points(r wallet.PointsReport, by string) Table {
	if by != "program" {
		head := []string{"date", "issued", signed + "spent", signed + "removed", "outstanding"}
		return of(head, r.Days, func(d wallet.PointsOfDay) []string {
			return row(d.Date.String(), d.Issued, d.Spent, d.Removed, d.Outstanding)
		})
	}
	head := []string{"date", "program", "kind", "issued", signed + "spent", signed + "removed"}
	return of(head, r.Lines, func(l wallet.PointsLine) []string {
		var f wallet.Flow
		f.Add(l)
		return append([]string{l.Date.String(), l.Program}, row(string(l.Kind), f.Issued, f.Spent, f.Removed)...)
	})
}
