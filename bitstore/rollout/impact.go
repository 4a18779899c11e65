package rollout

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/stats"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// Phase is a time in which nothing changed about who gets a flag.
type Phase struct {
	Revision int       `json:"revision" doc:"The revision that began it."`
	Rule     int       `json:"rule,omitempty" doc:"The rule whose percentage it is, counted from 1. Without it, that is the flag's own."`
	Percent  float64   `json:"percent"`
	Began    time.Time `json:"began"`
	Ended    time.Time `json:"ended,omitzero" required:"false"`
}

// ImpactQuery says what to compare a flag's groups on.
type ImpactQuery struct {
	Flag  string
	Event string // "active" by default, which makes it retention
	Phase int    // its revision; by default the latest in which the hash split users
	// Rule picks one of the phase's percentages, counted from 1. By default it is the flag's own, or else the first that split users.
	Rule int
}

// Impact compares those whom the hash gave a flag with those whom it did not.
//
// It counts only the users whom the hash assigned, from their first exposure in one phase, and only days
// that ended within that phase. Allow lists and ramp-ups would bias it otherwise.
type Impact struct {
	Event       string       `json:"event"`
	Phases      []Phase      `json:"stretches" doc:"Those in which the hash split users, newest first."`
	Phase       int          `json:"stretch" doc:"The revision of the one compared; 0 if there is none."`
	Rule        int          `json:"rule,omitempty"`
	Mismatch    bool         `json:"mismatch,omitempty" doc:"The groups' sizes do not fit the percentage, so the results may be biased."`
	Comparisons []Comparison `json:"comparisons" doc:"With the flag against without it. There are none at 100%."`

	LostStreaks []LostStreaks `json:"lost_streaks,omitempty" doc:"For each daily program in which exposed users had a streak."`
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
	// falseVerdicts is the chance that a flag without an effect is ever said to have one.
	falseVerdicts = 0.05
)

// Impact measures what a flag did.
func (f *Flags) Impact(ctx context.Context, q ImpactQuery) (Impact, error) {
	impact, s, err := f.whatToCompare(ctx, q)
	if err != nil || impact.Phase == 0 {
		return impact, err
	}
	impact.Comparisons = s.comparisons()
	for i := range impact.Comparisons {
		c := &impact.Comparisons[i]
		for _, group := range []*Group{&c.On, &c.Off} {
			if err := f.follow(ctx, group, s.event, civil.Day(c.Day)); err != nil {
				return impact, err
			}
		}
	}
	impact.judge(s.phase)
	impact.LostStreaks, err = f.lostStreaks(ctx, s)
	return impact, err
}

// compared is what a query compares.
type compared struct {
	flag  string
	phase Phase
	event series.Name
	// The last day of span is not complete, or is the one on which the phase ended.
	span civil.Run
}

// whatToCompare finds what a query is about, and reads no figures.
func (f *Flags) whatToCompare(ctx context.Context, q ImpactQuery) (Impact, compared, error) {
	impact := Impact{Event: cmp.Or(q.Event, events.Active), Comparisons: []Comparison{}}
	c, err := f.catalog.Fresh(ctx)
	if err != nil {
		return impact, compared{}, err
	}
	if err := events.CheckExists(c, "event", impact.Event); err != nil {
		return impact, compared{}, err
	}
	impact.Phases, err = f.phases(ctx, q.Flag)
	if err != nil || len(impact.Phases) == 0 && q.Phase == 0 {
		return impact, compared{}, err
	}
	at := slices.IndexFunc(impact.Phases, func(s Phase) bool {
		return (q.Phase == 0 || s.Revision == q.Phase) && (q.Rule == 0 || s.Rule == q.Rule)
	})
	if at < 0 {
		return impact, compared{}, fault.Input("stretch", "stretch_not_found",
			"revision %d of flag %s did not begin a phase that split users", q.Phase, q.Flag)
	}
	phase := impact.Phases[at]
	impact.Phase = phase.Revision
	impact.Rule = phase.Rule
	began := civil.DayOf(phase.Began)
	span := civil.Span(max(began, limitIn(c).Floor), civil.DayOf(cmp.Or(phase.Ended, f.clock.Now())))
	if err := checkExposureKept(c, "stretch", max(began, span.End-8)); err != nil {
		return impact, compared{}, err
	}
	if err := events.CheckKept(c, "event", impact.Event, span.Start+1, f.clock.Today()); err != nil {
		return impact, compared{}, err
	}
	span, err = f.measurable(ctx, c, span)
	return impact, compared{flag: q.Flag, phase: phase, event: events.SeriesOf(c, impact.Event), span: span}, err
}

// measurable narrows the days of a phase to its last complete days in a row, and the one after them.
func (f *Flags) measurable(ctx context.Context, c *config.Config, span civil.Run) (civil.Run, error) {
	complete, err := f.selector.Complete(ctx, c)
	if err != nil {
		return span, err
	}
	days, found := complete.Latest(civil.Span(span.Start, span.End-1), 0)
	if !found {
		return civil.Span(span.Start, span.Start), nil
	}
	return civil.Span(days.Start, days.End+1), nil
}

// comparisons returns those of an [Impact], with their rules and no figures yet.
func (s compared) comparisons() []Comparison {
	all := []Comparison{}
	if s.phase.Percent == 100 {
		return all
	}
	for _, day := range []int{1, 7} {
		last := s.span.End - 1 - civil.Day(day)
		exposed := civil.Span(min(s.span.Start, last), last) // if that is before the phase, the rule is valid and selects nobody
		all = append(all, Comparison{
			Day: day,
			On:  Group{Rule: s.side(true).users(s.flag, exposed)},
			Off: Group{Rule: s.side(false).users(s.flag, exposed)},
		})
	}
	return all
}

func (s compared) side(on bool) arm {
	return arm{phase: s.phase.Revision, rule: s.phase.Rule, on: on}
}

// judge completes comparisons that have their figures.
func (impact *Impact) judge(phase Phase) {
	for i, c := range impact.Comparisons {
		impact.Comparisons[i] = c.judged(1)
		if c.Day == 1 {
			share := phase.Percent / 100
			impact.Mismatch = isMismatch([]int{c.On.Users, c.Off.Users}, []float64{share, 1 - share})
		}
	}
}

// isMismatch reports a sample ratio mismatch: such sizes would come by chance less than once in 1,000 times.
func isMismatch(sizes []int, shares []float64) bool { return stats.Misfit(sizes, shares) < 0.001 }

// follow counts a group, and those of it who did an event some days after their first exposure.
func (f *Flags) follow(ctx context.Context, g *Group, event series.Name, after civil.Day) error {
	exposed := civil.Span(g.Rule.From, g.Rule.To)
	if exposed.Start > exposed.End {
		return nil
	}
	name := arm{phase: g.Rule.Phase, rule: g.Rule.Targeting, on: g.Rule.On}.read(f.catalog.Last(), g.Rule.Name)
	sums, err := f.space.Sum(ctx, 2, func(ctx context.Context, sh *keyspace.Shard, counts []int) error {
		cohorts := map[civil.Day]bitset.Set{}
		err := f.days.EachDay(ctx, sh, name, exposed, func(day civil.Day, users bitset.Set) {
			cohorts[day] = users
			counts[0] += users.Count()
		})
		if err != nil {
			return err
		}
		return f.days.EachDay(ctx, sh, event, civil.Span(exposed.Start+after, exposed.End+after), func(day civil.Day, users bitset.Set) {
			counts[1] += bitset.AndCount(cohorts[day-after], users)
		})
	})
	g.Users = sums[0]
	g.Did = sums[1]
	return err
}

// judged widens the interval for the number of comparisons that are made at once.
func (c Comparison) judged(among int) Comparison {
	c.Difference, c.Low, c.High = stats.DifferenceAmong(among, c.On.Did, c.On.Users, c.Off.Did, c.Off.Users)
	switch {
	case min(c.On.Users, c.Off.Users) < smallestGroup:
		c.Verdict = TooEarly
	case c.Low > 0 && c.isSure(among):
		c.Verdict = Higher
	case c.High < 0 && c.isSure(among):
		c.Verdict = Lower
	case c.Low > 0 || c.High < 0 || c.High-c.Low > widestConclusive:
		c.Verdict = TooEarly
	default:
		c.Verdict = NoDifference
	}
	return c
}

// isSure reports whether the groups differ by more than chance would give at any of many looks. The interval holds for only one.
func (c Comparison) isSure(among int) bool {
	table := stats.Table{Hits1: c.On.Did, Size1: c.On.Users, Hits2: c.Off.Did, Size2: c.Off.Users}
	return stats.Quantile(table.Chance()/2) > stats.Widening(float64(c.On.Users), float64(c.Off.Users), falseVerdicts/float64(among))
}

func (f *Flags) phases(ctx context.Context, key string) ([]Phase, error) {
	history, _, err := f.History(ctx, key, paging.Page{Limit: paging.MaxLimit})
	phases := []Phase{}
	var ended time.Time
	for _, flag := range history {
		if flag.Revision != flag.Phase {
			continue
		}
		for rule := range len(flag.Targeting) + 1 {
			if flag.splits(rule) {
				phases = append(phases, Phase{flag.Revision, rule, flag.PercentOf(rule), flag.ChangedAt, ended})
			}
		}
		ended = flag.ChangedAt
	}
	return phases, err
}
