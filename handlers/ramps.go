package handlers

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/views"
)

func (p *pages) readRamp(c echo.Context, d *views.FlagData) error {
	ramp, err := p.Store.Flags.Ramp(ctx(c), d.Key)
	if bitstore.CodeOf(err) == bitstore.NotFound {
		return nil
	} else if err == nil {
		d.Ramp = &ramp
		d.Progress, err = p.Store.Flags.Progress(ctx(c), d.Key)
	}
	return err
}

func (p *pages) planRamp(c echo.Context) error {
	plan, err := p.readRampPlan(c)
	if err == nil {
		_, err = p.Store.Flags.PlanRamp(ctx(c), c.Param("key"), plan)
	}
	return p.finish(c, err, p.flag, "/flags/"+c.Param("key"), say(c, "The ramp is saved."))
}

func (p *pages) steerRamp(c echo.Context) error {
	step, err := params.Int("step", c.FormValue("step"))
	if err == nil {
		_, err = p.Store.Flags.Steer(ctx(c), c.Param("key"), rollout.RampAction(c.FormValue("action")), &step)
	}
	return p.finish(c, err, p.flag, "/flags/"+c.Param("key"), "")
}

func (p *pages) readRampPlan(c echo.Context) (plan rollout.RampPlan, err error) {
	plan.ToZero = c.FormValue("to_zero") == "true"
	plan.Rule, err = params.Int("rule", c.FormValue("rule"))
	for n, text := range numbersIn(c.FormValue("steps")) {
		percent, unreadable := readPercent(text)
		hours, hoursErr := ofStep(c, "steps.hours", n)
		users, usersErr := ofStep(c, "steps.users", n)
		plan.Steps = append(plan.Steps, rollout.RampStep{Percent: percent, Hours: hours, Users: users})
		err = cmp.Or(err, fault.OnField("steps", unreadable), hoursErr, usersErr)
	}
	for n := range views.GuardrailRows {
		if event := c.FormValue(fmt.Sprint("guard", n)); event != "" {
			plan.Guardrails = append(plan.Guardrails, rollout.Guardrail{Event: event, IsBad: c.FormValue(fmt.Sprint("is_bad", n)) == "true"})
		}
	}
	if text := c.FormValue("start_at"); text != "" && err == nil {
		if plan.StartAt, err = time.ParseInLocation("2006-01-02T15:04", text, p.Store.Location()); err != nil {
			err = fault.Input("start_at", "start_unreadable", "%.40q is not a date with a time", text)
		}
	}
	return plan, err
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
	return params.Int(field, strings.TrimRight(numbers[min(step, len(numbers)-1)], ",，"))
}
