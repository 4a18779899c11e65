package reportui

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/views/ui"
)

// thisReport returns the retention page's query. A cohort, a part of one, and the audience saved from it carry it
// as the parameter "report", so that they can lead back.
func thisReport(ctx context.Context, q report.Query) string {
	query := ui.ShellOf(ctx).URL.Query()
	query.Set("period", string(q.Period))
	query.Set("from", q.From.String())
	query.Set("to", q.To.String())
	query.Del("audience")
	return query.Encode()
}

func ReportBefore(ctx context.Context) string { return ui.Typed(ctx, "report", "") }

// ComparisonLink compares an audience with everyone, in the report that it was saved from if there is one.
func ComparisonLink(ctx context.Context, c ui.Lookup, audience string) string {
	query, _ := url.ParseQuery(ReportBefore(ctx)) // what it could read is enough
	if a, _ := c.Audience(audience); len(query) == 0 && a.Rule != nil {
		query = reportOf(*a.Rule)
	}
	return ui.LinkWith("/retention", query, "compare", audience)
}

// reportOf returns the query of a retention report whose cohorts hold a rule's users, as far as the rule tells.
func reportOf(r rule.Rule) url.Values {
	start := r
	var rest []rule.Rule
	if r.Op == rule.OpAnd && len(r.Of) > 0 {
		start = r.Of[0]
		rest = r.Of[1:]
	}
	if !slices.Contains([]rule.Op{activity.OpFirst, activity.OpDid, report.OpRetained}, start.Op) || start.From == 0 {
		return url.Values{}
	}
	period := periodOf(start)
	cohort := ui.Either(start.Op == activity.OpDid, rule.Recurring, rule.FirstTime)
	returnEvent := ""
	if start.Return != nil {
		period = start.Return.Period
		cohort = cmp.Or(start.Return.Cohort, cohort)
		returnEvent = start.Return.Event
	} else if len(rest) > 0 {
		if rest[0].Op == rule.OpNot && len(rest[0].Of) > 0 {
			rest = rest[0].Of
		}
		returnEvent = ui.Either(rest[0].Op == activity.OpDid, rest[0].Name, "")
	}
	return url.Values{
		"event": {start.Name}, "return_event": {returnEvent}, "period": {string(period)}, "cohort": {string(cohort)},
		"from": {start.From.String()}, "to": {start.To.String()},
	}
}

// periodOf returns the longest period that a rule's range is made of.
func periodOf(r rule.Rule) civil.Period {
	for _, period := range []civil.Period{civil.Monthly, civil.Weekly} {
		if period.Start(r.From) == r.From && period.End(r.To) == r.To {
			return period
		}
	}
	return civil.Daily
}

// ownCohortsLink leads to a report in which an audience has cohorts, or is "" if its rule does not tell of one.
func ownCohortsLink(c ui.Lookup, filter *rule.Rule) string {
	if filter == nil {
		return ""
	}
	if a, _ := c.Audience(filter.Name); a.Rule != nil && len(reportOf(*a.Rule)) > 0 {
		return ui.LinkWith("/retention", reportOf(*a.Rule), "compare", a.ID)
	}
	return ""
}
