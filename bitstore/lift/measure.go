package lift

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/stats"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// Query says how to compare groups.
type Query struct {
	Day   int    `json:"day" doc:"A user is retained if they are active on this day after they joined their group: 1, 7 or 30."`
	Event string `json:"event,omitempty"`
}

var retentionDays = []int{1, 7, 30}

// Comparison has groups into which chance has put users. The first is the control.
type Comparison struct {
	Query
	Arms     []Arm `json:"arms"`
	Mismatch bool  `json:"mismatch,omitempty" doc:"The groups' sizes do not fit their shares, so the results may be biased."`
}

// Arm is one group. Each user counts from the day on which they joined it, whether they checked in or not.
type Arm struct {
	Name        string    `json:"name"`
	Share       float64   `json:"share"`
	Users       int       `json:"users"`
	Rule        rule.Rule `json:"rule" doc:"Selects its users."`
	CheckinDays int       `json:"checkin_days"`
	Paid        int       `json:"paid" doc:"The points that it has been paid or, by a win-back of freezes, those."`
	Retention   []Share   `json:"retention" doc:"Of days 1, 7 and 30."`
	Event       *Share    `json:"event,omitempty" doc:"Those who did the query's event at any time up to its day."`
	Effect      *Effect   `json:"effect,omitempty" doc:"Against the control, which has none."`
}

// Share is how many users have got as far as a day, and how many of those did something.
type Share struct {
	Day   int `json:"day"`
	Users int `json:"users"`
	Did   int `json:"did"`
}

// Verdict sums an [Effect] up.
type Verdict string

// The verdicts.
const (
	TooEarly Verdict = "too_early"
	Higher   Verdict = "higher"
	Lower    Verdict = "lower"
)

// Effect is what an arm gains over the control. All intervals of a comparison hold 95 times in 100, however often it is read.
type Effect struct {
	Verdict  Verdict   `json:"verdict" enum:"too_early,higher,lower"`
	Retained Estimate  `json:"retained" doc:"The difference in the share of users who are retained."`
	Cost     float64   `json:"cost" doc:"The difference in what a user gets up to that day."`
	Price    *Estimate `json:"price,omitempty" doc:"Points for each extra retained user. Missing while it is too early."`
}

// Estimate is a value with its interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

const (
	smallestGroup = 100
	falseClaims   = 0.05
)

// study is the work of one comparison.
type study struct {
	Query
	env     *subject.Env
	config  *config.Config
	cohorts subject.Cohorts
	program streak.Program
	// costsOf returns what each user of a group, by offset, has got up to the query's day.
	costsOf func(ctx context.Context, sh *keyspace.Shard, group int, joined map[int]civil.Day) (map[int]float64, error)
}

func (q Query) checked(c *config.Config) (Query, error) {
	q.Day = cmp.Or(q.Day, 7)
	if !slices.Contains(retentionDays, q.Day) {
		return q, fault.Input("day", "retention_day_unknown", "the day is 1, 7 or 30, not %d", q.Day)
	}
	if q.Event == "" {
		return q, nil
	}
	q.Event = events.ToRead(c, q.Event)
	return q, events.CheckExists(c, "event", q.Event)
}

// sums are one group's.
type sums struct {
	users, checkinDays, didEvent int
	retention                    [3]Share
	sample                       stats.Sample
}

func (s *sums) add(other sums) {
	s.users += other.users
	s.checkinDays += other.checkinDays
	s.didEvent += other.didEvent
	s.sample.Merge(other.sample)
	for i, share := range other.retention {
		s.retention[i].Users += share.Users
		s.retention[i].Did += share.Did
	}
}

func (s study) compare(ctx context.Context) (Comparison, error) {
	found := Comparison{Query: s.Query, Arms: []Arm{}}
	if len(s.cohorts.Groups) == 0 {
		return found, nil
	}
	for _, event := range []string{events.Active, s.program.Days(), cmp.Or(s.Event, events.Active)} {
		if err := events.CheckKept(s.config, "event", event, s.cohorts.Days.Start, s.env.Clock.Today()); err != nil {
			return found, err
		}
	}
	var mu sync.Mutex
	all := make([]sums, len(s.cohorts.Groups))
	err := s.env.Space.Report(ctx, func(ctx context.Context, sh *keyspace.Shard) error {
		own, err := s.sumsIn(ctx, sh)
		mu.Lock()
		defer mu.Unlock()
		for i := range own {
			all[i].add(own[i])
		}
		return err
	})
	var sizes []int
	var shares []float64
	for i, g := range s.cohorts.Groups {
		found.Arms = append(found.Arms, s.armOf(i, all))
		sizes = append(sizes, all[i].users)
		shares = append(shares, g.Share)
	}
	found.Mismatch = stats.Misfit(sizes, shares) < 0.001
	return found, err
}

func (s study) armOf(group int, all []sums) Arm {
	g, own := s.cohorts.Groups[group], all[group]
	arm := Arm{Name: g.Name, Share: g.Share, Users: own.users, Rule: g.Users, CheckinDays: own.checkinDays, Retention: own.retention[:]}
	for i, day := range retentionDays {
		arm.Retention[i].Day = day
	}
	if s.Event != "" {
		arm.Event = &Share{Day: s.Day, Users: own.sample.Users, Did: own.didEvent}
	}
	if group > 0 {
		arm.Effect = new(effectOf(own.sample, all[0].sample, len(all)-1))
	}
	return arm
}

func effectOf(group, control stats.Sample, comparisons int) Effect {
	smaller := min(group.Users, control.Users)
	if smaller == 0 {
		return Effect{Verdict: TooEarly, Retained: Estimate{Low: -1, High: 1}}
	}
	lift := stats.Compare(group, control, falseClaims/float64(comparisons))
	if smaller < smallestGroup {
		return Effect{Verdict: TooEarly, Retained: Estimate{Value: lift.Stayed.Value, Low: -1, High: 1}, Cost: lift.Cost}
	}
	effect := Effect{Verdict: TooEarly, Retained: Estimate(lift.Stayed), Cost: lift.Cost}
	if lift.Price == nil {
		return effect
	}
	effect.Price = new(Estimate(*lift.Price))
	effect.Verdict = Higher
	if lift.Stayed.Value < 0 {
		effect.Verdict = Lower
	}
	return effect
}

// byDay has the users of each day of a series.
type byDay map[civil.Day]bitset.Set

func (s study) read(ctx context.Context, sh *keyspace.Shard, name series.Name) (byDay, error) {
	days := byDay{}
	return days, s.env.Selector.Days.EachDay(ctx, sh, name, s.cohorts.Days, func(day civil.Day, users bitset.Set) { days[day] = users })
}

// shardDays is what a shard's users have done.
type shardDays struct{ active, checkins, event byDay }

func (s study) sumsIn(ctx context.Context, sh *keyspace.Shard) (all []sums, err error) {
	var d shardDays
	wanted := map[*byDay]string{&d.active: events.Active, &d.checkins: s.program.Days(), &d.event: cmp.Or(s.Event, events.Active)}
	for days, event := range wanted {
		*days, err = s.read(ctx, sh, events.SeriesOf(s.config, event))
		if err != nil {
			return nil, err
		}
	}
	var counted bitset.Set // after a merge, a user may be in two groups
	for i, g := range s.cohorts.Groups {
		members, err := s.read(ctx, sh, g.Series)
		if err != nil {
			return nil, err
		}
		joined := map[int]civil.Day{}
		for _, day := range slices.Sorted(maps.Keys(members)) {
			members[day] = bitset.AndNot(members[day], counted)
			counted.Merge(members[day])
			for offset := range members[day].All() {
				joined[offset] = day
			}
		}
		costs, err := s.costsOf(ctx, sh, i, joined)
		if err != nil {
			return nil, err
		}
		all = append(all, s.sum(members, d, costs))
	}
	return all, nil
}

func (s study) sum(members byDay, d shardDays, costs map[int]float64) (own sums) {
	var soFar bitset.Set
	for day := s.cohorts.Days.Start; day <= s.cohorts.Days.End; day++ {
		users := members[day]
		soFar.Merge(users)
		own.users += users.Count()
		own.checkinDays += bitset.AndCount(soFar, d.checkins[day])
		hasReached := func(after int) bool { return day+civil.Day(after) < s.cohorts.Days.End }
		for i, after := range retentionDays {
			if hasReached(after) {
				own.retention[i].Users += users.Count()
				own.retention[i].Did += bitset.AndCount(users, d.active[day+civil.Day(after)])
			}
		}
		if !hasReached(s.Day) {
			continue
		}
		var didEvent bitset.Set
		for after := range civil.Day(s.Day + 1) {
			didEvent.MergeBoth(users, d.event[day+after])
		}
		own.didEvent += didEvent.Count()
		for offset := range users.All() {
			own.sample.Add(costs[offset], d.active[day+civil.Day(s.Day)].Has(offset))
		}
	}
	return own
}
