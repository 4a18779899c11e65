package checkin

import (
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

// A bridge is a missed day that does not end a streak: a freeze was used for it, or a flight skipped it. Bridges are
// changes. One that a freeze has made since the user's last write follows from the record, so no job has to store it.

// bridges returns the days that are bridged, sorted.
func (m mbr) bridges() (days []civil.Day) {
	for _, c := range m.changes {
		if c.Kind.isBridge() {
			days = append(days, c.Date)
		} else if c.Date != 0 && len(days) > 0 {
			days = slices.DeleteFunc(days, func(d civil.Day) bool { return d == c.Date })
		}
	}
	slices.Sort(days)
	return days
}

// bridgeOn returns how a day is bridged, or "".
func (m mbr) bridgeOn(day civil.Day) ChangeKind {
	for _, c := range slices.Backward(m.changes) {
		if c.Date == day && c.Kind.isBridge() {
			return c.Kind
		} else if c.Date == day {
			break
		}
	}
	return ""
}

// coveredAfter returns the last of the bridges that follow a day, or that day.
func (m mbr) coveredAfter(day civil.Day) civil.Day {
	for _, bridge := range m.bridges() {
		if bridge == day+1 {
			day++
		}
	}
	return day
}

// startOf returns the first day of a streak, given its last day and its length.
func (m mbr) startOf(last civil.Day, length int) civil.Day {
	start := last - civil.Day(length-1)
	for _, bridge := range slices.Backward(m.bridges()) {
		if start <= bridge && bridge < last {
			start--
		}
	}
	return start
}

func (m *mbr) addBridge(kind ChangeKind, day civil.Day) {
	m.changes = append(slices.Clip(m.changes), storedChange{Change: Change{Kind: kind, Date: day, At: m.clock.Begins(day + 1)}})
}

const wholeDay = 24 * time.Hour

// keptDeadline returns the stored deadline, and whether that is later than the user's present zone would make it.
func (m mbr) keptDeadline(now time.Time) (deadline time.Time, isLater bool) {
	deadline = m.record.DeadlineIn(now.Location())
	return deadline, deadline.After(m.clock.Begins(m.record.Last + civil.Day(m.record.Covers) + 2))
}

// at returns the mbr as they stand at an instant in the store's zone: without the freezes that missed days have used.
func (m mbr) at(now time.Time) mbr {
	m.useFreezes(now, func(civil.Day) bool { return false })
	return m
}

// readyFreezes returns how many of the member's freezes count for their streak: not those gained after its deadline.
func (m mbr) readyFreezes() int {
	return max(min(int(m.record.Last-m.coveredAfter(m.record.Last))+m.record.Covers, m.record.Freezes), 0)
}

func (m *mbr) useFreezes(now time.Time, isDone func(civil.Day) bool) {
	if m.record.Covers == 0 {
		return
	}
	covered, ready := m.coveredAfter(m.record.Last), m.readyFreezes()
	if deadline, isLater := m.keptDeadline(now); isLater && now.Before(deadline) {
		ready -= int((deadline.Sub(now) - 1) / wholeDay) // a flight may have skipped a date, so count back from the deadline
	}
	for day := covered + 1; ready > 0 && day < m.clock.At(now) && (m.lastDay == 0 || day <= m.lastDay); day++ {
		if !isDone(day) {
			m.addBridge(Frozen, day)
			m.record.Freezes, ready = m.record.Freezes-1, ready-1
		}
	}
}

// bridgeFlight skips the dates before a check-in that has come before the deadline.
func (m *mbr) bridgeFlight(day civil.Day, now time.Time) {
	if m.record.Streak(member.MomentOf(now)) > 0 {
		for skipped := m.coveredAfter(m.record.Last) + 1; skipped < day; skipped++ {
			m.addBridge(Skipped, skipped)
		}
	}
}

// unbridge is for a day that turns out not to have been missed. It gives back its freeze.
func (m *mbr) unbridge(day civil.Day, maxFreezes int) {
	if m.bridgeOn(day) == Frozen {
		m.gainFreezes(1, maxFreezes)
	}
	m.changes = slices.DeleteFunc(slices.Clone(m.changes), func(c storedChange) bool { return c.Date == day && c.Kind.isBridge() })
}

// gainFreezes returns how many there was room for.
func (m *mbr) gainFreezes(n, most int) int {
	n = max(min(n, most-m.record.Freezes), 0)
	m.record.Freezes += n
	return n
}

// withDeadline returns the record that is about to replace the member's, with its deadline. Freezes count
// only for a streak that is live, and only a revocation brings a deadline forward. A check-in that is stored late
// finds the streak as it was at that time, without the idle freezes that were gained after its deadline.
func (m mbr) withDeadline(r member.Record, at, now time.Time, idle int) member.Record {
	if r.Deadline, r.Covers = 0, 0; r.Last == 0 {
		return r
	}
	old, covered := m.record, m.coveredAfter(r.Last)
	kept, isLater := m.keptDeadline(now)
	stands := old.Last != 0 && r.Last >= old.Last
	isLive := func(t time.Time) bool { return stands && t.Before(kept) || t.Before(m.clock.Begins(covered+2)) }
	if r.Covers = int(covered - r.Last); isLive(now) {
		r.Covers += r.Freezes
	} else if isLive(at) {
		r.Covers += max(r.Freezes-idle, 0)
	}
	r.Covers = min(r.Covers, member.MaxCovers)
	deadline := m.clock.Begins(r.Last + civil.Day(r.Covers) + 2)
	if r.Last == old.Last {
		kept = kept.Add(time.Duration(r.Covers-old.Covers) * wholeDay)
	}
	if stands && isLater && kept.After(deadline) {
		deadline = kept
	}
	if !deadline.Equal(r.DeadlineIn(now.Location())) {
		r.Deadline = max(civil.QuarterOf(deadline), 1)
	}
	return r
}
