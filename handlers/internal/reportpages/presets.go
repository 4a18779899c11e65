package reportpages

import (
	"cmp"
	"context"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
)

// reportKind is what a preset range has to know of a report.
type reportKind struct {
	name      string
	onlyByDay bool
	lead      int // how many periods before its range it reads
	lag       int // how many days before today it has to end
}

const (
	// All history is shown by day up to a year, and by week beyond. A report that has only days shows three years.
	longestByDay  = 366
	longestOfDays = 3 * 365
)

// applyPreset turns the parameter "range" into dates, unless a date was given. It leaves out days that have expired.
func (p *pages) applyPreset(c echo.Context, in *params.Report, kind reportKind) error {
	preset := c.QueryParam("range")
	if preset == "" || in.From+in.To != "" {
		return nil
	}
	event := cmp.Or(in.Event, bitstore.ActiveEvent)
	days, err := p.presetDays(site.Ctx(c), preset, event, bitstore.Day(kind.lag))
	if err != nil {
		return err
	}
	period := cmp.Or(bitstore.Period(in.Period), bitstore.Daily)
	if kind.onlyByDay {
		period, days.Start = bitstore.Daily, max(days.Start, days.End-longestOfDays+1)
	} else if in.Period == "" && days.Days() > longestByDay {
		period = bitstore.Weekly
	}
	for _, name := range []string{event, c.QueryParam("return_event")} {
		keptFrom, failed := p.Store.Activity.KeptFrom(site.Ctx(c), name)
		if err = cmp.Or(err, failed); keptFrom != 0 {
			days.Start = max(days.Start, min(period.Add(keptFrom-1, 1+kind.lead), days.End))
		}
	}
	in.From, in.To, in.Period = days.Start.String(), days.End.String(), string(period)
	return err
}

func (p *pages) presetDays(ctx context.Context, preset, event string, lag bitstore.Day) (bitstore.Run, error) {
	today := p.Store.Today()
	thisMonth := bitstore.Monthly.Start(today)
	if days, found := map[string]bitstore.Day{"7": 7, "30": 30, "90": 90}[preset]; found {
		return bitstore.Run{Start: today - lag - days + 1, End: today - lag}, nil
	}
	switch preset {
	case "this-month":
		return bitstore.Run{Start: thisMonth, End: today}, nil
	case "last-month":
		return bitstore.Run{Start: bitstore.Monthly.Start(thisMonth - 1), End: thisMonth - 1}, nil
	case "all":
		all, err := p.Store.Activity.Summary(ctx, event)
		return bitstore.Run{Start: cmp.Or(all.FirstDay, today), End: cmp.Or(all.LastDay, today)}, err
	}
	return bitstore.Run{}, fault.Input("", "preset_unknown", "the range is 7, 30, 90, this-month, last-month or all, not %.40q", preset)
}
