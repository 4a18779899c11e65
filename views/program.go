package views

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/internal/words"
)

// ProgramChoice is the program that a page is about, and all that it could be about.
type ProgramChoice struct {
	Program  checkin.Program
	Programs []checkin.Program
}

// param is the program's key in an address, which is nothing for the default one.
func (c ProgramChoice) param() string { return programParam(c.Program.Key) }

func programParam(key string) string { return either(key == checkin.DefaultProgram, "", key) }

// ProgramLink returns the address of a program's report.
func ProgramLink(key string) string { return Link("/programs/report", "program", key) }

// ProgramName translates the default program's name, unless it has been given one.
func ProgramName(l *words.Language, p checkin.Program) string {
	return either(p.Key == checkin.DefaultProgram && p.Name == p.Key, l.Say("Daily check-in"), p.Name)
}

func programName(ctx context.Context, p checkin.Program) string { return ProgramName(language(ctx), p) }

func programOptions(ctx context.Context, all []checkin.Program) (options []option) {
	for _, p := range all {
		options = append(options, option{programParam(p.Key), programName(ctx, p)})
	}
	return options
}

func (c Catalog) programName(ctx context.Context, key string) string {
	for _, p := range c.Programs {
		if programParam(p.Key) == programParam(key) {
			return programName(ctx, p)
		}
	}
	return key
}

// ProgramIn returns the first program other than the default one that a rule is about, or "".
func (c Catalog) ProgramIn(r bitstore.Rule) string {
	for _, p := range c.Programs {
		namesKey := r.Op == bitstore.OpStreak || r.Op == checkin.OpProgram || r.Op == checkin.OpRevoked
		if r.Name == either(namesKey, p.Key, p.Days()) {
			return programParam(p.Key)
		}
	}
	return cmp.Or(mapped(r.Of, c.ProgramIn)...)
}

// CycleText is a cycle as its field has it.
func CycleText(cycle []int) string { return strings.Join(mapped(cycle, strconv.Itoa), ", ") }

// RulesText is the same for two programs only if their rules are.
func RulesText(p checkin.Program) string { return jsonOf(p) }

func giftText(ctx context.Context, points int, prize string, freezes int) string {
	gifts := []string{either(points > 0, say(ctx, "%d {point|points}", points), "")}
	for name := range strings.SplitSeq(prize, ",") {
		gifts = append(gifts, either(name != "", "“"+name+"”", ""))
	}
	return language(ctx).List(append(gifts, either(freezes > 0, say(ctx, "%d {freeze|freezes}", freezes), ""))...)
}

// RewardText says what a program's milestone gives, and when.
func RewardText(ctx context.Context, m checkin.Milestone) string {
	when := either[words.Message](m.Repeat, "%s for every %d {day|days} in a row", "%s at %d {day|days} in a row")
	if m.Total {
		when = either[words.Message](m.Repeat, "%s for every %d {day|days} in total", "%s at %d {day|days} in total")
	}
	return say(ctx, when, giftText(ctx, m.Points, m.Prize, m.Freezes), m.Days)
}

func programState(ctx context.Context, p checkin.Program) (label words.Message, isLive bool) {
	switch {
	case p.Ended || p.To != 0 && p.To < today(ctx):
		return "Ended", false
	case p.From > today(ctx):
		return "Not started", false
	}
	return "Running", true
}

func programDates(ctx context.Context, p checkin.Program) string {
	switch {
	case p.From != 0 && p.To != 0:
		return dateRange(ctx, p.From, p.To)
	case p.From != 0:
		return say(ctx, "From %s", p.From)
	case p.To != 0:
		return say(ctx, "Until %s", p.To)
	}
	return say(ctx, "No dates")
}

func hourText(hour int) string { return fmt.Sprintf("%02d:00", hour) }

// daysText says how a program counts days.
func daysText(ctx context.Context, p checkin.Program) string {
	if p.UserZones {
		return say(ctx, "A day starts at %s in each user's own zone, or else in %s.", hourText(p.DayStartsAt), zone(ctx))
	}
	return say(ctx, "A day starts at %s in %s.", hourText(p.DayStartsAt), zone(ctx))
}

// rulesOf says in sentences what a program does.
func (c Catalog) rulesOf(ctx context.Context, p checkin.Program) []string {
	lines := []string{
		daysText(ctx, p),
		either(p.Event != "", say(ctx, "Doing “%s” is the check-in.", p.Event), ""),
		either(p.Audience != "", say(ctx, "Only users in “%s” can join.", c.audienceName(ctx, p.Audience)), ""),
		either(len(p.Cycle) > 0, say(ctx, "The days of a streak give %s points, and then the cycle starts again.", CycleText(p.Cycle)), say(ctx, "Each day gives %d {point|points}.", p.DailyPoints)),
	}
	for _, m := range p.Milestones {
		lines = append(lines, say(ctx, "Milestone: %s.", RewardText(ctx, m)))
	}
	lines = append(lines, either(p.MakeupDays == 0, say(ctx, "Make-ups are switched off."), language(ctx).Sentences(
		say(ctx, "A day can be made up for %d {day|days}.", p.MakeupDays), either(p.MakeupCost > 0, say(ctx, "That costs %d {point|points}.", p.MakeupCost), ""),
		either(p.MakeupQuota > 0, say(ctx, "A user has %d {make-up|make-ups} a month.", p.MakeupQuota), ""))))
	if p.MaxFreezes > 0 {
		lines = append(lines, language(ctx).Sentences(say(ctx, "A user can hold %d {freeze|freezes}.", p.MaxFreezes),
			either(p.FreezeCost > 0, say(ctx, "A freeze costs %d {point|points}.", p.FreezeCost), "")))
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

// effectsOf says what a change means for those who take part.
func effectsOf(ctx context.Context, old, next checkin.Program, streaks int) []string {
	closes := next.Ended && !old.Ended || next.To != old.To && next.To != 0 && next.To < today(ctx) || next.From != old.From && next.From > today(ctx)
	lines := []string{
		either(old.Key != "" && !closes, say(ctx, "Running streaks go on (%d now). Nothing is paid or taken back for the past.", streaks), ""),
		either(old.Key != "" && closes, say(ctx, "The program will be closed, so running streaks will end (%d now).", streaks), ""),
		either(next.Event != old.Event && next.Event != "", say(ctx, "Earlier days of “%s” give streaks at once, and no points.", next.Event), ""),
	}
	if old.Key != "" {
		lines = append(lines,
			either(!slices.Equal(old.Cycle, next.Cycle) && len(next.Cycle) > 0, say(ctx, "Users enter the new cycle at the day that their streak has reached."), ""),
			either(!slices.Equal(old.Milestones, next.Milestones), say(ctx, "Users who have passed a new milestone do not get it. If it repeats, they get the next one."), ""),
			either(old.DayStartsAt != next.DayStartsAt || old.UserZones != next.UserZones,
				say(ctx, "Days are cut differently from now on. No deadline comes earlier, and no date pays twice."), ""),
			either(next.MaxFreezes < old.MaxFreezes, say(ctx, "Users keep the freezes that they hold, also above the new limit."), ""),
			either(next.Audience != old.Audience && next.Audience != "", say(ctx, "Users who have joined stay, also if they are not in the new audience."), ""))
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}
