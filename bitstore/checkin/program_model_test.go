package checkin_test

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// person is one user of a program, simulated day by day. It shares no code with the store.
type person struct {
	rules     *streak.Program
	zone      *time.Location
	days      map[civil.Day]string // done, frozen or skipped
	makeups   []time.Time
	last      civil.Day
	deadline  time.Time
	freezes   int
	protected bool // the freezes were held while the streak was live
	balance   int
}

func (p *person) dayAt(t time.Time) civil.Day {
	t = t.In(p.zone)
	return civil.DayOf(time.Date(t.Year(), t.Month(), t.Day(), t.Hour()-p.rules.DayStartsAt, 0, 0, 0, time.UTC))
}

func (p *person) closeOf(day civil.Day) time.Time {
	t := day.Time()
	for p.dayAt(t) <= day {
		t = t.Add(15 * time.Minute)
	}
	return t
}

// firstGap is the day that has to be done next.
func (p *person) firstGap() civil.Day {
	day := p.last + 1
	for p.days[day] != "" {
		day++
	}
	return day
}

func (p *person) usualDeadline() time.Time {
	if !p.protected {
		return p.closeOf(p.firstGap())
	}
	return p.closeOf(p.firstGap() + civil.Day(p.freezes))
}

// walk uses a freeze for each day that has been missed by now.
func (p *person) walk(now time.Time) {
	for p.protected && p.freezes > 0 && p.firstGap() < p.dayAt(now) {
		if p.deadline.After(p.usualDeadline()) && p.deadline.Sub(now) > time.Duration(p.freezes)*24*time.Hour {
			return // a flight has cut the day short
		}
		p.days[p.firstGap()] = "frozen"
		p.freezes--
	}
}

// change does something, and then moves the deadline, but never forward.
func (p *person) change(now time.Time, do func()) {
	last, covered, wasLive := p.last, p.firstGap(), now.Before(p.deadline)
	isKept := p.deadline.After(p.usualDeadline())
	if p.protected {
		covered += civil.Day(p.freezes)
	}
	do()
	if p.protected = wasLive || now.Before(p.closeOf(p.firstGap())); p.last == 0 {
		p.protected = false
		return
	}
	if gained := int(p.firstGap() - covered); isKept && p.last == last {
		if p.protected {
			gained += p.freezes
		}
		p.deadline = p.deadline.Add(time.Duration(gained) * 24 * time.Hour)
	}
	if usual := p.usualDeadline(); usual.After(p.deadline) {
		p.deadline = usual
	}
}

func (p *person) move(now time.Time, zone *time.Location) {
	if zone.String() == p.zone.String() {
		return
	}
	p.zone = zone
	for day, state := range p.days {
		if state != "done" && day >= p.dayAt(now) {
			if delete(p.days, day); state == "frozen" {
				p.freezes, p.protected = p.freezes+1, true
			}
		}
	}
	p.walk(now)
	p.change(now, func() {})
}

// count walks from a day in one direction while the streak holds.
func (p *person) count(day, step civil.Day) (done int) {
	for ; p.days[day] != ""; day += step {
		if p.days[day] == "done" {
			done++
		}
	}
	return done
}

func (p *person) streak(now time.Time) int {
	if !now.Before(p.deadline) {
		return 0
	}
	return p.count(p.last, -1)
}

func (p *person) longestAndTotal() (longest, total int) {
	for day, state := range p.days {
		if longest = max(longest, p.count(day, -1)); state == "done" {
			total++
		}
	}
	return longest, total
}

func (p *person) do(day civil.Day, isMakeup bool) streak.Receipt {
	before, after := p.count(day-1, -1), p.count(day+1, 1)
	parts := []int{before, after}
	if p.days[day] != "" {
		parts = []int{before + after}
	}
	p.days[day], p.last = "done", max(p.last, day)
	_, total := p.longestAndTotal()
	r, prizes := streak.Receipt{Date: day, First: true, Points: p.rules.DailyPoints}, []string{}
	if cycle := p.rules.Cycle; len(cycle) > 0 && isMakeup {
		r.Points = cycle[0]
	} else if len(cycle) > 0 {
		r.Points = cycle[before%len(cycle)]
	}
	for _, m := range p.rules.Milestones {
		passed := func(length int) (times int) {
			for n := m.Days; n <= length && (m.Repeat || times == 0); n += m.Days {
				times++
			}
			return times
		}
		times := passed(before + after + 1)
		for _, part := range parts {
			times -= passed(part)
		}
		if m.Total {
			times = passed(total) - passed(total-1)
		}
		for range max(times, 0) {
			if r.Points, r.Freezes = r.Points+m.Points, r.Freezes+m.Freezes; m.Prize != "" {
				prizes = append(prizes, m.Prize)
			}
		}
	}
	r.Freezes, r.Prize = max(min(r.Freezes, p.rules.MaxFreezes-p.freezes), 0), strings.Join(prizes, ",")
	p.freezes, p.balance = p.freezes+r.Freezes, p.balance+r.Points
	return r
}

func (p *person) checkIn(now time.Time) streak.Receipt {
	r := streak.Receipt{Date: p.dayAt(now)}
	if r.Date > p.last {
		p.change(now, func() {
			for now.Before(p.deadline) && p.firstGap() < r.Date {
				p.days[p.firstGap()] = "skipped"
			}
			r = p.do(r.Date, false)
		})
	}
	r.Streak = cmp.Or(p.streak(now), p.count(p.last, -1))
	return r
}

// makeUp returns the ID of the error, if there is one.
func (p *person) makeUp(now time.Time, day civil.Day) (r streak.Receipt, refusal string) {
	used := 0
	for _, at := range p.makeups {
		if p.dayAt(at).Time().Month() == p.dayAt(now).Time().Month() {
			used++
		}
	}
	switch {
	case int(p.dayAt(now)-day) > p.rules.MakeupDays:
		return r, "makeup_window"
	case p.days[day] == "done":
		return streak.Receipt{Date: day, Streak: p.streak(now)}, ""
	case p.rules.MakeupQuota > 0 && used >= p.rules.MakeupQuota:
		return r, "makeup_quota"
	case p.balance < p.rules.MakeupCost:
		return r, "insufficient_points"
	}
	p.change(now, func() { r = p.do(day, true) })
	p.makeups, p.balance = append(p.makeups, now), p.balance-p.rules.MakeupCost
	r.Cost, r.Streak = p.rules.MakeupCost, p.streak(now)
	return r, ""
}

func (p *person) buyFreeze(now time.Time) (refusal string) {
	switch {
	case p.rules.MaxFreezes == 0:
		return "freezes_not_for_sale"
	case p.freezes >= p.rules.MaxFreezes:
		return "freeze_limit"
	case p.balance < p.rules.FreezeCost:
		return "insufficient_points"
	}
	p.change(now, func() { p.freezes, p.balance = p.freezes+1, p.balance-p.rules.FreezeCost })
	return ""
}

// nextWeek has a copy of the person check in seven times, each as early as they can.
func (p person) nextWeek(now time.Time) (paid []streak.Upcoming) {
	for p.days = maps.Clone(p.days); len(paid) < 7; now = p.closeOf(p.dayAt(now)) {
		p.walk(now)
		if r := p.checkIn(now); r.First {
			paid = append(paid, streak.Upcoming{Date: r.Date, Points: r.Points, Prize: r.Prize, Freezes: r.Freezes})
		}
	}
	return paid
}
