package activity

import (
	"cmp"
	"context"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// The operations on events, with the fields of a rule that each one reads.
const (
	OpKnown rule.Op = "known" // every known user
	OpDid   rule.Op = "did"   // did the event Name in the range, on Min to Max days or on Every day
	OpFirst rule.Op = "first" // did the event Name for the first time ever in the range
)

// Did selects the users who did an event on any day of a range.
func Did(event string, from, to civil.Day) rule.Rule {
	return rule.Rule{Op: OpDid, Name: event, From: from, To: to}
}

var (
	_ = ops.Add(selector.Op{Name: OpKnown, Compile: func(*selector.Compiler, rule.Rule) (selector.Func, error) { return directory.KnownUsers, nil }})
	_ = ops.Add(selector.Op{Name: OpDid, Compile: compileDid, Refs: selector.RefToName(events.Section)})
	_ = ops.Add(selector.Op{Name: OpFirst, Compile: compileFirst, Refs: selector.RefToName(events.Section)})
)

func compileFirst(c *selector.Compiler, r rule.Rule) (selector.Func, error) {
	span, err := c.Range(r)
	return func(ctx context.Context, sh *keyspace.Shard) (bitset.Set, error) {
		return c.Days.BeganIn(ctx, sh, events.SeriesOf(c.Config, r.Name), span)
	}, cmp.Or(events.CheckExists(c.Config, "name", r.Name), err)
}

func compileDid(c *selector.Compiler, r rule.Rule) (selector.Func, error) {
	span, err := c.Range(r)
	if err = cmp.Or(events.CheckExists(c.Config, "name", r.Name), err); err != nil {
		return nil, err
	}
	least, most := max(r.Min, 1), min(cmp.Or(r.Max, span.Days()), span.Days())
	if r.Every {
		least = span.Days()
	}
	if r.Min < 0 || least > most {
		return nil, fault.Input("min", "days_impossible", "%d days cannot be: the condition on %q allows at most %d", cmp.Or(r.Min, least), r.Name, most)
	}
	if err := events.CheckKept(c.Config, "from", r.Name, span.Start, c.Today); err != nil {
		return nil, err
	}
	if least == 1 && most == span.Days() {
		return c.OnAnyDay(events.SeriesOf(c.Config, r.Name), span), nil
	}
	return func(ctx context.Context, sh *keyspace.Shard) (users bitset.Set, err error) {
		var days bitset.Tally
		err = c.Days.EachDay(ctx, sh, events.SeriesOf(c.Config, r.Name), span, func(_ civil.Day, day bitset.Set) { days.Add(day) })
		for offset, n := range days {
			if least <= int(n) && int(n) <= most {
				users.Add(offset)
			}
		}
		return users, err
	}, nil
}
