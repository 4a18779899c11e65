package catalog

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// Settings are the rules that an admin sets for the whole store.
type Settings struct {
	DailyPoints    int         `json:"daily_points" required:"false" doc:"Points for each check-in and make-up."`
	Milestones     []Milestone `json:"milestones" required:"false"`
	MakeupDays     int         `json:"makeup_days" required:"false" doc:"How many days before today can be made up; 0 for none."`
	MakeupQuota    int         `json:"makeup_quota" required:"false" doc:"Make-ups that a user may make in a calendar month; 0 for any number."`
	PresenceWindow int         `json:"presence_window" required:"false" doc:"Seconds for which a heartbeat keeps a user online."`
	CORSOrigins    []string    `json:"cors_origins" required:"false" doc:"The origins whose pages may evaluate flags, call with user tokens and frame the check-in page, or *."`
}

// Milestone is a bonus for reaching a streak length. It pays once in a run.
type Milestone struct {
	Days   int  `json:"days"`
	Points int  `json:"points"`
	Repeat bool `json:"repeat" required:"false" doc:"Also pay at every multiple of days."`
}

// The bounds of the presence window, in seconds.
const (
	MinPresenceWindow = 30
	MaxPresenceWindow = 900
)

// MaxReward is so that all that one check-in can earn fits the three bytes that the record keeps for it.
const MaxReward = 500_000

const (
	maxMilestones = 20
	maxMakeupDays = 366
)

// SettingsSection has one entry. Settings that were added after it was stored take their defaults.
var SettingsSection = &config.Section[Settings]{
	Name: "settings", Leased: true, Remembered: true,
	Defaults: func() map[string]Settings {
		return map[string]Settings{"": {DailyPoints: 10, Milestones: []Milestone{}, MakeupDays: 3, PresenceWindow: 150, CORSOrigins: []string{}}}
	},
}

// SettingsOf returns the settings in a config. Their lists are shared: do not modify them.
func SettingsOf(c *config.Config) Settings {
	s, _ := SettingsSection.Get(c, "")
	return s
}

func (s Settings) clone() Settings {
	s.Milestones = append([]Milestone{}, s.Milestones...)
	s.CORSOrigins = append([]string{}, s.CORSOrigins...)
	return s
}

// CheckRewards accepts the numbers that the settings and every program have.
func CheckRewards(dailyPoints, makeupDays, makeupQuota, milestones int) error {
	return cmp.Or(
		valid.Range("daily_points", "the points for a check-in", dailyPoints, 0, MaxReward),
		valid.Range("makeup_days", "the make-up window", makeupDays, 0, maxMakeupDays),
		valid.Range("makeup_quota", "the make-up quota", makeupQuota, 0, maxMakeupDays),
		valid.Range("milestones", "the number of milestones", milestones, 0, maxMilestones),
	)
}

func (s Settings) check(otherMilestones int) error {
	err := cmp.Or(CheckRewards(s.DailyPoints, s.MakeupDays, s.MakeupQuota, len(s.Milestones)+otherMilestones),
		valid.Range("presence_window", "the presence window", s.PresenceWindow, MinPresenceWindow, MaxPresenceWindow))
	for _, m := range s.Milestones {
		err = cmp.Or(err,
			valid.Range("milestones.days", "a milestone's days", m.Days, 1, valid.MaxStreak),
			valid.Range("milestones.points", "a milestone's points", m.Points, 1, MaxReward))
	}
	for _, origin := range s.CORSOrigins {
		if !originPattern.MatchString(origin) {
			err = cmp.Or(err, fault.Input("cors_origins", "origin_unreadable", "%.100q is not an origin such as https://app.example.com, with no path", origin))
		}
	}
	return cmp.Or(err, valid.Range("cors_origins", "the number of origins", len(s.CORSOrigins), 0, 100))
}

var originPattern = regexp.MustCompile(`^(\*|[a-z][a-z0-9+.-]*://[a-z0-9.:\[\]-]{1,255})$`)

// GetSettings returns a copy of the current settings.
func GetSettings(ctx context.Context, cat *Catalog) (Settings, error) {
	c, err := cat.Fresh(ctx)
	if err != nil {
		return Settings{}, err
	}
	return SettingsOf(c).clone(), nil
}

// UpdateSettings lets change edit the current settings, and saves them. The other milestones count against the same limit.
func UpdateSettings(ctx context.Context, cat *Catalog, otherMilestones func(*config.Config) int, change func(*Settings)) error {
	return cat.Change(ctx, func(c *config.Config, e *Edit) error {
		old := SettingsOf(c)
		next := old.clone()
		change(&next)
		next = next.clone()
		slices.SortStableFunc(next.Milestones, func(a, b Milestone) int { return a.Days - b.Days })
		if err := next.check(otherMilestones(c)); err != nil || codec.Encode(next) == codec.Encode(old) {
			return err
		}
		SettingsSection.Put(e, "", next)
		e.Audit(audit.Changed("settings.change", "", &old, &next))
		return nil
	})
}

// Origins returns those that browsers may call from, as they were last known.
func Origins(ctx context.Context, cat *Catalog) []string {
	c, err := cat.Recent(ctx)
	if err != nil {
		c = cat.Last()
	}
	return SettingsOf(c).CORSOrigins
}
