package rollout

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

var userFactsScript = scripts.Script("user_facts")

// Evaluation asks for a user's flags. The user need not have been seen before.
type Evaluation struct {
	User string
	// Flag is the key of one flag. By default all that are not archived are evaluated.
	Flag string
	// Anonymous asks, in place of User, for the values that are the same for everyone. It records no exposure.
	Anonymous bool
	// Context is a JSON object of the attributes that rules ask about.
	Context string
}

func (e Evaluation) check() error {
	if e.Context != "" && (!gjson.Valid(e.Context) || !gjson.Parse(e.Context).IsObject()) {
		return fault.Input("context", "context_unreadable", `the context is not a JSON object such as {"app_version":"2.3"}`)
	}
	if e.Anonymous {
		return nil
	}
	return valid.User(e.User)
}

// Evaluate decides flags in at most one round trip, or more for an ID that means another user,
// and records in the background what the user was served.
// It sees every change that was acknowledged before the call.
//
// While Redis is down it answers from the last definitions that it saw. A flag for which those are not enough
// fails as unavailable if it was asked for alone, and has [ReasonUnavailable] among others.
func (f *Flags) Evaluate(ctx context.Context, e Evaluation) ([]Decision, error) {
	return f.evaluate(ctx, e, serving, func(*config.Config) error { return nil })
}

// EvaluateWithKey is [Flags.Evaluate] for the holder of an API key, which it checks in the same round trip.
func (f *Flags) EvaluateWithKey(ctx context.Context, secret string, e Evaluation) ([]Decision, error) {
	return f.evaluate(ctx, e, serving, func(c *config.Config) error { return f.checkKey(c, secret) })
}

// Explain is [Flags.Evaluate] for staff who only look: it records no exposure.
func (f *Flags) Explain(ctx context.Context, e Evaluation) ([]Decision, error) {
	return f.evaluate(ctx, e, explaining, func(*config.Config) error { return nil })
}

// purpose says why flags are evaluated.
type purpose int

const (
	serving purpose = iota
	preloading
	explaining
)

func (f *Flags) evaluate(ctx context.Context, e Evaluation, why purpose, admit func(*config.Config) error) ([]Decision, error) {
	s, outage := f.read(ctx, e)
	c := s.config
	if outage != nil && fault.CodeOf(outage) != fault.Unavailable {
		return nil, outage
	}
	flags, err := admittedFlags(c, e, admit)
	if err != nil {
		if outage != nil && (fault.CodeOf(err) == fault.Unauthorized || fault.CodeOf(err) == fault.NotFound) {
			return nil, outage // the key or the flag may be newer than what is remembered
		}
		return nil, err
	}
	decisions := make([]Decision, len(flags))
	for i, flag := range flags {
		if e.Anonymous {
			decisions[i] = flag.decideForAnyone(s)
		} else {
			decisions[i] = flag.decide(s)
		}
		decisions[i].Flag = flag.Key
		if why == explaining && decisions[i].Reason == ReasonPercent {
			decisions[i].Unmet = flag.unmet(s, decisions[i].Rule)
		}
		if decisions[i].Reason == ReasonUnavailable && e.Flag != "" {
			return nil, outage
		}
	}
	if why == serving && s.facts != nil { // in an outage the definition may be out of date
		f.exposures.add(flags, decisions, e.User, s.now)
	}
	return decisions, nil
}

func admittedFlags(c *config.Config, e Evaluation, admit func(*config.Config) error) ([]*Flag, error) {
	if err := admit(c); err != nil {
		return nil, err
	}
	if err := e.check(); err != nil {
		return nil, err
	}
	return flagsAskedFor(c, e)
}

func flagsAskedFor(c *config.Config, e Evaluation) ([]*Flag, error) {
	if e.Flag == "" {
		return slices.AppendSeq(make([]*Flag, 0, len(flagSection.In(c))), liveFlags(c)), nil
	}
	flag, err := findFlag(c, e.Flag)
	if err != nil {
		return nil, err
	}
	if flag.Archived {
		return []*Flag{&flag}, fault.New(fault.NotFound, "flag_archived", "flag %s is archived", flag.Key)
	}
	return []*Flag{&flag}, nil
}

// read guesses that the last config still holds, and reads its version along with the facts that it
// needs. For one flag that needs none, the lease is enough. After a failure it returns the last config, without facts.
func (f *Flags) read(ctx context.Context, e Evaluation) (*userState, error) {
	s := &userState{user: e.User, context: e.Context, config: f.catalog.Last(), now: f.clock.Now()}
	owner, isLinked := e.User, false // of the facts
	for steps := 0; ; {
		flags, _ := flagsAskedFor(s.config, e) // an unknown flag needs no facts
		var needed factList
		for i := 0; i < len(flags) && !e.Anonymous; i++ {
			needed.add(&flags[i].FlagSettings, s)
		}
		if isLinked {
			needed = needed.forVisitors()
		}
		var reply *redis.Cmd
		var fresh *config.Config
		var err error
		switch {
		case !needed.isEmpty():
			fresh, err = f.catalog.FreshWith(ctx, func(p redis.Pipeliner) {
				reply = needed.queue(ctx, p, s.config, f.space.ShardOf(owner), owner)
			})
		case e.Flag == "": // a client that asks for all may have just been told of a change, by another server
			fresh, err = f.catalog.Fresh(ctx)
		default:
			fresh, err = f.catalog.Cached(ctx)
		}
		if err != nil {
			return s, err
		}
		if fresh != s.config {
			s.config = fresh
			continue
		}
		if alias := aliasIn(reply); alias.To != "" && steps < directory.MaxSteps {
			owner = alias.To
			isLinked = isLinked || !alias.IsMerge
			steps++
			continue
		}
		if !e.Anonymous {
			s.facts, err = f.parseFacts(ctx, needed, reply, s)
		}
		return s, err
	}
}

// AllowsOrigin reports whether pages of an origin may evaluate flags. It follows a change within a second.
func (f *Flags) AllowsOrigin(ctx context.Context, origin string) bool {
	origins := catalog.Origins(ctx, f.catalog)
	return slices.Contains(origins, origin) || slices.Contains(origins, "*")
}
