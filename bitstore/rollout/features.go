package rollout

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/moves"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
)

// featureCache has the features of one config.
type featureCache struct {
	sync.Mutex
	config   *config.Config
	until    time.Time
	features []Feature
}

// featuresKeptFor is how long a link or an erasure may take to reach the list of a snapshot's members.
const featuresKeptFor = 10 * time.Second

// Features returns the flags that are not archived, for SDKs that evaluate them. They are shared: do not modify them.
// While Redis is down, they are the ones that were last known.
func (f *Flags) Features(ctx context.Context) ([]Feature, error) {
	c, outage := f.catalog.Fresh(ctx)
	if fault.CodeOf(outage) == fault.Unavailable {
		c = f.catalog.Last()
	} else if outage != nil {
		return nil, outage
	}
	cache := &f.features
	cache.Lock()
	defer cache.Unlock()
	if cache.config == c && (outage != nil || f.clock.Now().Before(cache.until)) {
		return cache.features, nil
	}
	features, members := []Feature{}, map[string][]string{}
	for flag := range liveFlags(c) {
		if outage != nil && flag.Enabled && len(flag.allAudiences()) > 0 { // an SDK had better keep what it has
			return nil, outage
		}
		t, err := f.translation(ctx, c, flag.FlagSettings, members)
		if err != nil {
			return nil, err
		}
		features = append(features, t.feature(flag.Key))
	}
	cache.config = c
	cache.until = f.clock.Now().Add(featuresKeptFor)
	cache.features = features
	return features, nil
}

// Obstacles says why Unleash's SDKs could not evaluate a flag with some settings, now or at a step of a ramp.
func (f *Flags) Obstacles(ctx context.Context, settings FlagSettings, steps []RampStep) ([]Obstacle, error) {
	settings.Enabled = true
	settings.Targeting = slices.DeleteFunc(slices.Clone(settings.Targeting), func(r Targeting) bool {
		_, err := r.normalised()
		return err != nil // a form may have a rule that is not finished
	})
	t, err := f.translation(ctx, f.catalog.Last(), settings, map[string][]string{})
	if err != nil {
		return nil, err
	}
	t.strategies()
	for _, step := range steps {
		t.checkPercent(step.Percent)
	}
	return t.obstacles, nil
}

// ObstaclesToApps is [Flags.Obstacles], but has none unless an app that evaluates flags has fetched this one.
func (f *Flags) ObstaclesToApps(ctx context.Context, key string, settings FlagSettings, steps []RampStep) ([]Obstacle, error) {
	isEvaluated, err := f.isEvaluatedInApps(ctx, key)
	if err != nil || !isEvaluated {
		return nil, err
	}
	return f.Obstacles(ctx, settings, steps)
}

func (f *Flags) isEvaluatedInApps(ctx context.Context, key string) (bool, error) {
	apps, err := f.Apps(ctx, key)
	return slices.ContainsFunc(apps, func(a App) bool { return a.Evaluates }), err
}

type warnedKey struct{}

// WithObstaclesAccepted lets the changes that are made with the returned context switch a flag off in apps that evaluate it.
// It is for a caller that has shown [Flags.ObstaclesToApps] to a person.
func WithObstaclesAccepted(ctx context.Context) context.Context {
	return context.WithValue(ctx, warnedKey{}, true)
}

// checkStaysOnInApps refuses a change by which a flag would go off in apps that evaluate it, at once or at a step of its ramp.
func (f *Flags) checkStaysOnInApps(ctx context.Context, before, after *config.Config, key string) error {
	old, _ := flagSection.Get(before, key)
	next, _ := flagSection.Get(after, key)
	if ctx.Value(warnedKey{}) != nil || !next.isOn() {
		return nil
	}
	obstacles, err := f.ObstaclesToApps(ctx, key, next.FlagSettings, comingSteps(after, key))
	if err != nil || len(obstacles) == 0 {
		return err
	}
	if !old.isOn() { // then only its ramp can take it from anyone
		old = next
	}
	present, err := f.Obstacles(ctx, old.FlagSettings, nil)
	if err != nil || len(present) > 0 {
		return err
	}
	foreseen, err := f.Obstacles(ctx, old.FlagSettings, comingSteps(before, key))
	if err != nil {
		return err
	}
	for _, o := range obstacles {
		if !slices.Contains(foreseen, o) {
			return fault.New(fault.Conflict, "flag_off_in_apps",
				"apps evaluate the flag %s themselves, and this would switch it off for all their users (obstacle: %s); "+
					"to do it anyway, use the dashboard", key, o.Kind)
		}
	}
	return nil
}

// comingSteps returns those that a flag's ramp will take by itself.
func comingSteps(c *config.Config, key string) []RampStep {
	ramp, _ := rampSection.Get(c, key)
	if !ramp.isLive() {
		return nil
	}
	return ramp.Steps[ramp.Step:]
}

func (f *Flags) mayDeclare(ctx context.Context, c *config.Config, property string) error {
	for flag := range liveFlags(c) {
		if !slices.ContainsFunc(slices.Collect(flag.conditions), func(c Condition) bool { return c.Attribute == property }) {
			continue
		}
		isEvaluated, err := f.isEvaluatedInApps(ctx, flag.Key)
		if err != nil {
			return err
		}
		if isEvaluated {
			return fault.OnField("name", fault.New(fault.Conflict, "attribute_of_flag",
				"apps evaluate the flag %s themselves, and it would be off for them if %q were a property; choose another name", flag.Key,
				property))
		}
	}
	return nil
}

func (f FlagSettings) allAudiences() []string {
	return slices.DeleteFunc(append(f.audiences(), f.Audience), func(id string) bool { return id == "" })
}

// translation adds the snapshots that a flag needs to members.
func (f *Flags) translation(ctx context.Context, c *config.Config, s FlagSettings, members map[string][]string) (*translation, error) {
	for _, id := range s.allAudiences() {
		// A saved rule could outgrow the limit at any moment, and the flag would then go off by itself.
		audience, _ := selector.AudienceSection.Get(c, id)
		if _, isRead := members[id]; isRead || !audience.Snapshot || !s.Enabled {
			continue
		}
		size, err := selector.Snapshot.Count(ctx, f.space, id)
		if err != nil {
			return nil, err
		}
		if size > maxListedUsers {
			continue
		}
		members[id], err = f.idsIn(ctx, id)
		if err != nil {
			return nil, err
		}
	}
	return &translation{FlagSettings: s, config: c, members: members}, nil
}

// idsIn returns the members of a snapshot and the accounts that were merged into them, sorted.
func (f *Flags) idsIn(ctx context.Context, snapshot string) ([]string, error) {
	byShard := make([][]string, len(f.space.Shards))
	err := f.space.EachShard(ctx, func(ctx context.Context, sh *keyspace.Shard) error {
		members, err := selector.Snapshot.Read(ctx, sh, snapshot)
		if err != nil {
			return err
		}
		return directory.EachBatch(ctx, sh, members, func(users []string) error {
			others, err := moves.MergedInto(ctx, f.space, sh, users)
			byShard[sh.Number] = slices.Concat(byShard[sh.Number], users, others)
			return err
		})
	})
	return slices.Sorted(slices.Values(slices.Concat(byShard...))), err
}
