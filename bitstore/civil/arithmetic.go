package civil

import (
	"cmp"
	"math"
)

// AllDays covers every day that can be stored, which is two bytes.
var AllDays = Span(1, math.MaxUint16)

// MonthNumber counts months, so that it rises with d.
func MonthNumber(d Day) int {
	year, month, _ := d.Time().Date()
	return (year-FirstYear)*12 + int(month)
}

// Between returns the number of periods from the one that holds from to the one that holds to.
func Between(p Period, from, to Day) int {
	switch p {
	case Weekly:
		return int(p.Start(to)-p.Start(from)) / 7
	case Monthly:
		return MonthNumber(to) - MonthNumber(from)
	default:
		return int(to - from)
	}
}

// Span returns the run from one day to another.
func Span(from, to Day) Run { return Run{Start: from, End: to} }

// Extend returns the shortest run that holds both r and day. If day is 0, it returns r.
func Extend(r Run, day Day) Run {
	if day == 0 {
		return r
	}
	return Span(min(cmp.Or(r.Start, day), day), max(r.End, day))
}

// RunsOf splits sorted days into runs.
func RunsOf(days []Day) []Run {
	runs := []Run{}
	for _, day := range days {
		if n := len(runs) - 1; n >= 0 && day <= runs[n].End+1 {
			runs[n].End = day
		} else {
			runs = append(runs, Span(day, day))
		}
	}
	return runs
}

// Longest returns the length of the longest run.
func Longest(runs []Run) (longest int) {
	for _, r := range runs {
		longest = max(longest, r.Days())
	}
	return longest
}
