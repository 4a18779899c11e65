package checkin

import (
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/calendar"
	"github.com/punchcard-app/punchcard/bitstore/internal/record"
	"github.com/punchcard-app/punchcard/bitstore/internal/settings"
)

// history is all that decides a user's streaks and rewards.
type history struct {
	member
	days []civil.Day // checked in, sorted; of the expired ones, only the last run
	past past
}

func (h *history) has(day civil.Day) bool {
	_, found := slices.BinarySearch(h.days, day)
	return found
}

func (h *history) add(day civil.Day) {
	if i, found := slices.BinarySearch(h.days, day); !found {
		h.days = slices.Insert(h.days, i, day)
	}
}

func (h *history) remove(day civil.Day) {
	h.days = slices.DeleteFunc(h.days, func(d civil.Day) bool { return d == day })
}

func (h *history) runs() []civil.Run { return calendar.RunsOf(h.days) }

// everRuns returns the runs as they would be if nothing had been revoked. Rewards are settled along these,
// so cutting a run and mending it again earns nothing.
func (h *history) everRuns(runs []civil.Run) []civil.Run {
	var days []civil.Day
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
	return calendar.RunsOf(days)
}

// paidIn returns the longest length that one of everRuns has ever had.
// Milestones up to that are settled, whether they were paid or passed by an import or a correction.
func (h *history) paidIn(ever civil.Run, runs []civil.Run) (length int) {
	for _, r := range runs {
		if ever.Holds(r.End) {
			length = max(length, r.Days())
		}
	}
	for _, c := range h.changes {
		if c.Kind == Revoked && ever.Holds(c.Date) {
			length = max(length, c.Paid)
		}
	}
	return length
}

// paidAround returns paidIn for each run that touches day.
func (h *history) paidAround(day civil.Day) (lengths []int) {
	runs := h.runs()
	for _, ever := range h.everRuns(runs) {
		if ever.End >= day-1 && ever.Start <= day+1 {
			lengths = append(lengths, h.paidIn(ever, runs))
		}
	}
	return lengths
}

// addAndPrice adds a day, and returns what checking in on it earns, and how much of that is bonus.
func (h *history) addAndPrice(day civil.Day, rules settings.Settings) (points, bonus int) {
	paid := h.paidAround(day)
	if calendar.RunAround(h.everRuns(h.runs()), day) == (civil.Run{}) {
		points = rules.DailyPoints
	}
	h.add(day)
	bonus = milestoneBonus(rules.Milestones, paid, calendar.RunAround(h.runs(), day).Days())
	return points + bonus, bonus
}

// milestoneBonus returns what a run of the length reached earns, when it is made of runs that were paid up to the
// lengths in paid. A repeating milestone counts the payments of them all, so skipping a day never pays more.
func milestoneBonus(milestones []settings.Milestone, paid []int, reached int) (points int) {
	for _, m := range milestones {
		due := reached / m.Days
		if !m.Repeat {
			due = min(due, 1)
		}
		for _, length := range paid {
			due -= length / m.Days
		}
		points += max(due, 0) * m.Points
	}
	return points
}

// summary returns the record with everything that follows from the days worked out again.
func (h *history) summary() record.Record {
	r := h.record
	r.Last, r.Run, r.Settled, r.Paid, r.MonthDays = 0, 0, 0, 0, 0
	runs := h.runs()
	r.Longest, r.Total = max(h.past.longest, calendar.Longest(runs)), h.past.total-h.past.run+len(h.days)
	if n := len(runs); n > 0 {
		r.Last, r.Run = runs[n-1].End, runs[n-1].Days()
		before, _ := slices.BinarySearch(h.days, civil.Monthly.Start(r.Last))
		if r.MonthDays = len(h.days) - before; r.Last == h.record.Last && h.past.last >= civil.Monthly.Start(r.Last) {
			r.MonthDays = h.record.MonthDays // some of that month has expired, and it is long off the board
		}
	}
	if ever := h.everRuns(runs); len(ever) > 0 {
		r.Settled = ever[len(ever)-1].End
		r.Paid = h.paidIn(ever[len(ever)-1], runs)
		if h.past.last > 0 && r.Settled == h.record.Settled { // an expired run may have been longer
			r.Paid = max(r.Paid, h.record.Paid)
		}
	}
	return r
}
