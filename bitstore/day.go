package bitstore

import "time"

// Day is a civil date, counted so that 1 is 1970-01-01. Adding 1 gives the next day; 0 means no day.
type Day int32

const (
	secondsADay = 24 * 60 * 60
	firstYear   = 1970
	lastYear    = 2099
)

// DayOf returns the date that t shows in its own location.
func DayOf(t time.Time) Day {
	year, month, day := t.Date()
	return Day(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix()/secondsADay + 1)
}

// ParseDay reads a date such as 2026-01-31.
func ParseDay(text string) (Day, error) {
	return parseDay(time.DateOnly, text, "date", "2026-01-31")
}

// ParseMonth reads a month such as 2026-01 and returns its first day.
func ParseMonth(text string) (Day, error) { return parseDay("2006-01", text, "month", "2026-01") }

func parseDay(layout, text, field, example string) (Day, error) {
	t, err := time.Parse(layout, text)
	if err != nil {
		return 0, invalid(field, "%.40q is not a %s such as %s", text, field, example)
	}
	if t.Year() < firstYear || t.Year() > lastYear {
		return 0, invalid(field, "%s is outside the years %d to %d", text, firstYear, lastYear)
	}
	return DayOf(t), nil
}

// Time returns midnight UTC of d, for formatting and calendar arithmetic.
func (d Day) Time() time.Time { return time.Unix(int64(d-1)*secondsADay, 0).UTC() }

// String returns d as 2026-01-31, or "" for no day.
func (d Day) String() string {
	if d == 0 {
		return ""
	}
	return d.Time().Format(time.DateOnly)
}

// MarshalText implements [encoding.TextMarshaler].
func (d Day) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. Empty text is no day.
func (d *Day) UnmarshalText(text []byte) (err error) {
	*d = 0
	if len(text) > 0 {
		*d, err = ParseDay(string(text))
	}
	return err
}

// begins returns the first instant of d in zone.
func (d Day) begins(zone *time.Location) time.Time {
	year, month, day := d.Time().Date()
	t := time.Date(year, month, day, 0, 0, 0, 0, zone)
	if DayOf(t) < d { // the clocks skipped this midnight
		_, t = t.ZoneBounds()
	}
	return t
}

// monthNumber counts months, so that it rises with d.
func (d Day) monthNumber() int {
	year, month, _ := d.Time().Date()
	return (year-firstYear)*12 + int(month)
}

// Period is the length of a report's steps.
type Period string

// The periods. Weeks are ISO 8601's, from Monday.
const (
	Daily   Period = "day"
	Weekly  Period = "week"
	Monthly Period = "month"
)

func (p Period) check() error {
	if p != Daily && p != Weekly && p != Monthly {
		return invalid("period", "the period is day, week or month, not %.40q", p)
	}
	return nil
}

// Start returns the first day of the period that holds d.
func (p Period) Start(d Day) Day {
	switch p {
	case Weekly:
		return d - Day(d.Time().Weekday()+6)%7
	case Monthly:
		return d - Day(d.Time().Day()-1)
	default:
		return d
	}
}

// End returns the last day of the period that holds d.
func (p Period) End(d Day) Day { return p.Add(d, 1) - 1 }

// Add returns the first day of the nth period after the one that holds d.
func (p Period) Add(d Day, n int) Day {
	switch p {
	case Weekly:
		return p.Start(d) + Day(7*n)
	case Monthly:
		return DayOf(p.Start(d).Time().AddDate(0, n, 0))
	default:
		return d + Day(n)
	}
}

// between returns how many periods after from's the period of to is.
func (p Period) between(from, to Day) int {
	switch p {
	case Weekly:
		return int(p.Start(to)-p.Start(from)) / 7
	case Monthly:
		return to.monthNumber() - from.monthNumber()
	default:
		return int(to - from)
	}
}
