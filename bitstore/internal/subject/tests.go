package subject

import (
	"context"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// Flags is what tests of rewards need of flags.
type Flags interface {
	// Variants returns those of a flag, or "on" for a flag without any.
	Variants(c *config.Config, flag string) ([]string, error)
	// Assign evaluates a flag. Unless exposedAt is zero, it records that the user has met it.
	Assign(ctx context.Context, flag, user string, exposedAt time.Time) (Assignment, error)
	// Cohorts returns the groups of a phase, or with 0 of the latest that split users. The first is the control.
	Cohorts(ctx context.Context, flag string, phase int) (Cohorts, error)
	// Archive adds the archiving of a flag to a draft. A flag that is protected, or that a test uses, stays.
	Archive(ctx context.Context, d *catalog.Draft, flag string)
}

// Assignment is what a flag gives a user.
type Assignment struct {
	Variant string // "" without the flag
	// Group is the series of those whom chance has given the same. It is empty for a user on a list, for example.
	Group series.Name
}

// Cohorts are groups into which chance has put users.
type Cohorts struct {
	Phase  int
	Groups []Cohort
	// Days are those on which users joined. The last is not complete, or is the one on which the phase ended.
	Days civil.Run
}

// Cohort is one group.
type Cohort struct {
	Name   string
	Share  float64
	Series series.Name // has each user on the day when they joined
	Users  rule.Rule
}

// Gift is points or a freeze, which a user gets once for each win-back.
type Gift struct {
	WinBack, Birth  string
	Reason, Actor   string
	Program         string
	Points, Freezes int
	Day             civil.Day // whose budget pays for it
}
