package bitstore

import (
	"slices"
)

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
func (h *history) everRuns(runs []Run) []Run {
	var days []Day
	for _, c := range h.changes {
		if c.Kind == Revoked {
			days = append(days, c.Date)
		}
	}
	if len(days) == 0 {
		return runs
	}
	days = append(days, h.days...)
	slices.Sort(days)
	return runsOf(days)
}

// paidIn returns the longest length that one of everRuns has ever had.
// Milestones up to that are settled, whether they were paid or passed by an import or a correction.
func (h *history) paidIn(ever Run, runs []Run) (length int) {
	for _, r := range runs {
		if ever.holds(r.End) {
			length = max(length, r.Days())
		}
	}
	for _, c := range h.changes {
		if c.Kind == Revoked && ever.holds(c.Date) {
			length = max(length, c.Paid)
		}
	}
	return length
}

// paidAround returns paidIn for each run that touches day.
func (h *history) paidAround(day Day) (lengths []int) {
	runs := h.runs()
	for _, ever := range h.everRuns(runs) {
		if ever.End >= day-1 && ever.Start <= day+1 {
			lengths = append(lengths, h.paidIn(ever, runs))
		}
	}
	return lengths
}

// addAndPrice adds a day, and returns what checking in on it earns, and how much of that is bonus.
func (h *history) addAndPrice(day Day, settings Settings) (points, bonus int) {
	paid := h.paidAround(day)
	if runAround(h.everRuns(h.runs()), day) == (Run{}) {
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
	if ever := h.everRuns(runs); len(ever) > 0 {
		r.settled = ever[len(ever)-1].End
		r.paid = h.paidIn(ever[len(ever)-1], runs)
		if h.past.last > 0 && r.settled == h.record.settled { // an expired run may have been longer
			r.paid = max(r.paid, h.record.paid)
		}
	}
	return r
}
