package checkin

import (
	"slices"
	"strconv"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/internal/ledger"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

// reward is what one day earns.
type reward struct {
	Points, Bonus int // the points include the bonus
	Freezes       int
	Prizes        []string
	// Total is the user's total of days, if a milestone paid for that. It does not pay again.
	Total int
	// Milestones has the days of each that was reached, after "total" for a total.
	Milestones []string
}

const prizeSeparator = ","

func (r reward) prize() string { return strings.Join(r.Prizes, prizeSeparator) }

// step is what a new day does to a user's figures.
type step struct {
	isNewDay bool  // it has never paid
	place    int   // in the cycle
	length   int   // of the streak that it is in
	paid     []int // the lengths up to which the streaks that it joins were paid
	total    int   // the total of days that it makes, or 0 if that has paid
}

// reward counts the payments of all joined streaks against a repeating milestone, so skipping a day never pays more.
func (s step) reward(rules member.Program) (r reward) {
	for _, m := range rules.Milestones {
		reached, paid := s.length, s.paid
		if m.Total {
			reached, paid = s.total, []int{s.total - 1}
		}
		due := reached / m.Days
		if !m.Repeat {
			due = min(due, 1)
		}
		for _, length := range paid {
			due -= max(length, 0) / m.Days
		}
		for range max(due, 0) {
			if r.Bonus, r.Freezes = r.Bonus+m.Points, r.Freezes+m.Freezes; m.Prize != "" {
				r.Prizes = append(r.Prizes, m.Prize)
			}
		}
		if days := m.Days; due > 0 {
			if m.Repeat {
				days = reached / m.Days * m.Days
			}
			name := strconv.Itoa(days)
			if m.Total {
				r.Total, name = s.total, "total"+name
			}
			r.Milestones = append(r.Milestones, name)
		}
	}
	if r.Points = r.Bonus; s.isNewDay {
		r.Points += rules.PointsFor(s.place)
	}
	return r
}

// unpaidTotal returns total, or 0 if it was reached and paid before a revocation.
func (m mbr) unpaidTotal(total int) int {
	if slices.ContainsFunc(m.changes, func(c storedChange) bool { return c.Total == total }) {
		return 0
	}
	return total
}

// collect gives a mbr a reward, and returns it without the freezes for which there was no room.
func (m *mbr) collect(r reward, maxFreezes int) reward {
	m.record.Points = min(m.record.Points+r.Points, member.MaxPoints)
	r.Freezes = m.gainFreezes(r.Freezes, maxFreezes)
	return r
}

func (m mbr) checkBalance(cost int) error {
	if m.balance < cost {
		return ledger.TooFew(cost, m.balance)
	}
	return nil
}
