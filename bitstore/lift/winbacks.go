package lift

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// WinBacks gives points or a freeze to users who have left, and holds a share out to see whether that brings any back.
type WinBacks struct{ env *subject.Env }

// Offer is what a win-back gives to whom. A user gets it once. Blocked users are left out.
type Offer struct {
	Key     string    `json:"key" required:"false" readOnly:"true"`
	Name    string    `json:"name" required:"false" doc:"Users see it in their statement. The key by default."`
	Rule    rule.Rule `json:"rule" doc:"Selects the users."`
	Program string    `json:"program" required:"false" doc:"That of the freeze, and of the check-ins in the report; checkin by default."`
	Points  int       `json:"points" required:"false"`
	Freeze  bool      `json:"freeze" required:"false" doc:"Give one freeze in place of points."`
	HeldOut int       `json:"held_out" doc:"The percentage who get nothing, from 1 to 90."`

	Standing    bool `json:"standing" required:"false" doc:"Apply the rule every hour, until it is stopped."`
	DailyBudget int  `json:"daily_budget" required:"false" doc:"Needed with standing: the most points, or freezes, of one day."`
}

// WinBack is an offer that has been started. Its JSON is a stored format.
type WinBack struct {
	Offer
	State     State     `json:"state" enum:"giving,standing,done"`
	Started   time.Time `json:"started"`
	StartedBy string    `json:"started_by"`
	Birth     string    `json:"birth" doc:"Tells it from an earlier one with the same key."`
}

// State says what a win-back is doing.
type State string

// The states.
const (
	Giving   State = "giving" // a job finishes it if its server dies
	Standing State = "standing"
	Done     State = "done"
)

// The groups of a win-back. Paid has those of Given who have been dealt with.
const (
	HeldOut = "held_out"
	Given   = "given"
	paid    = "paid"
)

const maxWinBacks = 200

var winBackSection = &config.Section[WinBack]{
	Name: "win-back",
	Series: func(_ string, w *WinBack) []string {
		return []string{string(w.series(HeldOut)), string(w.series(Given)), string(w.series(paid))}
	},
	IsFilled: func(w *WinBack) bool { return w.State == Done && !w.Standing },
}

func (o Offer) series(group string) series.Name { return series.WinBack(o.Key, group) }

// amount is in points, or in freezes.
func (o Offer) amount() int { return max(o.Points, 1) }

var keyPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

func (o Offer) checked(c *config.Config) (Offer, error) {
	o.Name = cmp.Or(strings.TrimSpace(o.Name), o.Key)
	program, err := member.GetProgram(c, o.Program)
	o.Program = program.Key
	switch {
	case err != nil:
		return o, fault.OnField("program", err)
	case !keyPattern.MatchString(o.Key):
		return o, fault.Input("key", "win_back_key_unreadable", "a key is 1 to 64 letters, digits, '.', '_' or '-', not %.80q", o.Key)
	case o.Freeze == (o.Points != 0):
		return o, fault.Input("points", "win_back_gift", "give either points or a freeze")
	case o.Freeze && program.MaxFreezes == 0:
		return o, fault.Input("program", "win_back_freezes", "the program %q has no freezes", program.Name)
	case o.Standing != (o.DailyBudget != 0) || o.Standing && o.DailyBudget < o.amount():
		return o, fault.Input("daily_budget", "win_back_budget",
			"a standing win-back needs a daily budget of at least one gift, and no other has one")
	}
	return o, valid.All(
		valid.Text("name", "the name", o.Name, valid.MaxNameBytes),
		valid.Range("points.gift", "the points for each user", o.Points, 0, streak.MaxReward),
		valid.Range("held_out", "the percentage that is held out", o.HeldOut, 1, 90),
	)
}

func findWinBack(c *config.Config, key string) (WinBack, error) {
	w, exists := winBackSection.Get(c, key)
	if !exists {
		return w, fault.New(fault.NotFound, "win_back_not_found", "no win-back has the key %.80q", key)
	}
	return codec.Decode[WinBack](codec.Encode(w)) // a copy
}

func errKeyInUse(key string) error {
	return fault.OnField("key", fault.New(fault.Conflict, "win_back_exists", "another win-back has the key %q", key))
}

// List returns all win-backs, newest first.
func (ws *WinBacks) List(ctx context.Context) ([]WinBack, error) {
	c, err := ws.env.Catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	all := []WinBack{}
	for _, key := range winBackSection.Names(c) {
		w, _ := findWinBack(c, key) // it exists
		all = append(all, w)
	}
	slices.SortStableFunc(all, func(a, b WinBack) int { return b.Started.Compare(a.Started) })
	return all, nil
}

// Start saves a win-back, and gives its gifts. Sending the same again gives nothing twice. It goes on if ctx is cancelled.
func (ws *WinBacks) Start(ctx context.Context, offer Offer) (w WinBack, isNew bool, err error) {
	ctx = context.WithoutCancel(ctx)
	err = ws.env.Catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		offer, err := offer.checked(c)
		if err != nil {
			return err
		}
		old, exists := winBackSection.Get(c, offer.Key)
		isNew = !exists
		switch {
		case exists && codec.Encode(old.Offer) == codec.Encode(offer):
			w = old
			return nil
		case exists:
			return errKeyInUse(offer.Key)
		case len(winBackSection.In(c)) >= maxWinBacks:
			return fault.Input("key", "too_many_win_backs", "the store has its limit of %d win-backs; delete one first", maxWinBacks)
		}
		if _, err := ws.env.Selector.CompileIn(c, offer.takers(), selector.SavedLimits); err != nil {
			return err
		}
		w = WinBack{Offer: offer, State: Giving, Started: ws.env.Clock.Now().Truncate(time.Second), Birth: codec.NewID()}
		w.StartedBy = audit.ActorOrDefault(ctx)
		if w.Standing {
			w.State = Standing
		}
		winBackSection.Put(e, w.Key, w)
		e.Audit(audit.Changed("win_back.start", w.Key, nil, &w.Offer))
		return nil
	})
	if err != nil || w.State == Done {
		return w, isNew, err
	}
	if err := ws.run(ctx, w); err != nil {
		return w, isNew, err
	}
	w, err = findWinBack(ws.env.Catalog.Last(), w.Key)
	return w, isNew, err
}

// Stop takes no more users into a win-back. Its report stays.
func (ws *WinBacks) Stop(ctx context.Context, key string) error {
	return ws.finish(ctx, key, func(e *catalog.Edit) { e.Audit(audit.Entry{Action: "win_back.stop", Subject: key}) })
}

func (ws *WinBacks) finish(ctx context.Context, key string, also func(*catalog.Edit)) error {
	return ws.env.Catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		w, err := findWinBack(c, key)
		if err != nil || w.State == Done {
			return err
		}
		w.State = Done
		winBackSection.Put(e, key, w)
		also(e)
		return nil
	})
}

// Delete removes a win-back with its report. Users keep their gifts.
func (ws *WinBacks) Delete(ctx context.Context, key string) error {
	ctx = context.WithoutCancel(ctx)
	c, err := ws.env.Catalog.Fresh(ctx)
	if err != nil {
		return err
	}
	if err := ws.env.Selector.CheckUnused(c, selector.Ref{Section: winBackSection.Name, Name: key}); err != nil {
		return err
	}
	if err := ws.Stop(ctx, key); err != nil {
		return err
	}
	for _, group := range []string{HeldOut, Given, paid} {
		if err := ws.env.Space.EachShard(ctx, series.WinBack(key, group).Drop); err != nil {
			return err
		}
	}
	w, _ := winBackSection.Get(c, key)
	if err := ws.env.Space.EachShard(ctx, w.dropSums); err != nil {
		return err
	}
	return ws.env.Catalog.Change(ctx, func(_ *config.Config, e *catalog.Edit) error {
		winBackSection.Remove(e, key)
		e.Audit(audit.Entry{Action: "win_back.delete", Subject: key, Before: audit.State("stored"), After: audit.State("deleted")})
		return nil
	})
}

func usedByAWinBack(e *selector.Engine, c *config.Config, loss selector.Loss) (found []rule.Dependent) {
	for _, entry := range winBackSection.In(c) {
		w := entry.Value
		needs := []selector.Ref{member.ProgramRef(w.Program)}
		for _, condition := range e.Conditions(w.Rule) {
			needs = append(needs, e.RefsOf(condition)...)
		}
		if w.State != Done && slices.ContainsFunc(needs, loss.Removes) {
			found = append(found, rule.Dependent{Kind: rule.AWinBack, Key: w.Key, Name: w.Name})
		}
	}
	return found
}

// OpWinBack selects those who were held out of the win-back Name or, with On, the others in it.
const OpWinBack rule.Op = "win_back"

var _ = ops.Add(selector.Op{
	Name: OpWinBack, Refs: selector.RefToName(winBackSection),
	Compile: func(c *selector.Compiler, r rule.Rule) (selector.Func, error) {
		if !winBackSection.Has(c.Config, r.Name) {
			return nil, fault.Input("name", "win_back_not_found", "no win-back has the key %.80q", r.Name)
		}
		if r.On {
			return c.OnAnyDay(series.WinBack(r.Name, Given), civil.AllDays), nil
		}
		return c.OnAnyDay(series.WinBack(r.Name, HeldOut), civil.AllDays), nil
	},
})

// WinBackReport compares those who got a gift with those who were held out.
type WinBackReport struct {
	WinBack
	Comparison
}

// Report measures a win-back.
func (ws *WinBacks) Report(ctx context.Context, key string, q Query) (report WinBackReport, err error) {
	c, err := ws.env.Catalog.Fresh(ctx)
	if err != nil {
		return report, err
	}
	w, err := findWinBack(c, key)
	if err != nil {
		return report, err
	}
	s := study{env: ws.env, config: c, program: streak.NewProgram(w.Program)}
	s.Query, err = q.checked(c)
	if err != nil {
		return report, err
	}
	s.cohorts, err = ws.cohortsOf(ctx, c, w)
	if err != nil {
		return report, err
	}
	s.costsOf = func(_ context.Context, _ *keyspace.Shard, group int, joined map[int]civil.Day) (map[int]float64, error) {
		costs := map[int]float64{}
		for offset := range joined {
			costs[offset] = float64(group * w.amount())
		}
		return costs, nil
	}
	found, err := s.compare(ctx)
	if err != nil {
		return report, err
	}
	found.Arms[1].Paid, err = ws.spent(ctx, w, 0)
	return WinBackReport{WinBack: w, Comparison: found}, err
}

func (ws *WinBacks) cohortsOf(ctx context.Context, c *config.Config, w WinBack) (subject.Cohorts, error) {
	complete, err := ws.env.Selector.Complete(ctx, c)
	began, today := civil.DayOf(w.Started.In(ws.env.Clock.Zone)), ws.env.Clock.Today()
	days := civil.Span(began, max(min(complete.Through+1, today), began))
	if !w.Standing {
		days.End = min(days.End, began+civil.Day(slices.Max(retentionDays))+1)
	}
	share := float64(w.HeldOut) / 100
	return subject.Cohorts{Days: days, Groups: []subject.Cohort{
		{Name: HeldOut, Share: share, Series: w.series(HeldOut), Users: rule.Rule{Op: OpWinBack, Name: w.Key}},
		{Name: Given, Share: 1 - share, Series: w.series(Given), Users: rule.Rule{Op: OpWinBack, Name: w.Key, On: true}},
	}}, err
}
