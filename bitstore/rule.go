package bitstore

import "cmp"

// Op says what a [Rule] selects.
type Op string

// The operations, with the fields of [Rule] that each one reads.
const (
	OpAnd   Op = "and"   // Of: in all
	OpOr    Op = "or"    // Of: in any
	OpXor   Op = "xor"   // Of: in an odd number
	OpNot   Op = "not"   // Of: known, and in none
	OpKnown Op = "known" // every known user

	OpDid      Op = "did"      // did the event Name in the range, on Min to Max days or on Every day
	OpFirst    Op = "first"    // did the event Name for the first time ever in the range
	OpRetained Op = "retained" // is in a cohort of the event Name in the range, and came back as Return says

	OpStreak   Op = "streak"   // has a current streak of Min days or more
	OpMark     Op = "mark"     // has the mark Name
	OpAudience Op = "audience" // is in the saved audience whose ID is Name
	OpOnline   Op = "online"   // is online now or, with At, was seen in that quarter of an hour
	OpExposed  Op = "exposed"  // was served On by the flag Name in the range or, with Stretch, first assigned it by the hash
)

// Rule selects a set of users. Every figure in a report has a rule that selects exactly its users.
type Rule struct {
	Op   Op     `json:"op" enum:"and,or,xor,not,known,did,first,retained,streak,mark,audience,online,exposed"`
	Of   []Rule `json:"of,omitempty" doc:"The operands of and, or, xor and not."`
	Name string `json:"name,omitempty" doc:"The event, the mark, the flag, or the audience's ID."`

	// The range is From to To, or else the Last days up to today, moved Ago days back.
	From Day `json:"from,omitempty"`
	To   Day `json:"to,omitempty"`
	Last int `json:"last,omitempty" doc:"Instead of from and to: this many days, ending today."`
	Ago  int `json:"ago,omitempty" doc:"With last: end this many days before today."`

	Min   int  `json:"min,omitempty" doc:"The least days, or the least streak; 1 by default."`
	Max   int  `json:"max,omitempty" doc:"The most days; any number by default."`
	Every bool `json:"every,omitempty" doc:"On every day of the range."`

	Return *Return `json:"return,omitempty" doc:"With retained."`

	At int64 `json:"at,omitempty" doc:"With online: a Unix time within the last day."`

	On      bool `json:"on,omitempty" doc:"With exposed: the value served."`
	Stretch int  `json:"stretch,omitempty" doc:"With exposed: the revision that began a stretch."`
}

// AllOf selects the users who are in all of rules.
func AllOf(rules ...Rule) Rule {
	if len(rules) == 1 {
		return rules[0]
	}
	return Rule{Op: OpAnd, Of: rules}
}

// Not selects the known users who are not in rule.
func Not(rule Rule) Rule { return Rule{Op: OpNot, Of: []Rule{rule}} }

// Did selects the users who did an event on any day of a range.
func Did(event string, from, to Day) Rule { return Rule{Op: OpDid, Name: event, From: from, To: to} }

func firstDid(event string, span Run) Rule {
	return Rule{Op: OpFirst, Name: event, From: span.Start, To: span.End}
}

// ruleLimits bound a rule, with the rules of the saved audiences that it names counted in.
type ruleLimits struct{ depth, conditions int }

// A saved audience has to leave room for what a report puts around it.
var savedLimits, queryLimits = ruleLimits{8, 64}, ruleLimits{12, 80}

// span returns the days that the rule's range covers.
func (r Rule) span(today Day) (Run, error) {
	if r.Last == 0 && r.Ago == 0 {
		if r.From == 0 || r.To == 0 {
			return Run{}, invalid("from", "the condition on %q needs from and to, or last", r.Name)
		}
		return Run{r.From, r.To}, checkOrder(r.From, r.To)
	}
	if r.From != 0 || r.To != 0 {
		return Run{}, invalid("last", "give either from and to, or last, not both")
	}
	end := today - Day(r.Ago)
	return Run{end - Day(r.Last) + 1, end}, cmp.Or(
		checkRange("last", "the number of days", r.Last, 1, maxRangeDays),
		checkRange("ago", "the number of days ago", r.Ago, 0, maxRangeDays))
}

func checkOrder(from, to Day) error {
	if from > to {
		return invalid("from", "the range starts on %s, after it ends on %s", from, to)
	}
	return nil
}
