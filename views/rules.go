package views

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/internal/words"
)

func jsonOf[T any](value T) string {
	text, _ := json.Marshal(value) // these always can be
	return string(text)
}

// MembersLink returns the address of the page that lists a rule's users, with any further parameters.
func MembersLink(rule bitstore.Rule, pairs ...string) string {
	return Link("/members", append(pairs, "rule", jsonOf(rule))...)
}

func membersCSV(rule bitstore.Rule) string { return MembersLink(rule, "format", "csv") }

// ListName names a download of a rule's users.
func (c Catalog) ListName(ctx context.Context, r bitstore.Rule) string {
	switch {
	case r.Op == bitstore.OpAudience:
		return c.audienceName(ctx, r.Name)
	case len(r.Of) > 1 && jsonOf(r) == jsonOf(bitstore.BrokeOn(r.Of[0].From+1)):
		return say(ctx, "streaks broken on %s", (r.Of[0].From + 1).String())
	}
	return say(ctx, "users who %s", c.predicate(ctx, r))
}

// describe says in words whom a rule selects.
func (c Catalog) describe(ctx context.Context, r bitstore.Rule) string {
	return say(ctx, "Users who %s.", c.predicate(ctx, r))
}

// predicate is one clause. Its message has a place for each of its parts, so a language can order them.
func (c Catalog) predicate(ctx context.Context, r bitstore.Rule) string {
	switch r.Op {
	case bitstore.OpAnd:
		return c.joined(ctx, r.Of, "%s AND %s")
	case bitstore.OpOr:
		return c.joined(ctx, r.Of, "%s OR %s")
	case bitstore.OpXor:
		return c.joined(ctx, r.Of, "%s XOR %s")
	case bitstore.OpNot:
		return say(ctx, "NOT (%s)", c.joined(ctx, r.Of, "%s OR %s"))
	case bitstore.OpDid:
		return didOnDays(ctx, r)
	case bitstore.OpFirst:
		return say(ctx, "%s for the first time %s", didPhrase(ctx, r.Name), rangePhrase(ctx, r))
	case bitstore.OpRetained:
		return c.retained(ctx, r)
	case bitstore.OpStreak:
		return c.inProgram(ctx, r, say(ctx, "have a streak of at least %d {day|days}", max(r.Min, 1)))
	case checkin.OpRevoked:
		return c.inProgram(ctx, r, say(ctx, "had a day revoked %s", rangePhrase(ctx, r)))
	case checkin.OpProgram:
		return c.inProgram(ctx, r, factPhrase(ctx, r))
	case activity.OpProperty:
		values := mapped(r.Values, func(value string) string { return "“" + value + "”" })
		return either(len(values) == 0, say(ctx, "have a value of %s", r.Name), say(ctx, "have the %s %s", r.Name, strings.Join(values, " / ")))
	case report.OpFunnel:
		return funnelPhrase(ctx, r)
	case report.OpAged:
		ages := cmp.Or(r.Ages, &rule.Ages{})
		return say(ctx, "%s for the first time %s, and %s on at least %d of days %d to %d after that", didPhrase(ctx, ages.Event), rangePhrase(ctx, r), didPhrase(ctx, r.Name), max(r.Min, 1), ages.From, ages.To)
	case bitstore.OpMark:
		return say(ctx, "have the mark “%s”", r.Name)
	case bitstore.OpAudience:
		return say(ctx, "are in “%s”", c.audienceName(ctx, r.Name))
	case bitstore.OpExposed:
		return say(ctx, exposedMessage(r), exposedName(ctx, r), rangePhrase(ctx, r))
	case bitstore.OpOnline:
		return either(r.At == 0, say(ctx, "are online"), say(ctx, "were seen in the 15 minutes from %s", moment(ctx, time.Unix(r.At, 0))))
	case bitstore.OpKnown:
		return say(ctx, "have ever been seen")
	}
	return say(ctx, "match %s", jsonOf(r))
}

func (c Catalog) inProgram(ctx context.Context, r bitstore.Rule, clause string) string {
	return either(programParam(r.Name) == "", clause, say(ctx, "%s in “%s”", clause, c.programName(ctx, r.Name)))
}

func factPhrase(ctx context.Context, r bitstore.Rule) string {
	switch r.Fact {
	case checkin.FactReached:
		return say(ctx, "have reached a streak of %d {day|days}", max(r.Min, 1))
	case checkin.FactStopped:
		return say(ctx, "dropped out after a streak of %d {day|days}", max(r.Min, 1))
	case checkin.FactEarned:
		return say(ctx, "have earned points")
	case checkin.FactMadeUp:
		return say(ctx, "have made a day up")
	case checkin.FactFrozen:
		return either(r.From == 0, say(ctx, "have used a freeze"), say(ctx, "used a freeze on %s", r.From))
	case checkin.FactWon:
		return say(ctx, "have won “%s”", r.Prize)
	}
	return say(ctx, "have ever checked in")
}

func (c Catalog) joined(ctx context.Context, rules []bitstore.Rule, pair words.Message) (text string) {
	for i, r := range rules {
		part := c.predicate(ctx, r)
		if len(r.Of) > 1 && r.Op != bitstore.OpNot && len(rules) > 1 {
			part = say(ctx, "(%s)", part)
		}
		text = either(i == 0, part, say(ctx, pair, text, part))
	}
	return text
}

func (c Catalog) retained(ctx context.Context, r bitstore.Rule) string {
	start, later := r, byPeriod(r.Return.Period, "%s, and %s %d {day|days} later", "%s, and %s %d {week|weeks} later", "%s, and %s %d {month|months} later")
	if r.Return.Mode == bitstore.OnOrAfter {
		later = byPeriod(r.Return.Period, "%s, and %s %d {day|days} or more later", "%s, and %s %d {week|weeks} or more later", "%s, and %s %d {month|months} or more later")
	}
	start.Op = either(r.Return.Cohort == bitstore.Recurring, bitstore.OpDid, bitstore.OpFirst)
	return say(ctx, later, c.predicate(ctx, start), didPhrase(ctx, r.Return.Event), r.Return.After)
}

func funnelPhrase(ctx context.Context, r bitstore.Rule) string {
	steps := mapped(r.Steps, func(event string) string { return didPhrase(ctx, event) })
	if len(steps) == 1 {
		return say(ctx, "%s %s", steps[0], rangePhrase(ctx, r))
	}
	return say(ctx, "%s within %d {day|days}, beginning %s", strings.Join(steps, " → "), r.Window, rangePhrase(ctx, r))
}

func exposedName(ctx context.Context, r bitstore.Rule) string {
	detail := language(ctx).List(either(r.Targeting > 0, say(ctx, "Rule %d", r.Targeting), ""), r.Variant)
	return r.Name + either(detail == "", "", " ("+detail+")")
}

func exposedMessage(r bitstore.Rule) words.Message {
	if r.Stretch == 0 {
		return either[words.Message](r.On, "were served %s on %s", "were served %s off %s")
	}
	return either[words.Message](r.On, "were first assigned %s on %s", "were first assigned %s off %s")
}

func didPhrase(ctx context.Context, event string) string {
	switch event {
	case bitstore.ActiveEvent:
		return say(ctx, "were active")
	case bitstore.CheckinEvent:
		return say(ctx, "checked in")
	}
	if key, isProgram := programOfEvent(event); isProgram {
		return say(ctx, "checked in to “%s”", key)
	}
	return say(ctx, "did “%s”", event)
}

func didOnDays(ctx context.Context, r bitstore.Rule) string {
	did, when := didPhrase(ctx, r.Name), rangePhrase(ctx, r)
	switch {
	case r.Every:
		return say(ctx, "%s every day %s", did, when)
	case r.Max > 0 && r.Max == max(r.Min, 1):
		return say(ctx, "%s on exactly %d {day|days} %s", did, r.Max, when)
	case r.Max > 0:
		return say(ctx, "%s on %d to %d days %s", did, max(r.Min, 1), r.Max, when)
	case r.Min > 1:
		return say(ctx, "%s on at least %d days %s", did, r.Min, when)
	}
	return say(ctx, "%s %s", did, when)
}

func rangePhrase(ctx context.Context, r bitstore.Rule) string {
	switch {
	case r.Last == 0 && r.From == r.To:
		return say(ctx, "on %s", r.From)
	case r.Last == 0:
		return say(ctx, "from %s to %s", r.From, r.To)
	case r.Last == 1 && r.Ago <= 1:
		return either(r.Ago == 0, say(ctx, "today"), say(ctx, "yesterday"))
	case r.Ago == 0:
		return say(ctx, "in the last %d {day|days}", r.Last)
	}
	return say(ctx, "in the %d {day|days} up to %d {day|days} ago", r.Last, r.Ago)
}
