package streak

import (
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// Terms are a program in its store.
type Terms struct {
	Program
	StoreZone *time.Location
	// EndedAt is when a program that has Ended was ended. What arrived before still counts.
	EndedAt time.Time
}

// DaysIn returns how the program cuts the days of a user who has a zone, or nil.
func (r *Terms) DaysIn(zone *time.Location) civil.Days {
	if zone == nil || !r.UserZones {
		zone = r.StoreZone
	}
	return civil.Days{Zone: zone, StartsAt: r.DayStartsAt}
}

// IsOpen reports whether the program takes what a user does at an instant, on their day.
func (r *Terms) IsOpen(day civil.Day, at time.Time) bool {
	return r.Holds(day) && (!r.Ended || at.Before(r.EndedAt))
}

// CheckOpen refuses what [Terms.IsOpen] does not take.
func (r *Terms) CheckOpen(day civil.Day, at time.Time) error {
	if !r.IsOpen(day, at) {
		return r.closedOn(day)
	}
	return nil
}

// CheckHolds refuses a day outside the program's dates, whether or not it has been ended.
func (p Program) CheckHolds(day civil.Day) error {
	if !p.Holds(day) {
		return p.closedOn(day)
	}
	return nil
}

func (p Program) closedOn(day civil.Day) error {
	return fault.Input("date", ClosedID, "the program %q is not open on %s", p.Name, day)
}

// The IDs of the refusals that a check-in on the day can get.
const (
	ClosedID      = "program_closed"
	NotEligibleID = "not_eligible"
	DayLockedID   = "day_locked"
)
