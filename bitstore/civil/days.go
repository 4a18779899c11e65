package civil

import (
	"time"
)

// Days says how someone's days are cut: by a zone's clocks, and at an hour.
type Days struct {
	Zone     *time.Location
	StartsAt int
}

// At returns the day of an instant.
func (d Days) At(t time.Time) Day {
	t = t.In(d.Zone)
	if d.StartsAt > 0 && t.Hour() < d.StartsAt {
		return DayOf(t) - 1
	}
	return DayOf(t)
}

// Begins returns the first instant of a day.
func (d Days) Begins(day Day) time.Time {
	year, month, date := day.Time().Date()
	t := time.Date(year, month, date, d.StartsAt, 0, 0, 0, d.Zone)
	// The clocks may have skipped that hour, or shown it twice. They move by quarters of an hour.
	for d.At(t) < day {
		t = t.Add(Quarter)
	}
	for d.At(t.Add(-Quarter)) >= day {
		t = t.Add(-Quarter)
	}
	return t
}

// Quarter is the step in which the days of different zones begin.
const Quarter = 15 * time.Minute

// QuarterOf counts quarters of an hour from 1970.
func QuarterOf(t time.Time) int { return int(t.Unix() / int64(Quarter.Seconds())) }
