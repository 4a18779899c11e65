package reportui

import (
	"context"
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/views/internal/charts"
	"github.com/punchcard-app/punchcard/views/ui"
)

// Happenings are the changes of flags and the campaigns, which activity charts mark.
type Happenings struct {
	Flags    []rollout.Flag
	Programs []streak.Program
	Last     civil.Day // of the chart
}

// on marks a chart whose labels stand for periods that begin on starts.
func (h Happenings) on(ctx context.Context, c charts.Chart, starts []civil.Day) charts.Chart {
	texts := make([][]string, len(starts))
	add := func(day civil.Day, text string) {
		if at, _ := slices.BinarySearch(starts, day+1); at > 0 && day <= h.Last {
			texts[at-1] = append(texts[at-1], text)
		}
	}
	for _, p := range h.Programs {
		add(p.From, ui.Say(ctx, "“%s” began", p.Name))
		add(p.To, ui.Say(ctx, "“%s” ended", p.Name))
	}
	for _, f := range slices.Backward(h.Flags) {
		percents := ui.Mapped(f.Targeting, func(r rollout.Targeting) string { return ui.Decimal(r.Percent) + "%" })
		state := ui.Either(f.Enabled && !f.Archived,
			strings.Join(append(percents, ui.Decimal(f.Percent)+"%"), " / "), ui.OnOrOff(ctx, false))
		add(civil.DayOf(f.ChangedAt), f.Key+" → "+state)
	}
	for at, all := range texts {
		if all != nil {
			c.Marks = append(c.Marks, charts.Mark{At: at, Text: ui.Language(ctx).List(all...)})
		}
	}
	return c
}

func (h Happenings) OnDays(ctx context.Context, c charts.Chart, r report.TrailingReport) charts.Chart {
	return h.on(ctx, c, ui.Mapped(r.Points, func(p report.TrailingPoint) civil.Day { return p.Date }))
}
