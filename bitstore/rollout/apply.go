package rollout

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// Application asks to give the flags of a file its settings and ramps. Other flags stay as they are.
type Application struct {
	File
	DryRun bool   `json:"dry_run,omitempty" doc:"Say what would happen, and change nothing."`
	Seen   string `json:"seen,omitempty" doc:"The version of a dry run: answer 412 if one of its flags has changed since."`
}

// Applied lists the flags that differ from a file.
type Applied struct {
	Changes []AppliedFlag `json:"changes"`
	Version string        `json:"version"`
}

// AppliedFlag is what a file does to one flag.
type AppliedFlag struct {
	Effect
	Waits bool `json:"waits,omitempty" doc:"The flag is protected, so this is a request. Only switching it off does not wait."`

	SwitchesOff bool `json:"switches_off,omitempty"`
}

// Apply changes all the flags or none. Doing it again changes nothing, and never undoes a ramp's step or stop.
func (f *Flags) Apply(ctx context.Context, a Application) (Applied, error) {
	c, err := f.catalog.Fresh(ctx)
	if err != nil {
		return Applied{}, err
	}
	applied, err := f.foresee(ctx, c, a.File)
	switch {
	case err != nil || a.DryRun:
		return applied, err
	case a.Seen != "" && a.Seen != applied.Version:
		return Applied{}, errFlagsChanged
	}
	_, err = f.commit(ctx, func(d *catalog.Draft) error {
		if a.versionIn(d.Config) != applied.Version {
			return errFlagsChanged
		}
		return a.eachChange(d, func(change Change) error {
			request, err := f.submit(ctx, d, change)
			if err != nil {
				return err
			}
			return d.Do(func(c *config.Config, e *catalog.Edit) error {
				withdrawOthers(ctx, c, e, change.Key, request)
				return nil
			})
		})
	})
	return applied, err
}

// withdrawOthers removes what the context's actor has asked for earlier, as the file now says something else.
func withdrawOthers(ctx context.Context, c *config.Config, e *catalog.Edit, key string, kept *Request) {
	for _, r := range requestsFor(c, key) {
		if r.AskedBy == audit.ActorOrDefault(ctx) && (kept == nil || r.ID != kept.ID) {
			requestSection.Remove(e, r.ID)
			e.Audit(audit.Entry{Action: "flag.reject", Subject: key, Reason: reasonIn(ctx)})
		}
	}
}

var errFlagsChanged = fault.New(fault.Stale, "flags_changed", "nothing was saved, because one of the flags has just changed; look again")

func (file File) versionIn(c *config.Config) string {
	var versions strings.Builder
	for _, flag := range file.Flags {
		versions.WriteString(versionOf(c, flag.Key))
	}
	return codec.Digest(versions.String())[:12]
}

// foresee reads no user until the whole file is known to be good.
func (f *Flags) foresee(ctx context.Context, c *config.Config, file File) (Applied, error) {
	trial := catalog.Draft{Config: c}
	if err := file.eachChange(&trial, func(change Change) error { return f.carryOut(ctx, &trial, change) }); err != nil {
		return Applied{}, err
	}
	applied := Applied{Changes: []AppliedFlag{}, Version: file.versionIn(c)}
	for _, flag := range file.Flags {
		if versionOf(trial.Config, flag.Key) == versionOf(c, flag.Key) {
			continue
		}
		effect, err := f.effectOf(ctx, c, trial.Config, flag.Key)
		if err != nil {
			return Applied{}, err
		}
		old, _ := flagSection.Get(c, flag.Key)
		if !old.IsProtected() {
			if err := f.checkStaysOnInApps(ctx, c, trial.Config, flag.Key); err != nil {
				return Applied{}, err
			}
		}
		next, _ := flagSection.Get(trial.Config, flag.Key)
		switchesOff := old.Enabled && !next.Enabled
		old.Enabled = old.Enabled && next.Enabled
		onlySwitchesOff := old.equals(next.FlagSettings) && !slices.Contains(fieldsIn(differences(c, trial.Config, flag.Key)), "ramp")
		waits := old.IsProtected() && !onlySwitchesOff
		applied.Changes = append(applied.Changes, AppliedFlag{Effect: effect, Waits: waits, SwitchesOff: switchesOff})
	}
	return applied, nil
}

func (file File) eachChange(d *catalog.Draft, use func(Change) error) error {
	if err := valid.Range("flags", "the number of flags", len(file.Flags), 0, 2*maxFlags); err != nil {
		return err
	}
	isListed := map[string]bool{}
	for _, flag := range file.Flags {
		if isListed[flag.Key] {
			return fault.Input("flags", "flag_listed_twice", "the file has the flag %.140q twice", flag.Key)
		}
		isListed[flag.Key] = true
		change, err := flag.changeIn(d.Config)
		if err == nil {
			err = use(change)
		}
		if fault.CodeOf(err) == fault.Invalid {
			return fault.Input("flags", "in_flag", "in the flag %.140q, %v", flag.Key, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f FileFlag) changeIn(c *config.Config) (Change, error) {
	old, _ := flagSection.Get(c, f.Key)
	settings, err := f.settingsIn(c)
	if err != nil {
		return Change{}, err
	}
	settings.Protected = cmp.Or(old.Protected, &f.Protected)
	settings, err = settings.normalised(f.Key)
	if err != nil {
		return Change{}, err
	}
	change := Change{Key: f.Key, Settings: &settings, Plan: f.Ramp}
	ramp, hasRamp := rampSection.Get(c, f.Key)
	if f.Ramp == nil {
		if hasRamp && ramp.isInCharge(old) {
			change.Action = Cancel
		}
		return change, nil
	}
	if err := valid.Range("rule", "the rule", f.Ramp.Rule, 0, len(settings.Targeting)); err != nil {
		return Change{}, err
	}
	if settings.PercentOf(f.Ramp.Rule) != 0 {
		return Change{}, fault.Input("flags", "percent_of_ramp", "the ramp decides its percentage; write 0 there, or remove the ramp")
	}
	if rule, isKept := old.placeOf(settings, f.Ramp.Rule); isKept {
		settings = Flag{FlagSettings: settings}.WithPercent(f.Ramp.Rule, old.PercentOf(rule))
	}
	waitsForSwitch := ramp.State == Paused && ramp.Step == 0 && !old.Enabled
	change.StaysPaused = !waitsForSwitch && (ramp.State == Paused || ramp.State == Stopped)
	if waitsForSwitch && settings.Enabled && hasPlan(c, f.Key, *f.Ramp) {
		change.Plan = nil
		change.Action = Resume
	}
	return change, nil
}

func (f FileFlag) settingsIn(c *config.Config) (_ FlagSettings, err error) {
	if f.Enabled == nil || f.Percent == nil {
		return FlagSettings{}, fault.Input("flags", "flag_incomplete", "both enabled and percent have to be given")
	}
	named := Flag{FlagSettings: FlagSettings{
		Description: f.Description, Enabled: *f.Enabled, Deny: f.Deny, Allow: f.Allow, Audience: f.Audience, MinStreak: f.MinStreak,
		StreakProgram: f.StreakProgram, Targeting: f.Targeting, Percent: *f.Percent, Variants: f.Variants, OffValue: f.OffValue,
		Salt: f.Salt, Archived: f.Archived,
	}}
	settings := named.withAudiences(func(name string) string {
		for _, entry := range selector.AudienceSection.In(c) {
			if entry.Value.Name == name {
				return entry.Name
			}
		}
		err = fault.Input("flags", "audience_name_unknown", "this store has no audience named %.140q; save one first", name)
		return ""
	})
	return settings, err
}
