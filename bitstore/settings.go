package bitstore

import (
	"cmp"
	"context"
	"regexp"
	"slices"
)

// Settings are the rules that an admin sets for the whole store.
type Settings struct {
	DailyPoints    int         `json:"daily_points" required:"false" doc:"Points for each check-in and make-up."`
	Milestones     []Milestone `json:"milestones" required:"false"`
	MakeupDays     int         `json:"makeup_days" required:"false" doc:"How many days before today can be made up; 0 for none."`
	MakeupQuota    int         `json:"makeup_quota" required:"false" doc:"Make-ups that a user may make in a calendar month; 0 for any number."`
	PresenceWindow int         `json:"presence_window" required:"false" doc:"Seconds for which a heartbeat keeps a user online."`
	CORSOrigins    []string    `json:"cors_origins" required:"false" doc:"The origins whose pages may evaluate flags, or *."`
}

// Milestone is a bonus for reaching a streak length. It pays once in a run.
type Milestone struct {
	Days   int  `json:"days"`
	Points int  `json:"points"`
	Repeat bool `json:"repeat" required:"false" doc:"Also pay at every multiple of days."`
}

const (
	maxMilestones = 20
	maxReward     = 500_000 // all that one check-in can earn fits the three bytes that the record keeps for it
	maxMakeupDays = 366
	maxStreak     = 65535
)

func defaultSettings() Settings {
	return Settings{DailyPoints: 10, Milestones: []Milestone{}, MakeupDays: 3, PresenceWindow: 150, CORSOrigins: []string{}}
}

func (s Settings) clone() Settings {
	s.Milestones = append([]Milestone{}, s.Milestones...)
	s.CORSOrigins = append([]string{}, s.CORSOrigins...)
	return s
}

func (s Settings) check() error {
	err := cmp.Or(
		checkRange("daily_points", "the points for a check-in", s.DailyPoints, 0, maxReward),
		checkRange("makeup_days", "the make-up window", s.MakeupDays, 0, maxMakeupDays),
		checkRange("makeup_quota", "the make-up quota", s.MakeupQuota, 0, maxMakeupDays),
		checkRange("presence_window", "the presence window", s.PresenceWindow, sliceLength, maxPresenceWindow),
		checkRange("milestones", "the number of milestones", len(s.Milestones), 0, maxMilestones),
	)
	for _, m := range s.Milestones {
		err = cmp.Or(err,
			checkRange("milestones", "a milestone's days", m.Days, 1, maxStreak),
			checkRange("milestones", "a milestone's points", m.Points, 1, maxReward))
	}
	for _, origin := range s.CORSOrigins {
		if !originPattern.MatchString(origin) {
			err = cmp.Or(err, invalid("cors_origins", "%.100q is not an origin such as https://app.example.com, with no path", origin))
		}
	}
	return cmp.Or(err, checkRange("cors_origins", "the number of origins", len(s.CORSOrigins), 0, 100))
}

var originPattern = regexp.MustCompile(`^(\*|[a-z][a-z0-9+.-]*://[a-z0-9.:\[\]-]{1,255})$`)

// bonus returns what a run of the length reached earns, when it is made of runs that were paid up to the
// lengths in paid. A repeating milestone counts the payments of them all, so skipping a day never pays more.
func (s Settings) bonus(paid []int, reached int) (points int) {
	for _, m := range s.Milestones {
		due := reached / m.Days
		if !m.Repeat {
			due = min(due, 1)
		}
		for _, length := range paid {
			due -= length / m.Days
		}
		points += max(due, 0) * m.Points
	}
	return points
}

// Settings returns the current settings.
func (s *Store) Settings(ctx context.Context) (Settings, error) {
	c, err := s.freshConfig(ctx)
	if err != nil {
		return Settings{}, err
	}
	return c.settings.clone(), nil
}

// UpdateSettings lets change edit the current settings, and saves them. It calls change again if someone
// else saves first. Other processes that use this package directly follow within a second.
func (s *Store) UpdateSettings(ctx context.Context, change func(*Settings)) error {
	return s.configure(ctx, func(c *config, e *edit) error {
		next := c.settings.clone()
		change(&next)
		next = next.clone()
		slices.SortStableFunc(next.Milestones, func(a, b Milestone) int { return a.Days - b.Days })
		if err := next.check(); err != nil || encode(next) == encode(c.settings) {
			return err
		}
		put(e, settingsSection, "", next)
		e.audit(changed("settings.change", "", &c.settings, &next))
		return nil
	})
}
