package lift

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/twmb/murmur3"

	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// Total is what an offer would give now.
type Total struct {
	Given   int `json:"given"`
	HeldOut int `json:"held_out"`
	Amount  int `json:"amount" doc:"In points, or in freezes."`
	Left    int `json:"left,omitempty" doc:"Users who are past today's budget."`
}

// Preview says what starting an offer would give at once. It changes nothing.
func (ws *WinBacks) Preview(ctx context.Context, offer Offer) (total Total, err error) {
	c, err := ws.env.Catalog.Fresh(ctx)
	if err != nil {
		return total, err
	}
	offer, err = offer.checked(c)
	if err != nil {
		return total, err
	}
	if winBackSection.Has(c, offer.Key) {
		return total, errKeyInUse(offer.Key)
	}
	selects, err := ws.env.Selector.CompileIn(c, offer.takers(), selector.SavedLimits)
	if err != nil {
		return total, err
	}
	for _, sh := range ws.shardsOn(ws.env.Clock.Today()) {
		users, err := offer.newcomers(ctx, sh, selects, nil)
		if err != nil {
			return total, err
		}
		given, heldOut, err := offer.split(ctx, sh, users, total.Given)
		if err != nil {
			return total, err
		}
		total.Given += given.Count()
		total.HeldOut += heldOut.Count()
		total.Left += users.Count() - given.Count() - heldOut.Count()
	}
	total.Amount = total.Given * offer.amount()
	return total, nil
}

// takers leaves those who have no room for the gift out of both groups.
func (o Offer) takers() rule.Rule {
	if !o.Freeze {
		return o.Rule
	}
	return rule.AllOf(o.Rule, rule.Not(rule.Rule{Op: checkin.OpProgram, Name: o.Program, Fact: checkin.FactFull}))
}

// newcomers returns the selected users who are neither blocked nor taken already.
func (o Offer) newcomers(ctx context.Context, sh *keyspace.Shard, selects selector.Func, taken bitset.Set) (bitset.Set, error) {
	selected, err := selects(ctx, sh)
	if err != nil {
		return nil, err
	}
	blocked, err := member.BlockedIn(ctx, sh)
	return bitset.AndNot(selected, bitset.Or(blocked, taken)), err
}

// split stops both groups where the budget ends, so that they stay alike. It takes how many have had the gift today.
func (o Offer) split(ctx context.Context, sh *keyspace.Shard, users bitset.Set, givenToday int) (given, heldOut bitset.Set, err error) {
	err = directory.EachName(ctx, sh, slices.Collect(users.All()), func(offset int, id string) {
		switch {
		case o.Standing && (givenToday+1)*o.amount() > o.DailyBudget:
		case int(murmur3.StringSum32("win-back "+o.Key+":"+id)%100) < o.HeldOut:
			heldOut.Add(offset)
		default:
			given.Add(offset)
			givenToday++
		}
	})
	return given, heldOut, err
}

// shardsOn begins with another one each day, so that a budget does not always end before the same users.
func (ws *WinBacks) shardsOn(day civil.Day) []*keyspace.Shard {
	shards := ws.env.Space.Shards
	first := int(day) % len(shards)
	return slices.Concat(shards[first:], shards[:first])
}

// Resume finishes the win-backs whose server has died. The store's jobs do so every minute.
func (ws *WinBacks) Resume(ctx context.Context) error { return ws.runAll(ctx, Giving) }

// RunStanding applies the rules of the standing win-backs. The store's jobs do so every hour.
func (ws *WinBacks) RunStanding(ctx context.Context) error { return ws.runAll(ctx, Standing) }

func (ws *WinBacks) runAll(ctx context.Context, state State) error {
	all, err := ws.List(ctx)
	failures := []error{err}
	for _, w := range all {
		if w.State == state {
			failures = append(failures, ws.run(ctx, w))
		}
	}
	return errors.Join(failures...)
}

// run is safe to repeat, also from several processes at once. It takes one shard at a time, and so leaves Redis to the requests.
func (ws *WinBacks) run(ctx context.Context, w WinBack) error {
	selects, err := ws.env.Selector.Compile(ctx, w.takers())
	if err != nil {
		return err
	}
	today := ws.env.Clock.Today()
	for _, sh := range ws.shardsOn(today) {
		c, err := ws.env.Catalog.Fresh(ctx)
		if err != nil {
			return err
		}
		if now, _ := winBackSection.Get(c, w.Key); now.Birth != w.Birth || now.State == Done {
			return nil
		}
		if err := ws.enrol(ctx, sh, w, selects, today); err != nil {
			return err
		}
		if err := ws.pay(ctx, sh, w, today); err != nil {
			return err
		}
	}
	if w.Standing {
		return nil
	}
	return ws.finish(ctx, w.Key, func(*catalog.Edit) {})
}

// enrol stores the groups before anyone is paid, as a gift may take its user out of the rule.
func (ws *WinBacks) enrol(ctx context.Context, sh *keyspace.Shard, w WinBack, selects selector.Func, today civil.Day) error {
	var taken bitset.Set
	for _, group := range []string{HeldOut, Given} {
		users, err := ws.env.Selector.Days.Union(ctx, sh, w.series(group), civil.AllDays)
		if err != nil {
			return err
		}
		taken.Merge(users)
	}
	users, err := w.newcomers(ctx, sh, selects, taken)
	if err != nil || users.Count() == 0 {
		return err
	}
	// This comes second, so whoever is taken already is in the count too.
	givenOn, err := w.series(Given).Counts(ctx, ws.env.Space, civil.Span(today, today))
	if err != nil {
		return err
	}
	spent, err := ws.spent(ctx, w, today) // this also has those who have been erased since
	if err != nil {
		return err
	}
	given, heldOut, err := w.split(ctx, sh, users, max(givenOn[today], spent/w.amount()))
	if err != nil {
		return err
	}
	if err := add(ctx, sh, w.series(HeldOut), today, heldOut); err != nil {
		return err
	}
	return add(ctx, sh, w.series(Given), today, given)
}

// spent returns the points or freezes that were given on a day or, with 0, on any.
func (ws *WinBacks) spent(ctx context.Context, w WinBack, day civil.Day) (int, error) {
	replies := make([]*redis.MapStringStringCmd, len(ws.env.Space.Shards))
	err := ws.env.Space.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for i, sh := range ws.env.Space.Shards {
			replies[i] = p.HGetAll(ctx, member.PaidToGroups.In(sh))
		}
	})
	if err != nil {
		return 0, err
	}
	total, prefix := 0, member.GiftField(w.Birth, day)
	for _, reply := range replies {
		for field, text := range reply.Val() {
			if amount, _ := strconv.Atoi(text); strings.HasPrefix(field, prefix) {
				total += amount
			}
		}
	}
	return total, nil
}

// dropSums deletes what [WinBacks.spent] reads.
func (w WinBack) dropSums(ctx context.Context, sh *keyspace.Shard) error {
	key := member.PaidToGroups.In(sh)
	sums, err := sh.DB.Fields(ctx, key)
	if err != nil {
		return err
	}
	var own []string
	for field := range sums {
		if strings.HasPrefix(field, member.GiftField(w.Birth, 0)) {
			own = append(own, field)
		}
	}
	if len(own) == 0 {
		return nil
	}
	return sh.DB.Pipe(ctx, func(p redis.Pipeliner) { p.HDel(ctx, key, own...) })
}

func add(ctx context.Context, sh *keyspace.Shard, name series.Name, day civil.Day, users bitset.Set) error {
	if users.Count() == 0 {
		return nil
	}
	_, err := name.Merge(ctx, sh, map[civil.Day]bitset.Set{day: users}, 0)
	return err
}

func (ws *WinBacks) pay(ctx context.Context, sh *keyspace.Shard, w WinBack, today civil.Day) error {
	given, err := ws.env.Selector.Days.Union(ctx, sh, w.series(Given), civil.AllDays)
	if err != nil {
		return err
	}
	done, err := ws.env.Selector.Days.Union(ctx, sh, w.series(paid), civil.AllDays)
	if err != nil {
		return err
	}
	gift := subject.Gift{WinBack: w.Key, Birth: w.Birth, Reason: w.Name, Actor: w.StartedBy, Program: w.Program, Points: w.Points}
	gift.Day = today
	if w.Freeze {
		gift.Freezes = 1
	}
	due := bitset.AndNot(given, done)
	if err := directory.EachBatch(ctx, sh, due, func(users []string) error { return ws.env.Give(ctx, sh, gift, users) }); err != nil {
		return err
	}
	return add(ctx, sh, w.series(paid), today, due)
}
