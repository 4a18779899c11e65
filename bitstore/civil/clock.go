package civil

import (
	"time"
	_ "time/tzdata" // for hosts without a zone database
)

// Clock tells the time in a store's zone.
type Clock struct {
	Zone   *time.Location
	Source func() time.Time
}

// Now returns the time.
func (c *Clock) Now() time.Time { return c.Source().In(c.Zone) }

// Today returns the date.
func (c *Clock) Today() Day { return DayOf(c.Now()) }
