package checkinpages

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/labstack/echo/v4"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/site"
	"github.com/punchcard-app/punchcard/internal/merge"
	"github.com/punchcard-app/punchcard/views/checkinui"
	"github.com/punchcard-app/punchcard/views/ui"
)

// programTemplate returns the rules that a new program begins with.
func programTemplate(name string, today civil.Day) streak.Program {
	p := streak.NewProgram("")
	switch name {
	case "cycle":
		p.Cycle = []int{5, 5, 10, 10, 20, 20, 100}
	case "campaign":
		p.From, p.To, p.MakeupDays, p.MakeupCost = today+1, today+7, 6, 20
		p.Milestones = []streak.Milestone{{Days: 3, Points: 30, Total: true}, {Days: 7, Points: 200, Total: true}}
	case "habit":
		p.DayStartsAt, p.MakeupDays, p.MaxFreezes, p.FreezeCost = 4, 1, 2, 100
		p.Milestones = []streak.Milestone{{Days: 7, Freezes: 1, Repeat: true}}
	default:
		p.Milestones = []streak.Milestone{{Days: 7, Points: 50, Repeat: true}}
	}
	return p
}

// newProgramForm returns the form as it first opens: for a saved program, a copy of one, or a template.
func (p *pages) newProgramForm(c echo.Context) (d checkinui.ProgramForm, err error) {
	switch original := c.QueryParam("copy"); {
	case programOf(c) != "":
		d.Saved, err = p.Store.Programs.Get(site.Ctx(c), programOf(c))
		d.Draft = d.Saved
	case original != "":
		d.Draft, err = p.Store.Programs.Get(site.Ctx(c), original)
		d.History = d.Draft.Days()
		d.Draft.Key, d.Draft.Name, d.Draft.Ended = "", "", false
	default:
		d.Draft = programTemplate(c.QueryParam("template"), p.Store.Today())
	}
	if d.NeedsEvent = c.QueryParam("template") == "habit"; err == nil {
		d.Lookup, err = p.Lookup(c)
	}
	return d, err
}

func (p *pages) programForm(c echo.Context) error {
	d, err := p.newProgramForm(c)
	return p.Show(c, checkinui.EditProgram(d), err)
}

func readProgramForm(c echo.Context, p streak.Program) (_ streak.Program, err error) {
	text := func(field string) string { return strings.TrimSpace(c.FormValue(field)) }
	noted := func(n int, bad error) int {
		err = cmp.Or(err, bad)
		return n
	}
	number := func(field string) int { return noted(params.Int(field, text(field))) }
	from, fromErr := params.Day("from", text("from"))
	to, toErr := params.Day("to", text("to"))
	p.Key, p.Name, p.From, p.To, p.Event, p.Audience = cmp.Or(p.Key, text("key")), text("name"), from, to, text("event"), text("audience")
	p.UserZones, p.Ended, p.DayStartsAt = text("user_zones") == "true", text("ended") == "true", number("day_starts_at")
	p.DailyPoints, p.MakeupDays = noted(site.RequiredInt(c, "daily_points", p.DailyPoints)), noted(site.RequiredInt(c, "makeup_days", p.MakeupDays))
	p.MakeupQuota, p.MakeupCost, p.MaxFreezes, p.FreezeCost = number("makeup_quota"), number("makeup_cost"), number("max_freezes"), number("freeze_cost")
	p.Cycle, p.Milestones = nil, nil
	for points := range strings.FieldsFuncSeq(text("cycle"), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",，、;；", r) }) {
		if len(points) > 1 && points[0] == '0' { // 1,000 would pass for two days
			err = cmp.Or(err, fault.Input("cycle", "cycle_has_thousands", "a comma separates two days here, so write 1000 without one"))
		}
		p.Cycle = append(p.Cycle, noted(params.Int("cycle", points)))
	}
	for row := 0; c.Request().Form.Has(fmt.Sprint("days", row)); row++ {
		field := func(name string) string { return fmt.Sprint(name, row) }
		m := streak.Milestone{Days: number(field("days")), Points: number(field("points")), Prize: text(field("prize")), Freezes: number(field("freezes"))}
		if m != (streak.Milestone{}) {
			m.Repeat, m.Total = strings.Contains(text(field("paid")), "repeat"), strings.Contains(text(field("paid")), "total")
			p.Milestones = append(p.Milestones, m)
		}
	}
	return p.Normalised(), cmp.Or(fromErr, toErr, err)
}

func mergeProgram(ctx context.Context, seen, mine, theirs streak.Program) (p streak.Program, changes merge.Changes) {
	c := &changes
	p.Key, p.Name = mine.Key, merge.Value(c, "name", seen.Name, mine.Name, theirs.Name)
	p.From, p.To = merge.Value(c, "from", seen.From, mine.From, theirs.From), merge.Value(c, "to", seen.To, mine.To, theirs.To)
	p.Ended = merge.Value(c, "ended", seen.Ended, mine.Ended, theirs.Ended)
	p.Event = merge.Value(c, "event", seen.Event, mine.Event, theirs.Event)
	p.Audience = merge.Value(c, "audience", seen.Audience, mine.Audience, theirs.Audience)
	p.UserZones = merge.Value(c, "user_zones", seen.UserZones, mine.UserZones, theirs.UserZones)
	p.DayStartsAt = merge.Value(c, "day_starts_at", seen.DayStartsAt, mine.DayStartsAt, theirs.DayStartsAt)
	p.DailyPoints = merge.Value(c, "daily_points", seen.DailyPoints, mine.DailyPoints, theirs.DailyPoints)
	p.MakeupDays = merge.Value(c, "makeup_days", seen.MakeupDays, mine.MakeupDays, theirs.MakeupDays)
	p.MakeupQuota = merge.Value(c, "makeup_quota", seen.MakeupQuota, mine.MakeupQuota, theirs.MakeupQuota)
	p.MakeupCost = merge.Value(c, "makeup_cost", seen.MakeupCost, mine.MakeupCost, theirs.MakeupCost)
	p.MaxFreezes = merge.Value(c, "max_freezes", seen.MaxFreezes, mine.MaxFreezes, theirs.MaxFreezes)
	p.FreezeCost = merge.Value(c, "freeze_cost", seen.FreezeCost, mine.FreezeCost, theirs.FreezeCost)
	cycle := checkinui.CycleText(mine.Cycle)
	if p.Cycle = mine.Cycle; merge.Value(c, "cycle", checkinui.CycleText(seen.Cycle), cycle, checkinui.CycleText(theirs.Cycle)) != cycle {
		p.Cycle = theirs.Cycle
	}
	when := func(m streak.Milestone) streak.Milestone { return streak.Milestone{Days: m.Days, Total: m.Total} }
	text := func(m streak.Milestone) string { return ui.RewardText(ctx, m) }
	p.Milestones = merge.Keyed(c, "milestones", when, text, seen.Milestones, mine.Milestones, theirs.Milestones)
	return p.Normalised(), changes
}

// sendProgramForm saves only rules whose cost has been shown. It shows the cost of any others.
func (p *pages) sendProgramForm(c echo.Context) error {
	d, err := p.newProgramForm(c)
	if err != nil {
		return err
	}
	seen, isNew := d.Saved, d.Saved.Key == ""
	_ = json.Unmarshal([]byte(c.FormValue("seen")), &seen) // without it, the form is as new as the program
	mine, err := readProgramForm(c, seen)
	if mine.Key = cmp.Or(d.Saved.Key, mine.Key); err == nil && d.NeedsEvent && mine.Event == "" {
		err = fault.Input("event", "habit_without_event", "choose the event that counts as the check-in")
	}
	if _, missing := p.Store.Programs.Get(site.Ctx(c), mine.Key); err == nil && isNew && mine.Key != "" && missing == nil {
		err = keyInUse(mine.Key)
	}
	if err != nil {
		return p.Show(c, checkinui.EditProgram(d), site.NoteIfFixable(c, err))
	}
	var changes merge.Changes
	if c.FormValue("save") == checkinui.RulesText(mine) {
		_, err = p.Store.Programs.Update(site.Ctx(c), mine.Key, func(current *streak.Program, exists bool) error {
			if exists == isNew {
				return keyInUse(mine.Key)
			} else if isNew {
				seen = *current
			}
			*current, changes = mergeProgram(p.PageContext(c), seen, mine, *current)
			return site.ClashIn(changes)
		})
		if err == nil {
			p.Warn(c, ui.Colleague{Changes: changes}.Text(p.PageContext(c), d.Lookup))
			return p.Finish(c, nil, nil, ui.ProgramLink(mine.Key), site.Say(c, "Saved “%s”.", ui.ProgramName(site.Language(c), mine)))
		}
	}
	if d.Draft = mine; !isNew {
		d.Draft, changes = mergeProgram(p.PageContext(c), seen, mine, d.Saved)
		p.Warn(c, ui.Colleague{Changes: changes}.Text(p.PageContext(c), d.Lookup))
	}
	d.History = c.FormValue("history")
	clear(c.Request().Form) // the draft has what was typed
	if err == nil {
		err = p.reviewProgram(c, &d)
	}
	return p.Show(c, checkinui.EditProgram(d), site.NoteIfFixable(c, err))
}

func keyInUse(key string) error {
	return fault.Input("key", "program_key_in_use", "a program with the key %q exists already; choose another key", key)
}

func (p *pages) reviewProgram(c echo.Context, d *checkinui.ProgramForm) error {
	own := activity.CheckinEvent
	if d.Saved.Key != "" {
		own = d.Saved.Days()
	}
	if d.Draft.Event != d.Saved.Event && slices.Contains(d.Lookup.Events, d.Draft.Event) {
		own = d.Draft.Event
	}
	estimate, err := p.Store.Programs.Estimate(site.Ctx(c), d.Draft, cmp.Or(d.History, own))
	if err == nil && d.Saved.Key != "" {
		d.Streaks, err = p.Store.Boards.In(d.Saved.Key).Size(site.Ctx(c), board.CurrentStreak)
	}
	if err == nil {
		d.Estimate = &estimate
	}
	return err
}
