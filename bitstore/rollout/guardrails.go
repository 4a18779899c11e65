package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/notices"
	"github.com/punchcard-app/punchcard/bitstore/internal/stats"
)

// falseStops is the chance that a ramp without any effect is stopped. All its steps and guardrails share it.
const falseStops = 0.05

// Progress says what a running step has seen, and what it waits for.
type Progress struct {
	Users    int       `json:"users"`
	Until    time.Time `json:"until" doc:"When its wait is over."`
	Missing  bool      `json:"missing" doc:"A guardrail has too little data, or data has stopped coming."`
	Readings []Breach  `json:"readings" doc:"Of each guardrail."`

	breach *Breach
}

// Progress measures the present step of a flag's ramp.
func (f *Flags) Progress(ctx context.Context, key string) (Progress, error) {
	r, err := f.Ramp(ctx, key)
	if err != nil || r.State != Running {
		return Progress{Readings: []Breach{}}, err
	}
	flag, _ := flagSection.Get(f.catalog.Last(), key)
	return f.measure(ctx, f.catalog.Last(), flag, r)
}

func (f *Flags) measure(ctx context.Context, c *config.Config, flag Flag, r Ramp) (p Progress, err error) {
	p.Until, p.Readings = r.Since.Add(time.Duration(r.Steps[r.Step-1].Hours)*time.Hour), []Breach{}
	today, began := f.clock.Today(), civil.DayOf(r.Since.In(f.clock.Zone))
	side := func(on bool, last civil.Day, event string) (g Group) {
		g.Rule = arm{flag.Phase, r.Rule, on, ""}.users(flag.Key, civil.Span(began, last))
		err = cmp.Or(err, f.follow(ctx, &g, events.SeriesOf(c, event), 1))
		return g
	}
	if len(r.Guardrails) == 0 {
		p.Users = side(true, today, events.Active).Users
		return p, err
	}
	lately, unread := events.ActiveSeries.Counts(ctx, f.space, civil.Span(today-1, today))
	p.Missing, err = lately[today-1] == 0 || lately[today] == 0, unread
	for _, g := range r.Guardrails {
		on, off := side(true, today-2, g.Event), side(false, today-2, g.Event)
		reading := Breach{Flag: flag.Key, Percent: flag.percentOf(r.Rule), Event: g.Event, On: on.Users, OnDid: on.Did, Off: off.Users, OffDid: off.Did}
		table := stats.Table{Hits1: on.Did, Size1: on.Users, Hits2: off.Did, Size2: off.Users}
		isLargeEnough := min(on.Users, off.Users) >= smallestGroup
		p.Users, p.Readings, p.Missing = on.Users, append(p.Readings, reading), p.Missing || !isLargeEnough || !g.IsBad && on.Did+off.Did == 0
		if isLargeEnough && p.breach == nil && (table.Phi() > 0) == g.IsBad && table.EverDiffers(falseStops/float64(len(r.Guardrails)*r.guardedSteps())) {
			p.breach = &reading
		}
	}
	return p, err
}

func (p RampPlan) guardedSteps() int {
	return len(slices.DeleteFunc(slices.Clone(p.Steps), func(s RampStep) bool { return s.Percent == 100 }))
}

// AdvanceRamps starts, stops or advances each ramp that is due. The store's jobs do so every minute.
// Any number of processes may call it at once.
func (f *Flags) AdvanceRamps(ctx context.Context) error {
	c, err := f.catalog.Fresh(ctx)
	if err != nil {
		return err
	}
	for _, entry := range rampSection.In(c) {
		if entry.Value.isLive() {
			err = cmp.Or(err, f.advanceRamp(audit.WithActor(ctx, "ramp"), c, entry.Name, *entry.Value))
		}
	}
	return err
}

func (f *Flags) advanceRamp(ctx context.Context, c *config.Config, key string, r Ramp) (err error) {
	var p Progress
	flag, _ := flagSection.Get(c, key)
	isDue := !f.clock.Now().Before(r.StartAt)
	if r.State == Running {
		p, err = f.measure(ctx, c, flag, r)
		isDue = !f.clock.Now().Before(p.Until) && p.Users >= r.Steps[r.Step-1].Users && !p.Missing
	}
	if err != nil || !isDue && p.breach == nil {
		return err
	}
	return f.catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		now, _ := rampSection.Get(c, key)
		flag, _ := flagSection.Get(c, key)
		switch {
		case codec.Encode(now) != codec.Encode(r): // another server, or staff, came first
			return nil
		case p.breach == nil:
			return f.advance(ctx, c, e, flag, &now)
		}
		now.State, now.Since, now.Breach = Stopped, f.clock.Now(), p.breach
		now.Breach.ToZero = r.ToZero
		putRamp(e, key, "stop", now)
		e.Log(notices.Key.In(f.space.Meta), notices.Notice{ID: fmt.Sprint("ramp-", key, "-", flag.Revision), Type: notices.RampStopped, At: now.Since, Breach: p.breach}.Member())
		if !r.ToZero {
			return nil
		}
		return f.setPercent(ctx, c, e, flag, r.Rule, 0)
	})
}
