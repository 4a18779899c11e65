package views

import (
	"context"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/views/internal/charts"
)

// FlagData is all that a flag's page shows.
type FlagData struct {
	bitstore.Flag
	Draft         bitstore.Flag // what the form holds, and the revision that it starts from
	UnseenListed  []string
	Catalog       Catalog
	Preview       *bitstore.Preview
	Why           []Explanation
	UnseenAsked   []string
	Served        []bitstore.Served
	Impact        bitstore.Impact
	ImpactExpired *bitstore.Error      // why it cannot be measured
	Refreshed     map[string]time.Time // by audience
	Ramp          *rollout.Ramp
	Progress      rollout.Progress
	Page          bitstore.Page
	History       []bitstore.Flag
}

// Explanation is a flag's decision on a user who was asked about.
type Explanation struct {
	User string
	bitstore.Decision
}

// RollbackData is what a rollback would do, as it is and if it also restored the switch.
type RollbackData struct {
	Current, Earlier    bitstore.Flag
	Catalog             Catalog
	Preview, WithSwitch bitstore.Preview
}

func (d FlagData) path() string { return "/flags/" + d.Key }

func (c Catalog) snapshotOptions() []option {
	c.Audiences = slices.DeleteFunc(slices.Clone(c.Audiences), func(a bitstore.Audience) bool { return !a.Snapshot })
	return c.audienceOptions()
}

func onOrOff(ctx context.Context, on bool) string { return either(on, say(ctx, "On"), say(ctx, "Off")) }

func (c Catalog) flagSummary(ctx context.Context, f bitstore.Flag) string {
	return language(ctx).List(onOrOff(ctx, f.Enabled), either(f.Archived, say(ctx, "archived"), ""), c.targetSummary(ctx, f))
}

// snapshotText names a flag's snapshot, also after it was deleted.
func (c Catalog) snapshotText(ctx context.Context, f bitstore.Flag) string {
	if a, found := c.audience(f.Audience); found {
		return "“" + a.Name + "”"
	}
	return either(f.AudienceName == "", say(ctx, deletedAudience), say(ctx, "“%s” (deleted)", f.AudienceName))
}

func (c Catalog) targetSummary(ctx context.Context, f bitstore.Flag) string {
	return language(ctx).List(
		language(ctx).List(mapped(f.Rules, func(r rollout.Targeting) string { return c.ruleText(ctx, r) })...),
		either(len(f.Rules) == 0, decimal(f.Percent)+"%", say(ctx, "otherwise %s%%", decimal(f.Percent))),
		either(len(f.Variants) > 0, say(ctx, "%s: %s", say(ctx, "Variants"), language(ctx).List(mapped(f.Variants, variantText)...)), ""),
		either(f.Audience != "", say(ctx, "within %s", c.snapshotText(ctx, f)), ""),
		either(f.MinStreak > 0, c.inProgram(ctx, bitstore.Rule{Name: f.StreakProgram}, say(ctx, "a streak of %d or more", f.MinStreak)), ""),
		either(len(f.Allow) > 0, say(ctx, "%d allowed", len(f.Allow)), ""),
		either(len(f.Deny) > 0, say(ctx, "%d denied", len(f.Deny)), ""))
}

func reasonText(ctx context.Context, d bitstore.Decision) string {
	return language(ctx).Sentences(
		either(d.Unusable != "", say(ctx, "A rule asks for %s, which is missing or cannot be read.", d.Unusable), ""),
		either(d.Rule > 0, say(ctx, "Rule %d applies to them.", d.Rule), ""), stepReason(ctx, d),
		either(d.On && d.Variant != "", say(ctx, "They get the variant %s.", d.Variant), ""),
	)
}

func stepReason(ctx context.Context, d bitstore.Decision) string {
	switch d.Reason {
	case bitstore.ReasonDisabled:
		return say(ctx, "The flag is switched off.")
	case bitstore.ReasonDenied:
		return say(ctx, "They are on the deny list.")
	case bitstore.ReasonAllowed:
		return say(ctx, "They are on the allow list.")
	case bitstore.ReasonAudience:
		return say(ctx, "They are not in the flag's snapshot.")
	case bitstore.ReasonStreak:
		return say(ctx, "Their current streak is below the flag's minimum.")
	case bitstore.ReasonUnavailable:
		return say(ctx, "This cannot be known while Redis is unavailable.")
	}
	if d.On {
		return say(ctx, "Their place in the rollout is %s, which is below the percentage.", decimal(d.Position))
	}
	return say(ctx, "Their place in the rollout is %s, which is not below the percentage.", decimal(d.Position))
}

func servedChart(ctx context.Context, key string, days []bitstore.Served) charts.Chart {
	c := plot(say(ctx, "Users served each day"), say(ctx, "Day"), []string{say(ctx, "On"), say(ctx, "Off")}, days, func(_ int, s bitstore.Served) (string, []charts.Point) {
		rule := func(on bool) bitstore.Rule {
			return bitstore.Rule{Op: bitstore.OpExposed, Name: key, On: on, From: s.Date, To: s.Date}
		}
		return s.Date.String(), []charts.Point{users(s.On, rule(true)), users(s.Off, rule(false))}
	})
	c.Bars = true
	return c
}
