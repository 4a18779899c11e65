package ui

import (
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/views/internal/charts"
)

// UsersPoint returns a number that links to the users of rule.
func UsersPoint(n int, rule rule.Rule) charts.Point {
	return charts.Point{Value: float64(n), Link: MembersLink(rule)}
}

// Plot returns a chart with a series of each name, and a label and the series' points for each item.
func Plot[T any](title, heading string, names []string, items []T, row func(int, T) (string, []charts.Point)) charts.Chart {
	c := charts.Chart{Title: title, Heading: heading, Series: make([]charts.Series, len(names))}
	for i, name := range names {
		c.Series[i].Name = name
	}
	for i, item := range items {
		label, points := row(i, item)
		c.Labels = append(c.Labels, label)
		for n := range c.Series {
			c.Series[n].Points = append(c.Series[n].Points, points[n])
		}
	}
	return c
}
