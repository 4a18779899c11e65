package civil

// Period is the length of a report's steps.
type Period string

// The periods. Weeks are ISO 8601's, from Monday.
const (
	Daily   Period = "day"
	Weekly  Period = "week"
	Monthly Period = "month"
)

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
