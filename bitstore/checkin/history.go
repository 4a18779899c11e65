package checkin

import (
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

// history is all that decides a user's streaks and rewards.
type history struct {
	mbr
	days []civil.Day // checked in, sorted; of the expired ones, only the last streak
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

// chain is a streak: days in a row that are done or bridged. Only those that are done count.
type chain struct {
	civil.Run
	length int
	last   civil.Day // that is done
}

// chainsOf takes sorted days.
func chainsOf(done, bridges []civil.Day) (chains []chain) {
	all := done
	if len(bridges) > 0 {
		all = slices.Sorted(slices.Values(slices.Concat(done, bridges)))
	}
	for _, run := range civil.RunsOf(all) {
		length, _ := slices.BinarySearch(done, run.End+1)
		if length > 0 {
			chains, done = append(chains, chain{run, length, done[length-1]}), done[length:]
		}
	}
	return chains
}

func (h *history) chains() []chain { return chainsOf(h.days, h.bridges()) }

// everDone returns the days as they would be if nothing had been revoked.
func (h *history) everDone() []civil.Day {
	var revoked []civil.Day
	for _, c := range h.changes {
		if c.Kind == Revoked {
			revoked = append(revoked, c.Date)
		}
	}
	if len(revoked) == 0 {
		return h.days
	}
	return slices.Compact(slices.Sorted(slices.Values(append(revoked, h.days...))))
}

// everChains returns the chains of everDone. Rewards are settled along these, so cutting a streak and mending it earns nothing.
func (h *history) everChains() []chain { return chainsOf(h.everDone(), h.bridges()) }

// paidIn returns the longest length that one of everChains has ever had.
// Milestones up to that are settled, whether they were paid or passed by an import or a correction.
func (h *history) paidIn(ever chain, chains []chain) (length int) {
	for _, c := range chains {
		if ever.Holds(c.last) {
			length = max(length, c.length)
		}
	}
	for _, c := range h.changes {
		if c.Kind == Revoked && ever.Holds(c.Date) {
			length = max(length, c.Paid)
		}
	}
	return length
}

// paidAround returns paidIn for each chain that touches day.
func (h *history) paidAround(day civil.Day) (lengths []int) {
	chains := h.chains()
	for _, ever := range h.everChains() {
		if ever.End >= day-1 && ever.Start <= day+1 {
			lengths = append(lengths, h.paidIn(ever, chains))
		}
	}
	return lengths
}

func (h *history) total() int { return h.past.total - h.past.run + len(h.days) }

// addAndPrice adds a day, and returns what it earns. A make-up counts as the first day of the cycle.
func (h *history) addAndPrice(day civil.Day, rules member.Program, isMakeup bool) reward {
	step := step{paid: h.paidAround(day), isNewDay: !slices.Contains(h.everDone(), day), place: 1}
	h.add(day)
	for _, c := range h.chains() {
		if c.Holds(day) {
			first, _ := slices.BinarySearch(h.days, c.Start)
			if step.length = c.length; !isMakeup {
				step.place = slices.Index(h.days[first:], day) + 1
			}
		}
	}
	step.total = h.unpaidTotal(h.total())
	return step.reward(rules)
}

// summary returns the record with everything that follows from the days worked out again.
func (h *history) summary() member.Record {
	r := h.record
	r.Last, r.Run, r.Settled, r.Paid, r.MonthDays = 0, 0, 0, 0, 0
	chains := h.chains()
	r.Longest, r.Total = h.past.longest, h.total()
	for _, c := range chains {
		r.Last, r.Run, r.Longest = c.last, c.length, max(r.Longest, c.length)
	}
	if r.Last != 0 {
		before, _ := slices.BinarySearch(h.days, civil.Monthly.Start(r.Last))
		if r.MonthDays = len(h.days) - before; r.Last == h.record.Last && h.past.last >= civil.Monthly.Start(r.Last) {
			r.MonthDays = h.record.MonthDays // some of that month has expired, and it is long off the board
		}
	}
	ever := chains
	if len(h.changes) > 0 {
		ever = h.everChains()
	}
	if len(ever) > 0 {
		latest := ever[len(ever)-1]
		if r.Settled, r.Paid = latest.last, h.paidIn(latest, chains); latest.last != r.Last {
			r.Settled = latest.End // so that a check-in after a revoked day's bridges sees that it is in the same chain
		}
		if h.past.last > 0 && r.Settled == h.record.Settled { // an expired streak may have been longer
			r.Paid = max(r.Paid, h.record.Paid)
		}
	}
	return r
}
