package bitstore

import (
	"cmp"
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
)

var userFactsScript = script("user_facts")

// Evaluation asks for a user's flags. The user need not have been seen before.
type Evaluation struct {
	User string
	// Flag is the key of one flag. By default all that are not archived are evaluated.
	Flag string
}

// Evaluate decides flags in one round trip, and records in the background what the user was served.
// It sees every change that was acknowledged before the call.
//
// While Redis is down it answers from the last definitions that it saw. A flag for which those are not enough
// fails as [Unavailable] if it was asked for alone, and has [ReasonUnavailable] among others.
func (f *Flags) Evaluate(ctx context.Context, e Evaluation) ([]Decision, error) {
	return f.evaluate(ctx, e, true, func(*config) error { return nil })
}

// EvaluateWithKey is [Flags.Evaluate] for the holder of an API key, which it checks in the same round trip.
func (f *Flags) EvaluateWithKey(ctx context.Context, secret string, e Evaluation) ([]Decision, error) {
	return f.evaluate(ctx, e, true, func(c *config) error {
		_, err := f.s.APIKeys.authorize(c, secret, ScopeEvaluate)
		return err
	})
}

// Explain is [Flags.Evaluate] for staff who only look: it records no exposure.
func (f *Flags) Explain(ctx context.Context, e Evaluation) ([]Decision, error) {
	return f.evaluate(ctx, e, false, func(*config) error { return nil })
}

func (f *Flags) evaluate(ctx context.Context, e Evaluation, expose bool, admit func(*config) error) ([]Decision, error) {
	c, facts, outage := f.read(ctx, e)
	if outage != nil && CodeOf(outage) != Unavailable {
		return nil, outage
	}
	flags, err := c.asked(e)
	if err := cmp.Or(admit(c), checkUser(e.User), err); err != nil {
		if outage != nil && (CodeOf(err) == Unauthorized || CodeOf(err) == NotFound) {
			return nil, outage // the key or the flag may be newer than what is remembered
		}
		return nil, err
	}
	decisions, today := make([]Decision, len(flags)), f.s.Today()
	for i, flag := range flags {
		decisions[i] = flag.decide(e.User, facts)
		decisions[i].Flag = flag.Key
		switch {
		case decisions[i].Reason == ReasonUnavailable && e.Flag != "":
			return nil, outage
		case expose && facts != nil: // in an outage the definition may be out of date
			f.exposures.add(flag, decisions[i], e.User, today)
		}
	}
	return decisions, nil
}

func (c *config) asked(e Evaluation) ([]Flag, error) {
	if e.Flag == "" {
		return c.liveFlags, nil
	}
	flag, err := c.flag(e.Flag)
	if err == nil && flag.Archived {
		err = fail(NotFound, "flag %s is archived", flag.Key)
	}
	return []Flag{flag}, err
}

// read guesses that the remembered config still holds, and reads its version along with the facts that it
// needs. If that fails it returns the remembered config, without facts.
func (f *Flags) read(ctx context.Context, e Evaluation) (*config, *userFacts, error) {
	c := f.s.config.Load()
	for {
		flags, _ := c.asked(e) // an unknown flag needs no facts
		audiences, needed := factsNeeded(flags)
		var version *redis.StringCmd
		var reply *redis.Cmd
		err := f.s.db.Share(ctx, func(p redis.Pipeliner) {
			version = p.HGet(ctx, f.s.meta.config(), versionField)
			if needed {
				k := f.s.shardOf(e.User).keys
				keys := []string{k.ids(e.User), k.records()}
				for _, id := range audiences {
					keys = append(keys, k.snapshot(id))
				}
				reply = userFactsScript.Queue(ctx, p, keys, e.User)
			}
		})
		if err != nil {
			return c, nil, err
		}
		if version.Val() == c.version {
			return c, parseFacts(reply, audiences, f.s.Today()), nil
		}
		fresh, err := f.s.configAt(ctx, version.Val())
		if err != nil {
			return c, nil, err
		}
		c = fresh
	}
}

func factsNeeded(flags []Flag) (audiences []string, needed bool) {
	for _, flag := range flags {
		needed = needed || (flag.Enabled && flag.targeted())
		if flag.Enabled && flag.Audience != "" && !slices.Contains(audiences, flag.Audience) {
			audiences = append(audiences, flag.Audience)
		}
	}
	return audiences, needed
}

func parseFacts(reply *redis.Cmd, audiences []string, today Day) *userFacts {
	facts := &userFacts{}
	if reply == nil {
		return facts
	}
	if texts, _ := reply.StringSlice(); len(texts) > 0 {
		facts.streak = parseRecord(texts[0]).streak(today)
		for i, id := range audiences {
			if texts[i+1] == "1" {
				facts.audiences = append(facts.audiences, id)
			}
		}
	}
	return facts
}

// AllowsOrigin reports whether pages of an origin may evaluate flags. It follows a change within a second.
func (f *Flags) AllowsOrigin(ctx context.Context, origin string) bool {
	c, err := f.s.recentConfig(ctx)
	if err != nil {
		c = f.s.config.Load()
	}
	return slices.Contains(c.settings.CORSOrigins, origin) || slices.Contains(c.settings.CORSOrigins, "*")
}
