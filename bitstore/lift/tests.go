package lift

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// Tests compares the rewards of a program. A test is a flag, whose variants pick the arms.
type Tests struct {
	env      *subject.Env
	programs *checkin.Programs
	flags    *rollout.Flags
}

// Control is the name of the arm that has the program's own rewards.
const Control = "off"

// NewTest asks for a test with a flag of its own.
type NewTest struct {
	Arms    map[string]streak.Rewards `json:"arms"`
	Percent float64                   `json:"percent" doc:"The users who get one of the arms, in equal parts. The rest are the control."`
}

// endedTest is the last one of a program. Its JSON is a stored format.
type endedTest struct {
	Program member.StoredProgram `json:"program"` // as it was
	Kept    string               `json:"kept"`
	On      civil.Day            `json:"on"`
	Number  int                  `json:"number"` // the highest that a flag of the program's tests has had
}

var endedSection = &config.Section[endedTest]{Name: "ended-test"}

// apply returns a program with the test, and the settings of its flag.
func (n NewTest) apply(p streak.Program, flag string) (streak.Program, rollout.FlagSettings, error) {
	if p.Test != nil {
		return p, rollout.FlagSettings{}, errRunning(p)
	}
	if !(n.Percent >= 1 && n.Percent <= 99) {
		return p, rollout.FlagSettings{},
			fault.Input("percent", "test_share", "a test takes 1 to 99 percent of the users, not %v", n.Percent)
	}
	p.Test = &streak.Test{Flag: flag, Arms: n.Arms}
	settings := rollout.FlagSettings{Enabled: true, Percent: n.Percent, Description: p.Name}
	for _, name := range p.Arms() {
		if !keyPattern.MatchString(name) || name == Control {
			return p, settings, fault.Input("arms", "arm_name_unusable",
				"an arm's name has letters, digits, '.', '_' or '-', and is not off; %.60q does not fit", name)
		}
		settings.Variants = append(settings.Variants, rollout.Variant{Key: name, Weight: 1, Value: []byte(codec.Encode(name))})
	}
	return p, settings, p.Check()
}

// Start makes a flag, and gives its variants the rewards of the arms. If it fails in between, a repeat uses the same flag.
func (t *Tests) Start(ctx context.Context, program string, n NewTest) (streak.Program, error) {
	p, err := t.programs.Get(ctx, program)
	if err != nil {
		return p, err
	}
	flag, exists, err := t.freeFlag(ctx, p, n)
	if err != nil {
		return p, err
	}
	_, settings, err := n.apply(p, flag)
	if err != nil {
		return p, err
	}
	ctx = context.WithoutCancel(ctx)
	if !exists {
		_, _, err = t.flags.Save(ctx, rollout.FlagChange{Key: flag, Settings: settings, IfRevision: new(0)})
	}
	if fault.CodeOf(err) == fault.Stale { // another call has just made it
		return p, errRunning(p)
	}
	if err != nil {
		return p, err
	}
	p, err = t.programs.Update(ctx, p.Key, func(current *streak.Program, _ bool) (err error) {
		*current, _, err = n.apply(*current, flag)
		return err
	})
	if err != nil {
		t.archive(ctx, flag)
	}
	return p, err
}

// archive tidies a flag away if it can. One that is protected, or that a test uses, stays.
func (t *Tests) archive(ctx context.Context, flag string) {
	_, _ = t.flags.Update(ctx, flag, nil, func(s *rollout.FlagSettings) { s.Archived = true })
}

func flagPrefix(program string) string { return "rewards-" + program + "-" }

// freeFlag returns a key that no flag has, and no earlier test had. It is the salt too, so each test picks other users.
// It may also be that of a flag which an earlier try has made for the same test.
func (t *Tests) freeFlag(ctx context.Context, p streak.Program, test NewTest) (key string, exists bool, err error) {
	ended, _ := endedSection.Get(t.env.Catalog.Last(), p.Key)
	for n := ended.Number + 1; ; n++ {
		key := flagPrefix(p.Key) + strconv.Itoa(n)
		flag, err := t.flags.Get(ctx, key)
		if fault.CodeOf(err) == fault.NotFound {
			return key, false, nil
		}
		if err != nil {
			return "", false, err
		}
		if test.hasMade(flag, p) {
			return key, true, nil
		}
	}
}

// hasMade reports whether a flag is as [Tests.Start] makes it for this test, and has not been changed since.
func (n NewTest) hasMade(flag rollout.Flag, p streak.Program) bool {
	_, settings, err := n.apply(p, flag.Key)
	if err != nil || flag.Revision != 1 || !flag.Enabled {
		return false
	}
	hasSameArms := codec.Encode(flag.Variants) == codec.Encode(settings.Variants)
	return hasSameArms && flag.Percent == settings.Percent && flag.Description == settings.Description
}

// Keep ends a program's test, and gives everyone the rewards of one arm. Streaks go on. A flag that [Tests.Start] made is archived.
// With a flag, it ends only the test that has that flag.
func (t *Tests) Keep(ctx context.Context, program, flag, arm string) (streak.Program, error) {
	ctx = context.WithoutCancel(ctx)
	var tested member.StoredProgram
	err := t.env.Catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) (err error) {
		tested, err = member.GetProgram(c, program)
		switch {
		case err != nil:
			return err
		case tested.Test == nil:
			return errNoTest(tested.Program)
		case flag != "" && flag != tested.Test.Flag:
			return fault.New(fault.Stale, "test_ended", "nothing was done, because that test has ended")
		case arm != Control && !slices.Contains(tested.Arms(), arm):
			return fault.Input("arm", "arm_not_found", "the test has no arm %.140q", arm)
		}
		d := catalog.Draft{Config: c}
		err = d.Do(func(c *config.Config, e *catalog.Edit) error {
			t.putKept(c, e, tested, arm)
			return nil
		})
		if err != nil {
			return err
		}
		if strings.HasPrefix(tested.Test.Flag, flagPrefix(tested.Key)) {
			t.env.Flags.Archive(ctx, &d, tested.Test.Flag)
		}
		d.AddTo(e)
		return nil
	})
	if err != nil {
		return streak.Program{}, err
	}
	return tested.InArm(arm), nil
}

func (t *Tests) putKept(c *config.Config, e *catalog.Edit, tested member.StoredProgram, arm string) {
	kept := tested
	kept.Program = tested.InArm(arm)
	member.PutProgram(c, e, kept)
	earlier, _ := endedSection.Get(c, tested.Key)
	number, _ := strconv.Atoi(strings.TrimPrefix(tested.Test.Flag, flagPrefix(tested.Key))) // 0 for a flag of the team's own
	endedSection.Put(e, tested.Key, endedTest{Program: tested, Kept: arm, On: t.env.Clock.Today(), Number: max(number, earlier.Number)})
	e.Audit(audit.Changed("program.save", tested.Key, &tested.Program, &kept.Program))
}

func errRunning(p streak.Program) error {
	return fault.New(fault.Conflict, "test_running", "the program %q has a test; end that first", p.Name)
}

func usedByAnEndedTest(_ *selector.Engine, c *config.Config, loss selector.Loss) (found []rule.Dependent) {
	for _, entry := range endedSection.In(c) {
		if p := entry.Value.Program; loss.Removes(selector.Ref{Section: "flag", Name: p.Test.Flag}) {
			found = append(found, rule.Dependent{Kind: rule.ATest, Key: p.Key, Name: p.Name})
		}
	}
	return found
}

func errNoTest(p streak.Program) error {
	return fault.New(fault.NotFound, "test_not_found", "the program %q has no test", p.Name)
}

// TestReport compares the arms of a program's test or, without one, of its last.
type TestReport struct {
	Comparison
	Flag    string                    `json:"flag"`
	Phase   int                       `json:"stretch" doc:"The flag's phase whose users count; 0 if it has never split users."`
	From    civil.Day                 `json:"from,omitempty"`
	Rewards map[string]streak.Program `json:"rewards" doc:"The program as each arm has it."`
	EndedOn civil.Day                 `json:"ended_on,omitempty"`
	Kept    string                    `json:"kept,omitempty" doc:"The arm that everyone got then; off for the program's own rewards."`
}

// Report takes a phase of the test's flag, or 0 for the latest that split users.
func (t *Tests) Report(ctx context.Context, program string, phase int, q Query) (TestReport, error) {
	c, err := t.env.Catalog.Fresh(ctx)
	if err != nil {
		return TestReport{}, err
	}
	test, err := lastTestOf(c, program)
	if err != nil {
		return TestReport{}, err
	}
	p := test.Program
	s := study{env: t.env, config: c, program: p.Program}
	s.Query, err = q.checked(c)
	if err != nil {
		return TestReport{}, err
	}
	s.cohorts, err = t.env.Flags.Cohorts(ctx, p.Test.Flag, phase)
	if test.On != 0 && fault.CodeOf(err) == fault.NotFound { // it was deleted, with its users
		return TestReport{}, errNoTest(p.Program)
	}
	if err != nil {
		return TestReport{}, err
	}
	s.cohorts.Days.End = min(s.cohorts.Days.End, cmp.Or(test.On, s.cohorts.Days.End))
	s.costsOf = s.replay
	report := TestReport{Flag: p.Test.Flag, Phase: s.cohorts.Phase, From: s.cohorts.Days.Start, EndedOn: test.On, Kept: test.Kept}
	report.Comparison, err = s.compare(ctx)
	if err != nil {
		return TestReport{}, err
	}
	paid, err := t.paidTo(ctx, p, s.cohorts.Groups)
	report.Rewards = map[string]streak.Program{}
	for i, arm := range report.Arms {
		report.Arms[i].Paid = paid[i]
		report.Rewards[arm.Name] = p.InArm(arm.Name)
	}
	return report, err
}

func lastTestOf(c *config.Config, program string) (endedTest, error) {
	p, err := member.GetProgram(c, program)
	if err != nil || p.Test != nil {
		return endedTest{Program: p}, err
	}
	ended, exists := endedSection.Get(c, p.Key)
	if !exists || ended.Program.Birth != p.Birth {
		return ended, errNoTest(p.Program)
	}
	return ended, nil
}

func (t *Tests) paidTo(ctx context.Context, p member.StoredProgram, groups []subject.Cohort) ([]int, error) {
	return t.env.Space.Sum(ctx, len(groups), func(ctx context.Context, sh *keyspace.Shard, sums []int) error {
		paid, err := sh.DB.Fields(ctx, member.PaidToGroups.In(sh))
		for i, g := range groups {
			sums[i], _ = strconv.Atoi(paid[member.GroupField(p, g.Series)]) // 0 if it has none
		}
		return err
	})
}

// replay plays the users' real days through their arm's rules, as no user's points are stored by day.
func (s study) replay(ctx context.Context, sh *keyspace.Shard, group int, joined map[int]civil.Day) (map[int]float64, error) {
	var members bitset.Set
	for offset := range joined {
		members.Add(offset)
	}
	trial := streak.NewTrial(s.program.InArm(s.cohorts.Groups[group].Name), s.cohorts.Days.End+1)
	history := civil.Span(events.Kept(s.config, s.program.Days(), s.env.Clock.Today()).Start, s.cohorts.Days.End)
	costs := map[int]float64{}
	err := s.env.Selector.Days.EachDay(ctx, sh, series.Event(s.program.Days()), history, func(day civil.Day, users bitset.Set) {
		for offset := range bitset.And(users, members).All() {
			reward := trial.CheckIn(offset, day)
			if day >= s.cohorts.Days.Start && day >= joined[offset] && day <= joined[offset]+civil.Day(s.Day) {
				costs[offset] += reward.ExpectedPoints()
			}
		}
	})
	return costs, err
}
