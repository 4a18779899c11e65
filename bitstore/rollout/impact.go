package rollout

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/stats"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// Stretch is a time in which nothing changed about who gets a flag.
type Stretch struct {
	Revision int       `json:"revision" doc:"The revision that began it."`
	Rule     int       `json:"rule,omitempty" doc:"The rule whose percentage it is, counted from 1. Without it, that is the flag's own."`
	Percent  float64   `json:"percent"`
	Began    time.Time `json:"began"`
	Ended    time.Time `json:"ended,omitzero" required:"false"`
}

// ImpactQuery says what to compare a flag's groups on.
type ImpactQuery struct {
	Flag    string
	Event   string // "active" by default, which makes it retention
	Stretch int    // its revision; by default the latest in which the hash split users
	// Rule picks one of the stretch's percentages, counted from 1. By default it is the flag's own, or else the first that split users.
	Rule int
}

// Impact compares those whom the hash gave a flag with those whom it did not.
//
// It counts only the users whom the hash assigned, from their first exposure in one stretch, and only days
// that ended within that stretch. Allow lists and ramp-ups would bias it otherwise.
type Impact struct {
	Event       string       `json:"event"`
	Stretches   []Stretch    `json:"stretches" doc:"Those in which the hash split users, newest first."`
	Stretch     int          `json:"stretch" doc:"The revision of the one compared; 0 if there is none."`
	Rule        int          `json:"rule,omitempty"`
	Mismatch    bool         `json:"mismatch,omitempty" doc:"The groups' sizes do not fit the percentage, so the results may be biased."`
	Comparisons []Comparison `json:"comparisons" doc:"With the flag against without it. There are none at 100%."`
}

// Verdict sums a comparison up.
type Verdict string

// The verdicts.
const (
	TooEarly     Verdict = "too_early"
	NoDifference Verdict = "no_clear_difference"
	Higher       Verdict = "higher"
	Lower        Verdict = "lower"
)

// Comparison is the share of each group that did the event on one day after their first exposure.
type Comparison struct {
	Day        int     `json:"day"`
	On         Group   `json:"on"`
	Off        Group   `json:"off"`
	Difference float64 `json:"difference" doc:"The share with the flag less the share without."`
	Low        float64 `json:"low" doc:"The lower end of its 95% interval."`
	High       float64 `json:"high"`
	Verdict    Verdict `json:"verdict" enum:"too_early,no_clear_difference,higher,lower"`
}

// Group is one side of a comparison.
type Group struct {
	Users int       `json:"users"`
	Did   int       `json:"did"`
	Rule  rule.Rule `json:"rule" doc:"Selects its users."`
}

const (
	smallestGroup = 100
	// An interval that holds zero says "no difference" only once it is this narrow.
	widestConclusive = 0.1
)

// Impact measures what a flag did.
func (f *Flags) Impact(ctx context.Context, q ImpactQuery) (Impact, error) {
	impact := Impact{Event: cmp.Or(q.Event, events.Active), Comparisons: []Comparison{}}
	c, err := f.catalog.Fresh(ctx)
	if err == nil {
		err = events.CheckExists(c, "event", impact.Event)
	}
	if err == nil {
		impact.Stretches, err = f.stretches(ctx, q.Flag)
	}
	if err != nil || (len(impact.Stretches) == 0 && q.Stretch == 0) {
		return impact, err
	}
	at := slices.IndexFunc(impact.Stretches, func(s Stretch) bool {
		return (q.Stretch == 0 || s.Revision == q.Stretch) && (q.Rule == 0 || s.Rule == q.Rule)
	})
	if at < 0 {
		return impact, fault.Input("stretch", "stretch_not_found", "revision %d of flag %s did not begin a stretch that split users", q.Stretch, q.Flag)
	}
	stretch := impact.Stretches[at]
	impact.Stretch, impact.Rule = stretch.Revision, stretch.Rule
	first, lastWhole := max(civil.DayOf(stretch.Began), limitIn(c).Floor), civil.DayOf(cmp.Or(stretch.Ended, f.clock.Now()))-1
	if err := cmp.Or(checkExposureKept(c, "stretch", max(civil.DayOf(stretch.Began), lastWhole-7)),
		events.CheckKept(c, "event", impact.Event, first+1, f.clock.Today())); err != nil {
		return impact, err
	}
	for _, day := range []int{1, 7} {
		if stretch.Percent == 100 {
			break
		}
		comparison := Comparison{Day: day}
		for on, group := range map[bool]*Group{true: &comparison.On, false: &comparison.Off} {
			group.Rule = arm{stretch.Revision, stretch.Rule, on, ""}.users(q.Flag, civil.Span(first, lastWhole-civil.Day(day)))
			if err := f.follow(ctx, group, events.SeriesOf(c, impact.Event), civil.Day(day)); err != nil {
				return impact, err
			}
		}
		impact.Comparisons = append(impact.Comparisons, comparison.judged(1))
		impact.Mismatch = impact.Mismatch || day == 1 && isMismatch([]int{comparison.On.Users, comparison.Off.Users}, []float64{stretch.Percent / 100, 1 - stretch.Percent/100})
	}
	return impact, nil
}

// isMismatch reports a sample ratio mismatch: such sizes would come by chance less than once in 1,000 times.
func isMismatch(sizes []int, shares []float64) bool { return stats.Misfit(sizes, shares) < 0.001 }

// follow counts a group, and those of it who did a series some days after their first exposure.
func (f *Flags) follow(ctx context.Context, g *Group, outcome series.Name, after civil.Day) error {
	span := civil.Span(g.Rule.From, g.Rule.To)
	if span.Start > span.End {
		g.Rule.From = g.Rule.To // a day before the stretch, so that the rule is valid and selects nobody
		return nil
	}
	sums, err := f.space.Sum(ctx, 2, func(ctx context.Context, sh *keyspace.Shard, counts []int) error {
		cohorts := map[civil.Day]bitset.Set{}
		err := f.days.EachDay(ctx, sh, arm{g.Rule.Stretch, g.Rule.Targeting, g.Rule.On, ""}.read(f.catalog.Last(), g.Rule.Name), span, func(day civil.Day, users bitset.Set) {
			cohorts[day] = users
			counts[0] += users.Count()
		})
		return cmp.Or(err, f.days.EachDay(ctx, sh, outcome, civil.Span(span.Start+after, span.End+after), func(day civil.Day, users bitset.Set) {
			counts[1] += bitset.AndCount(cohorts[day-after], users)
		}))
	})
	g.Users, g.Did = sums[0], sums[1]
	return err
}

// judged widens the interval for the number of comparisons that are made at once.
func (c Comparison) judged(among int) Comparison {
	c.Difference, c.Low, c.High = stats.DifferenceAmong(among, c.On.Did, c.On.Users, c.Off.Did, c.Off.Users)
	switch {
	case min(c.On.Users, c.Off.Users) < smallestGroup:
		c.Verdict = TooEarly
	case c.Low > 0:
		c.Verdict = Higher
	case c.High < 0:
		c.Verdict = Lower
	case c.High-c.Low > widestConclusive:
		c.Verdict = TooEarly
	default:
		c.Verdict = NoDifference
	}
	return c
}

func (f *Flags) stretches(ctx context.Context, key string) ([]Stretch, error) {
	history, _, err := f.History(ctx, key, paging.Page{Limit: paging.MaxLimit})
	stretches := []Stretch{}
	var ended time.Time
	for _, flag := range history {
		if flag.Revision != flag.Stretch {
			continue
		}
		for rule := range len(flag.Rules) + 1 {
			if flag.splits(rule) {
				stretches = append(stretches, Stretch{flag.Revision, rule, flag.percentOf(rule), flag.ChangedAt, ended})
			}
		}
		ended = flag.ChangedAt
	}
	return stretches, err
}
