package rollout

import (
	"context"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/notices"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// RampPlan raises one percentage of a flag step by step.
type RampPlan struct {
	Rule       int         `json:"rule,omitempty" doc:"The rule whose percentage it is, counted from 1. Absent for the flag's own."`
	Steps      []RampStep  `json:"steps"`
	Guardrails []Guardrail `json:"guardrails" required:"false"`
	ToZero     bool        `json:"to_zero" required:"false" doc:"A guardrail sets the percentage to 0. Otherwise it stays."`
	StartAt    time.Time   `json:"start_at,omitzero" required:"false" doc:"Now by default."`
}

// RampStep lasts until both its wait and its users are reached.
type RampStep struct {
	Percent float64 `json:"percent"`
	Hours   int     `json:"hours" required:"false"`

	Users int `json:"users" required:"false" doc:"The least who got the flag in it; with guardrails, only those whose next day is over."`
}

// Guardrail stops a ramp if the share of users who do an event on the day after their first exposure is worse with the flag.
type Guardrail struct {
	Event string `json:"event" doc:"active for next-day retention."`
	IsBad bool   `json:"is_bad" required:"false" doc:"More of it is worse, as of a crash."`

	LostStreaks bool `json:"lost_streaks,omitempty" doc:"With the event checkin or checkin:KEY: stop if more streaks are lost."`
}

// RampState says what a ramp is doing.
type RampState string

// The states.
const (
	Scheduled RampState = "scheduled"
	Running   RampState = "running"
	Paused    RampState = "paused"
	Stopped   RampState = "stopped" // by a guardrail
	Done      RampState = "done"
)

// Ramp is a plan, and how far it has got.
type Ramp struct {
	RampPlan
	State  RampState `json:"state" enum:"scheduled,running,paused,stopped,done"`
	Step   int       `json:"step" doc:"Counted from 1; 0 before the first."`
	Since  time.Time `json:"since" doc:"When the step began, or the ramp was halted."`
	Breach *Breach   `json:"breach,omitempty" doc:"Why a guardrail stopped it."`
}

// Breach is what a guardrail saw.
type Breach = notices.Breach

var rampSection = &config.Section[Ramp]{Name: "ramp"}

func (p RampPlan) check(c *config.Config, flag Flag) error {
	err := valid.All(
		valid.Range("steps", "the number of steps", len(p.Steps), 1, 10),
		valid.Range("guardrails", "the number of guardrails", len(p.Guardrails), 0, 3),
		valid.Range("rule", "the rule", p.Rule, 0, len(flag.Targeting)),
	)
	if err != nil {
		return err
	}
	before := 0.0
	for _, step := range p.Steps {
		if err := step.check(before); err != nil {
			return err
		}
		before = step.Percent
	}
	if percent := flag.PercentOf(p.Rule); p.Steps[0].Percent < percent {
		return fault.Input("steps", "ramp_would_lower",
			"the percentage is %v%% now, so the first step would take the feature from users; begin there, or lower it first", percent)
	}
	for _, g := range p.Guardrails {
		if err := g.check(c); err != nil {
			return err
		}
	}
	return nil
}

func (s RampStep) check(percentBefore float64) error {
	if _, err := normalisedPercent(s.Percent); err != nil {
		return fault.OnField("steps", err)
	}
	err := valid.All(
		valid.Range("steps.hours", "the hours of a step", s.Hours, 0, 90*24),
		valid.Range("steps.users", "the users of a step", s.Users, 0, 1e9),
	)
	if err != nil {
		return err
	}
	if s.Percent <= percentBefore {
		return fault.Input("steps", "steps_not_rising",
			"each step needs a higher percentage than the one before it, and the first more than 0")
	}
	return nil
}

func (r Ramp) isLive() bool { return r.State == Scheduled || r.State == Running }

func rampIn(c *config.Config, key string) (Ramp, error) {
	r, exists := rampSection.Get(c, key)
	if !exists {
		return r, fault.New(fault.NotFound, "ramp_not_found", "the flag %.140q has no ramp", key)
	}
	r.Steps = slices.Clone(r.Steps)
	r.Guardrails = append([]Guardrail{}, r.Guardrails...)
	return r, nil
}

func putRamp(e *catalog.Edit, key, action string, r Ramp) {
	rampSection.Put(e, key, r)
	e.Audit(audit.Entry{Action: "ramp." + action, Subject: key, After: audit.Value("step", r.Step)})
}

// RampEffect is what a change of a flag's settings does to its ramp. It is empty if the ramp stays as it is.
type RampEffect string

// The effects.
const (
	PausesRamp  RampEffect = "paused"
	RemovesRamp RampEffect = "removed"
)

// rampEffect is for a change that the ramp did not make. A ramp stays with its rule, and goes if that does.
func rampEffect(c *config.Config, old Flag, changed FlagSettings) RampEffect {
	r, exists := rampSection.Get(c, old.Key)
	if !exists || changed.picksAlike(old.FlagSettings) {
		return ""
	}
	if _, isKept := changed.placeOf(old.FlagSettings, r.Rule); !isKept {
		return RemovesRamp
	}
	if r.isLive() {
		return PausesRamp
	}
	return ""
}

func applyRampEffect(c *config.Config, e *catalog.Edit, old, changed Flag) {
	r, exists := rampSection.Get(c, changed.Key)
	rule, _ := changed.placeOf(old.FlagSettings, r.Rule)
	switch {
	case changed.RampEffect == RemovesRamp:
		putRamp(e, changed.Key, "cancel", r)
		rampSection.Remove(e, changed.Key)
	case changed.RampEffect == PausesRamp:
		r.Rule = rule
		r.State = Paused
		r.Since = changed.ChangedAt
		putRamp(e, changed.Key, "pause", r)
	case exists && rule != r.Rule:
		r.Rule = rule
		rampSection.Put(e, changed.Key, r)
	}
}

// RampEffect says what saving some settings would do to a flag's ramp. Unlike [Flags.Preview], it reads no users.
func (f *Flags) RampEffect(ctx context.Context, key string, settings FlagSettings) (RampEffect, error) {
	c, err := f.catalog.Fresh(ctx)
	if err != nil {
		return "", err
	}
	current, _ := flagSection.Get(c, key)
	next, err := settings.filledFrom(current.FlagSettings).normalised(key)
	return rampEffect(c, current, next), err
}

// placeOf finds a rule of earlier settings: by its conditions or, if no other rule has changed, by its number.
func (f FlagSettings) placeOf(old FlagSettings, rule int) (_ int, isKept bool) {
	if rule == 0 {
		return 0, true
	}
	isAlike := func(a, b Targeting) bool { return codec.Encode(a.Conditions) == codec.Encode(b.Conditions) }
	if at := slices.IndexFunc(f.Targeting, func(r Targeting) bool { return isAlike(r, old.Targeting[rule-1]) }); at >= 0 {
		return at + 1, true
	}
	return rule, len(f.Targeting) == len(old.Targeting) &&
		slices.EqualFunc(f.Targeting[:rule-1], old.Targeting[:rule-1], isAlike) &&
		slices.EqualFunc(f.Targeting[rule:], old.Targeting[rule:], isAlike)
}

// Ramp returns a flag's ramp.
func (f *Flags) Ramp(ctx context.Context, key string) (Ramp, error) {
	c, err := f.catalog.Fresh(ctx)
	if err != nil {
		return Ramp{}, err
	}
	return rampIn(c, key)
}

// Ramps returns, by key, the ramp of each flag that has one.
func (f *Flags) Ramps(ctx context.Context) (map[string]Ramp, error) {
	c, err := f.catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	ramps := map[string]Ramp{}
	for _, entry := range rampSection.In(c) {
		ramps[entry.Name], _ = rampIn(c, entry.Name) // it exists
	}
	return ramps, nil
}

// PlanRamp replaces a flag's ramp. Sending its plan again changes nothing, so a repeated call cannot undo a stop.
func (f *Flags) PlanRamp(ctx context.Context, key string, plan RampPlan) (Ramp, error) {
	after, err := f.change(ctx, func(c *config.Config) (Change, error) {
		flag, err := findFlag(c, key)
		if err == nil && !hasPlan(c, key, plan) {
			err = valid.All(plan.check(c, flag), flag.checkOn())
		}
		return Change{Key: key, Plan: &plan}, err
	})
	r, _ := rampIn(after, key) // if there is none, err says why
	return r, err
}

func (p RampPlan) normalised() RampPlan {
	p.Guardrails = append([]Guardrail{}, p.Guardrails...)
	return p
}

func hasPlan(c *config.Config, key string, plan RampPlan) bool {
	r, exists := rampSection.Get(c, key)
	return exists && codec.Encode(r.normalised()) == codec.Encode(plan.normalised())
}

// putPlan leaves out the steps that the flag has passed. The ramp of a flag that is switched off is paused.
func (f *Flags) putPlan(ctx context.Context, c *config.Config, e *catalog.Edit, change Change) error {
	plan := change.Plan.normalised()
	if hasPlan(c, change.Key, plan) {
		return nil
	}
	flag, _ := flagSection.Get(c, change.Key)
	if err := plan.check(c, Flag{FlagSettings: flag.WithPercent(plan.Rule, 0)}); err != nil {
		return err
	}
	present := flag.PercentOf(plan.Rule)
	passed := len(slices.DeleteFunc(slices.Clone(plan.Steps), func(s RampStep) bool { return s.Percent >= present }))
	r := Ramp{RampPlan: plan, State: Scheduled, Since: f.clock.Now()}
	isPaused := change.StaysPaused || flag.checkOn() != nil
	if isPaused {
		r.State = Paused
	}
	if passed > 0 && (isPaused || passed == len(plan.Steps) || plan.StartAt.After(r.Since)) {
		r.State = Paused
		r.Step = min(passed+1, len(plan.Steps))
	}
	putRamp(e, change.Key, "plan", r)
	if r.State == Paused || plan.StartAt.After(r.Since) {
		return nil
	}
	return f.takeStep(ctx, c, e, flag, &r, passed+1)
}

// CheckRamp refuses what [Flags.PlanRamp] would, and changes nothing.
func (f *Flags) CheckRamp(ctx context.Context, key string, plan RampPlan) error {
	flag, err := f.Get(ctx, key)
	if err != nil {
		return err
	}
	return valid.All(plan.check(f.catalog.Last(), flag), flag.checkOn())
}

func (f Flag) isOn() bool { return f.Enabled && !f.Archived }

func (f Flag) checkOn() error {
	if !f.isOn() {
		return fault.Input("", "ramp_needs_switch", "the flag %s is switched off or archived; switch it on first", f.Key)
	}
	return nil
}
