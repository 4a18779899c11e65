package bitstore

import (
	"cmp"
	"context"
	"maps"
	"math"
	"regexp"
	"slices"
	"time"
)

// Flags defines and evaluates feature flags.
type Flags struct {
	s         *Store
	exposures exposures
}

// FlagSettings decide who gets a flag. They apply in the order of the fields.
type FlagSettings struct {
	Description string   `json:"description" required:"false"`
	Enabled     bool     `json:"enabled" doc:"The kill switch: when false, nobody gets the flag."`
	Deny        []string `json:"deny" required:"false" doc:"Users who never get it."`
	Allow       []string `json:"allow" required:"false" doc:"Users who always get it."`
	Audience    string   `json:"audience" required:"false" doc:"The ID of a snapshot: only its members can get it."`
	MinStreak   int      `json:"min_streak" required:"false" doc:"Only users whose current streak is this long can get it."`
	Percent     float64  `json:"percent" doc:"The share of the remaining users who get it, in steps of 0.01."`
	Salt        string   `json:"salt" required:"false" doc:"Flags with one salt pick the same users. The default is the key."`
	Archived    bool     `json:"archived" required:"false" doc:"Evaluations treat the flag as absent."`
}

// Flag is a saved flag.
type Flag struct {
	Key string `json:"key"`
	FlagSettings
	Revision  int       `json:"revision" doc:"Rises by one with each change."`
	Stretch   int       `json:"stretch" doc:"The revision that last changed who gets the flag."`
	ChangedAt time.Time `json:"changed_at"`
	ChangedBy string    `json:"changed_by"`
}

const (
	maxFlags       = 500
	maxListedUsers = 1000
)

var flagKeyPattern = regexp.MustCompile(`^[A-Za-z0-9._-]{1,128}$`)

func checkFlagKey(key string) error {
	// A browser reads the last two as steps along the path.
	if !flagKeyPattern.MatchString(key) || key == "." || key == ".." {
		return invalid("key", "a flag's key is 1 to 128 letters, digits, '.', '_' or '-', not %.140q", key)
	}
	return nil
}

// normalised checks the settings and returns them in the form in which they are stored.
func (f FlagSettings) normalised(key string) (FlagSettings, error) {
	f.Salt = cmp.Or(f.Salt, key)
	steps := math.Round(f.Percent * 100)
	if !(f.Percent >= 0 && f.Percent <= 100) || math.Abs(f.Percent*100-steps) > 1e-6 {
		return f, invalid("percent", "the percentage must be from 0 to 100 in steps of 0.01, not %v", f.Percent)
	}
	f.Percent = steps / 100
	var denyErr, allowErr error
	f.Deny, denyErr = normalisedList("deny", f.Deny)
	f.Allow, allowErr = normalisedList("allow", f.Allow)
	return f, cmp.Or(checkFlagKey(key), denyErr, allowErr,
		checkRange("min_streak", "the least streak", f.MinStreak, 0, maxStreak),
		checkText("description", "the description", f.Description, maxNoteBytes),
		checkText("salt", "the salt", f.Salt, maxNameBytes))
}

func normalisedList(field string, users []string) ([]string, error) {
	if err := checkRange(field, "the number of users on the "+field+" list", len(users), 0, maxListedUsers); err != nil {
		return nil, err
	}
	for _, user := range users {
		if err := checkUser(user); err != nil {
			return nil, invalid(field, "on the %s list, %v", field, err)
		}
	}
	sorted := append([]string{}, users...)
	slices.Sort(sorted)
	return slices.Compact(sorted), nil
}

func (f FlagSettings) picksAlike(other FlagSettings) bool {
	f.Description = other.Description
	return encode(f) == encode(other)
}

func (c *config) checkTargets(f FlagSettings) error {
	audience, exists := c.audiences[f.Audience]
	switch {
	case f.Audience == "" || f.Archived:
		return nil
	case !exists:
		return invalid("audience", "no audience has the ID %.40q; it may have been deleted", f.Audience)
	case !audience.Snapshot:
		return invalid("audience", "the audience %q is a rule, and a flag needs a snapshot", audience.Name)
	}
	return nil
}

func (f Flag) clone() Flag {
	f.Allow, f.Deny = slices.Clone(f.Allow), slices.Clone(f.Deny)
	return f
}

func (c *config) flag(key string) (Flag, error) {
	flag, exists := c.flags[key]
	if !exists {
		return flag, fail(NotFound, "no flag has the key %.140q", key)
	}
	return flag, nil
}

// Get returns one flag.
func (f *Flags) Get(ctx context.Context, key string) (Flag, error) {
	c, err := f.s.freshConfig(ctx)
	if err != nil {
		return Flag{}, err
	}
	flag, err := c.flag(key)
	return flag.clone(), err
}

// List returns all flags, by key.
func (f *Flags) List(ctx context.Context) ([]Flag, error) {
	c, err := f.s.freshConfig(ctx)
	if err != nil {
		return nil, err
	}
	flags := []Flag{}
	for _, key := range slices.Sorted(maps.Keys(c.flags)) {
		flags = append(flags, c.flags[key].clone())
	}
	return flags, nil
}

// FlagChange asks to create a flag or to replace its settings.
type FlagChange struct {
	Key      string
	Settings FlagSettings
	// IfRevision, when set, refuses the change as [Stale] unless the flag is at that revision; 0 means absent.
	IfRevision *int
}

// Save applies a change, and reports whether it created the flag. Every server follows at once.
func (f *Flags) Save(ctx context.Context, change FlagChange) (saved Flag, created bool, err error) {
	settings, err := change.Settings.normalised(change.Key)
	if err != nil {
		return Flag{}, false, err
	}
	err = f.s.configure(ctx, func(c *config, e *edit) error {
		old, exists := c.flags[change.Key]
		saved, created = old.clone(), !exists
		if err := old.checkRevision(change); err != nil || (exists && encode(settings) == encode(old.FlagSettings)) {
			return err
		}
		if err := c.checkTargets(settings); err != nil {
			return err
		}
		if (!exists || old.Archived) && !settings.Archived && len(c.liveFlags) >= maxFlags {
			return invalid("key", "a store holds at most %d flags that are not archived", maxFlags)
		}
		var before *FlagSettings
		if exists {
			before = &old.FlagSettings
		}
		saved = Flag{
			Key: change.Key, FlagSettings: settings, Revision: old.Revision + 1, Stretch: old.Revision + 1,
			ChangedAt: f.s.Now().Truncate(time.Second), ChangedBy: actorOrDefault(ctx),
		}
		if exists && settings.picksAlike(old.FlagSettings) {
			saved.Stretch = old.Stretch
		}
		put(e, flagSection, saved.Key, saved)
		e.log(f.s.meta.flagHistory(saved.Key), int64(saved.Revision), encode(saved))
		e.audit(changed("flag.save", saved.Key, before, &settings))
		return nil
	})
	return saved, created, err
}

func (f Flag) checkRevision(change FlagChange) error {
	switch {
	case change.IfRevision == nil || *change.IfRevision == f.Revision:
		return nil
	case f.Revision == 0:
		return fail(Stale, "flag %s does not exist", change.Key)
	case *change.IfRevision == 0:
		return &Error{Code: Stale, Field: "key", Message: "flag " + f.Key + " already exists"}
	}
	return fail(Stale, "%s changed flag %s while you were editing it; it is now at revision %d", f.ChangedBy, f.Key, f.Revision)
}
