package bitstore

import (
	"cmp"
	"slices"
	"time"
)

// ChangeKind says how a user's history was changed other than by checking in on the day.
type ChangeKind string

// The kinds of change.
const (
	MadeUp   ChangeKind = "makeup" // the user made the day up
	Late     ChangeKind = "late"   // a real check-in that was stored after a later one
	Granted  ChangeKind = "grant"  // staff granted the day
	Revoked  ChangeKind = "revoke" // staff revoked the day
	Adjusted ChangeKind = "points" // staff adjusted the points
)

// Change is a make-up or a correction.
type Change struct {
	Kind   ChangeKind `json:"kind"`
	Date   Day        `json:"date,omitempty"`
	At     time.Time  `json:"at"`
	Points int        `json:"points,omitempty"`
	Actor  string     `json:"actor,omitempty"`
	Reason string     `json:"reason,omitempty"`
}

// storedChange is a Change as the shard keeps it.
type storedChange struct {
	Change
	Token string `json:"token"`
	// Paid is, for a revocation, the length up to which the run had had its milestones.
	Paid int `json:"paid,omitempty"`
	// Forgone is, for a grant, what a check-in would have earned. One that arrives late still does.
	Forgone int `json:"forgone,omitempty"`
}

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

// history is all that decides a user's streaks and rewards.
type history struct {
	member
	days []Day // checked in, sorted; of the expired ones, only the last run
	past past
}

func (h *history) has(day Day) bool {
	_, found := slices.BinarySearch(h.days, day)
	return found
}

func (h *history) add(day Day) {
	if i, found := slices.BinarySearch(h.days, day); !found {
		h.days = slices.Insert(h.days, i, day)
	}
}

func (h *history) remove(day Day) {
	h.days = slices.DeleteFunc(h.days, func(d Day) bool { return d == day })
}

func (h *history) runs() []Run { return runsOf(h.days) }

// everRuns returns the runs as they would be if nothing had been revoked. Rewards are settled along these,
// so cutting a run and mending it again earns nothing.
func (h *history) everRuns() []Run {
	days := slices.Clone(h.days)
	for _, c := range h.changes {
		if c.Kind == Revoked {
			days = append(days, c.Date)
		}
	}
	if len(days) > len(h.days) {
		slices.Sort(days)
	}
	return runsOf(days)
}

// paidAround returns, for each run that touches day, the longest length that it has ever had.
// Milestones up to that are settled, whether they were paid or passed by an import or a correction.
func (h *history) paidAround(day Day) (lengths []int) {
	runs := h.runs()
	for _, ever := range h.everRuns() {
		if ever.End < day-1 || ever.Start > day+1 {
			continue
		}
		paid := 0
		for _, r := range runs {
			if ever.holds(r.End) {
				paid = max(paid, r.Days())
			}
		}
		for _, c := range h.changes {
			if c.Kind == Revoked && ever.holds(c.Date) {
				paid = max(paid, c.Paid)
			}
		}
		lengths = append(lengths, paid)
	}
	return lengths
}

// addAndPrice adds a day, and returns what checking in on it earns, and how much of that is bonus.
func (h *history) addAndPrice(day Day, settings Settings) (points, bonus int) {
	paid := h.paidAround(day)
	if runAround(h.everRuns(), day) == (Run{}) {
		points = settings.DailyPoints
	}
	h.add(day)
	bonus = settings.bonus(paid, runAround(h.runs(), day).Days())
	return points + bonus, bonus
}

// summary returns the record with everything that follows from the days worked out again.
func (h *history) summary() record {
	r := h.record
	r.last, r.run, r.settled, r.paid, r.monthDays = 0, 0, 0, 0, 0
	runs := h.runs()
	r.longest, r.total = max(h.past.longest, longestOf(runs)), h.past.total-h.past.run+len(h.days)
	if n := len(runs); n > 0 {
		r.last, r.run = runs[n-1].End, runs[n-1].Days()
		before, _ := slices.BinarySearch(h.days, Monthly.Start(r.last))
		if r.monthDays = len(h.days) - before; r.last == h.record.last && h.past.last >= Monthly.Start(r.last) {
			r.monthDays = h.record.monthDays // some of that month has expired, and it is long off the board
		}
	}
	if ever := h.everRuns(); len(ever) > 0 {
		r.settled = ever[len(ever)-1].End
		r.paid = h.paidAround(r.settled)[0]
		if h.past.last > 0 && r.settled == h.record.settled { // an expired run may have been longer
			r.paid = max(r.paid, h.record.paid)
		}
	}
	return r
}
