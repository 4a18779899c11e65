package checkin

import (
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

// These calls go by the programs as they were last known, and so work while Redis is down.

// LastKnown is [Programs.Get] without Redis.
func (ps *Programs) LastKnown(key string) (Program, error) {
	stored, err := member.GetProgram(ps.e.catalog.Last(), key)
	return stored.Program, err
}

// DayAt returns the date of a check-in at an instant, in the zone that is given or else in the store's.
// It is not sure if the user may have a zone of their own. It fails if the check-in would certainly be refused.
func (c *Checkins) DayAt(in Checkin, at time.Time) (day civil.Day, isSure bool, err error) {
	if err := in.check(); err != nil {
		return 0, false, err
	}
	cfg := c.e.catalog.Last()
	s, err := newSetup(cfg, c.key, c.e.clock.Zone, nil)
	if err != nil {
		return 0, false, err
	}
	zone, _ := member.LoadZone(in.TimeZone) // it has been checked
	day = s.daysIn(zone).At(at)
	refusal := s.checkOpen(day, at)
	if zone != nil || !s.UserZones || len(member.ZoneSection.In(cfg)) == 0 {
		return day, true, refusal
	}
	for _, usersZone := range member.ZonesByCode(cfg) {
		if refusal != nil && s.checkOpen(s.daysIn(usersZone).At(at), at) == nil {
			return day, false, nil
		}
	}
	return day, false, refusal
}
