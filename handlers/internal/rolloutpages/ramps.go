package rolloutpages

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/views/rolloutui"
	"github.com/punchcard-app/punchcard/views/ui"
)

// rampOf returns nil for a flag without a ramp.
func (p *pages) rampOf(c echo.Context, key string) (*rollout.Ramp, error) {
	ramp, err := p.Store.Flags.Ramp(site.Ctx(c), key)
	if fault.CodeOf(err) == fault.NotFound {
		return nil, nil
	}
	return &ramp, err
}

func (p *pages) readRamp(c echo.Context, d *rolloutui.FlagData) (err error) {
	d.Ramp, err = p.rampOf(c, d.Key)
	if err != nil || d.Ramp == nil {
		return err
	}
	d.Progress, err = p.Store.Flags.Progress(site.Ctx(c), d.Key)
	return err
}

// seenRamp returns the flag's ramp, if it has one, unless the form was made from another.
func (p *pages) seenRamp(c echo.Context) (_ *rollout.Ramp, err error) {
	var d rolloutui.FlagData
	d.Flag, err = p.Store.Flags.Get(site.Ctx(c), c.Param("key"))
	if err != nil {
		return nil, err
	}
	d.Ramp, err = p.rampOf(c, d.Key)
	if err != nil {
		return nil, err
	}
	if d.RampVersion() != c.FormValue("seen") {
		return nil, fault.New(fault.Stale, "ramp_changed",
			"nothing was done, because the flag or its ramp changed while this page was open; look again")
	}
	return d.Ramp, nil
}

func (p *pages) planRamp(c echo.Context) error {
	old, err := p.seenRamp(c)
	if err != nil {
		return p.Finish(c, err, p.flag, "", "")
	}
	plan, err := p.readRampPlan(c)
	if err != nil {
		return p.Finish(c, err, p.flag, "", "")
	}
	ramp, err := p.Store.Flags.PlanRamp(site.Ctx(c), c.Param("key"), plan)
	message := site.Say(c, "The ramp is saved.")
	if old != nil && ui.JSONOf(ramp) == ui.JSONOf(old) {
		message = site.Say(c, "The flag already has this ramp. To start it again, remove it first.")
	}
	return p.Finish(c, err, p.flag, "/flags/"+c.Param("key"), message)
}

func (p *pages) steerRamp(c echo.Context) error {
	var step *int
	action := rollout.RampAction(c.FormValue("action"))
	if action != rollout.Pause { // which always works
		seen, err := p.seenRamp(c)
		if err != nil {
			return p.Finish(c, err, p.flag, "", "")
		}
		if seen != nil {
			step = &seen.Step
		}
	}
	_, err := p.Store.Flags.Steer(site.Ctx(c), c.Param("key"), action, step)
	return p.Finish(c, err, p.flag, "/flags/"+c.Param("key"), "")
}

func (p *pages) readRampPlan(c echo.Context) (plan rollout.RampPlan, err error) {
	plan.ToZero = c.FormValue("to_zero") == "true"
	plan.Rule, err = params.Int("rule", c.FormValue("rule"))
	if err != nil {
		return plan, err
	}
	plan.Steps, err = readSteps(c)
	if err != nil {
		return plan, err
	}
	plan.Guardrails, err = readGuardrails(c)
	if err != nil {
		return plan, err
	}
	if text := c.FormValue("start_at"); text != "" {
		plan.StartAt, err = time.ParseInLocation("2006-01-02T15:04", text, p.Store.Location())
		if err != nil {
			return plan, fault.Input("start_at", "start_unreadable", "%.40q is not a date with a time", text)
		}
	}
	return plan, nil
}

func readSteps(c echo.Context) ([]rollout.RampStep, error) {
	var steps []rollout.RampStep
	for n, text := range numbersIn(c.FormValue("steps")) {
		percent, err := readPercent(text)
		if err != nil {
			return nil, fault.OnField("steps", err)
		}
		hours, err := ofStep(c, "steps.hours", n)
		if err != nil {
			return nil, err
		}
		users, err := ofStep(c, "steps.users", n)
		if err != nil {
			return nil, err
		}
		steps = append(steps, rollout.RampStep{Percent: percent, Hours: hours, Users: users})
	}
	return steps, nil
}

func readGuardrails(c echo.Context) ([]rollout.Guardrail, error) {
	var guardrails []rollout.Guardrail
	for n := range rolloutui.GuardrailRows {
		event := c.FormValue(fmt.Sprint("guard", n))
		if event == "" {
			continue
		}
		field := fmt.Sprint("is_bad", n)
		if c.FormValue(field) == "" && event != activity.ActiveEvent {
			return nil, fault.Input(field, "direction_missing", "choose what is worse for %q: a purchase falls, and a crash rises", event)
		}
		guardrails = append(guardrails, rollout.Guardrail{Event: event, IsBad: c.FormValue(field) == "true"})
	}
	return guardrails, nil
}

func numbersIn(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",，、;%→", r) })
}

// ofStep reads a list with a number for each step, whose last goes for the remaining steps too.
// A comma may not separate them, as 1,000 would then be two numbers.
func ofStep(c echo.Context, field string, step int) (int, error) {
	numbers := strings.Fields(c.FormValue(field))
	if len(numbers) == 0 {
		return 0, nil
	}
	if len(numbers) == 2 && len(numbers[1]) == 3 && numbers[1][0] == '0' { // as in 1 000
		return params.Int(field, strings.Join(numbers, ""))
	}
	return params.Int(field, strings.TrimRight(numbers[min(step, len(numbers)-1)], ",，"))
}
