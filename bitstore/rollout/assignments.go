package rollout

import (
	"cmp"
	"context"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
)

// assignments implements [subject.Flags].
type assignments struct{ f *Flags }

func (assignments) Variants(c *config.Config, key string) ([]string, error) {
	flag, exists := flagSection.Get(c, key)
	if !exists || flag.Archived {
		return nil, fault.Input("test", "flag_not_found", "no flag has the key %.140q", key)
	}
	if len(flag.Variants) == 0 {
		return []string{arm{on: true}.name()}, nil
	}
	var names []string
	for _, v := range flag.Variants {
		names = append(names, v.Key)
	}
	return names, nil
}

func (a assignments) Archive(ctx context.Context, d *catalog.Draft, key string) {
	flag, exists := flagSection.Get(d.Config, key)
	if !exists || flag.IsProtected() {
		return
	}
	settings := flag.clone().FlagSettings
	settings.Archived = true
	_ = a.f.carryOut(ctx, d, Change{Key: key, Settings: &settings}) // a refusal adds nothing to the draft
}

func (a assignments) Assign(ctx context.Context, key, user string, exposedAt time.Time) (subject.Assignment, error) {
	s, err := a.f.read(ctx, Evaluation{User: user, Flag: key})
	if err != nil {
		return subject.Assignment{}, err
	}
	flag, exists := flagSection.Get(s.config, key)
	if !exists || flag.Archived {
		return subject.Assignment{}, nil
	}
	d := flag.decide(s)
	if !exposedAt.IsZero() {
		a.f.exposures.add([]*Flag{&flag}, []Decision{d}, user, exposedAt.In(a.f.clock.Zone))
	}
	var given subject.Assignment
	g := groupOf(&flag, d)
	if d.On {
		given.Variant = cmp.Or(d.Variant, g.name())
	}
	if g.assigned {
		given.Group = g.series(key)
	}
	return given, nil
}

func (a assignments) Cohorts(ctx context.Context, key string, phase int) (subject.Cohorts, error) {
	impact, s, err := a.f.whatToCompare(ctx, ImpactQuery{Flag: key, Phase: phase})
	if err != nil || impact.Phase == 0 {
		return subject.Cohorts{}, err
	}
	flag, err := a.f.Revision(ctx, key, impact.Phase)
	cohorts := subject.Cohorts{Phase: impact.Phase, Days: s.span}
	for _, arm := range flag.arms(impact.Rule) {
		cohort := subject.Cohort{Name: arm.name(), Share: flag.shareOf(arm), Series: arm.series(key), Users: arm.users(key, s.span)}
		cohorts.Groups = append(cohorts.Groups, cohort)
	}
	return cohorts, err
}
