package bitstore

import (
	"cmp"
	"slices"
)

// Run is a stretch of consecutive days.
type Run struct {
	Start Day `json:"start"`
	End   Day `json:"end"`
}

// Days returns the length of the run.
func (r Run) Days() int {
	if r.End == 0 {
		return 0
	}
	return int(r.End-r.Start) + 1
}

func (r Run) holds(day Day) bool { return r.Start <= day && day <= r.End }

// cover widens r to hold day, unless that is no day.
func (r *Run) cover(day Day) {
	if day != 0 {
		r.Start, r.End = min(cmp.Or(r.Start, day), day), max(r.End, day)
	}
}

// runsOf splits sorted days into runs.
func runsOf(days []Day) []Run {
	runs := []Run{}
	for _, day := range days {
		if n := len(runs) - 1; n >= 0 && day <= runs[n].End+1 {
			runs[n].End = day
		} else {
			runs = append(runs, Run{day, day})
		}
	}
	return runs
}

func runAround(runs []Run, day Day) Run {
	if i := slices.IndexFunc(runs, func(r Run) bool { return r.holds(day) }); i >= 0 {
		return runs[i]
	}
	return Run{}
}

func longestOf(runs []Run) (longest int) {
	for _, r := range runs {
		longest = max(longest, r.Days())
	}
	return longest
}
