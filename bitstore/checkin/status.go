package checkin

import (
	"context"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// Status is all that a check-in screen shows of a user in one program.
type Status struct {
	Today     civil.Day  `json:"today" doc:"The user's own date."`
	TimeZone  string     `json:"timezone" doc:"The zone in which the program counts the user's days."`
	Open      bool       `json:"open" doc:"The program runs today."`
	Eligible  bool       `json:"eligible" doc:"The user has joined, or may."`
	Done      bool       `json:"done"`
	Streak    Streak     `json:"streak"`
	TotalDays int        `json:"total_days"`
	Deadline  time.Time  `json:"deadline,omitzero" required:"false" doc:"When the streak is lost without another check-in."`
	Points    int        `json:"points" doc:"The balance, of all programs."`
	Freezes   int        `json:"freezes"`
	Next      []Upcoming `json:"next" doc:"What the coming 7 check-ins pay, if no day is missed."`
	Calendar  Calendar   `json:"calendar" doc:"The user's present month."`
	Rank      int        `json:"rank" doc:"On the board of current streaks; 0 for none."`
	Program   Terms      `json:"program"`
}

// Terms are those rules of a program that a screen shows.
type Terms struct {
	Key        string    `json:"key"`
	Name       string    `json:"name"`
	From       civil.Day `json:"from,omitempty"`
	To         civil.Day `json:"to,omitempty"`
	Event      string    `json:"event,omitempty" doc:"Doing it is the check-in, so the screen needs no button."`
	MakeupCost int       `json:"makeup_cost"`
	MaxFreezes int       `json:"max_freezes"`
	FreezeCost int       `json:"freeze_cost" doc:"0 if freezes cannot be bought."`
}

// Upcoming is what a check-in will pay.
type Upcoming struct {
	Date    civil.Day `json:"date"`
	Points  int       `json:"points"`
	Prize   string    `json:"prize,omitempty"`
	Freezes int       `json:"freezes,omitempty"`
}

const upcomingDays = 7

// Status returns how a user stands, in two round trips. One who has never been seen has zeros.
// Until a user has joined a program with an audience, it may also have to read that.
func (c *Checkins) Status(ctx context.Context, user string) (Status, error) {
	if err := valid.User(user); err != nil {
		return Status{}, err
	}
	p, err := c.e.program(ctx, c.key)
	if err != nil {
		return Status{}, err
	}
	var counts ranking.Counts
	now := p.clock.Now()
	m, read, err := p.readMonth(ctx, user, 0, now, func(ctx context.Context) (err error) {
		counts, err = p.ranks.Counts(ctx, civil.DayOf(now))
		return err
	})
	if err != nil {
		return Status{}, err
	}
	today, u := m.clock.At(now), p.standing(m)
	s := Status{
		Today: today, TimeZone: m.clock.Zone.String(), Open: p.checkOpen(today, now) == nil, Done: m.record.Last >= today, Streak: u.Streak,
		TotalDays: u.TotalDays, Deadline: u.Streak.LapsesAt, Points: u.Points, Freezes: u.Freezes, Next: p.upcoming(m.at(now), now),
		Calendar: p.calendar(m, read, now),
		Program:  Terms{p.Key, p.Name, p.From, p.To, p.Event, p.MakeupCost, p.MaxFreezes, p.FreezeCost},
	}
	refusal := p.admit(ctx, m)
	if s.Eligible = refusal == nil; !s.Eligible {
		s.Next = []Upcoming{}
	}
	if u.Streak.Current > 0 {
		s.Rank = counts.AtLeast(ranking.Current(member.MomentOf(now)), u.Streak.Current+1) + 1
	}
	return s, unlessRefused(refusal)
}

func (p *program) upcoming(m mbr, now time.Time) []Upcoming {
	r, next := m.record, []Upcoming{}
	day := max(m.clock.At(now), r.Last+1, p.From)
	for m.changeOf(day).Locked {
		day++
	}
	continues := day <= m.coveredAfter(r.Last)+1 || day == m.clock.At(now) && r.Streak(member.MomentOf(now)) > 0
	if !continues {
		if r.Run = 0; day > r.Settled+1 {
			r.Paid = 0
		}
	}
	for ; len(next) < upcomingDays && p.checkOpen(day, now) == nil; day++ {
		r.Run, r.Total = r.Run+1, r.Total+1
		earned := m.collect(step{day > r.Settled, r.Run, r.Run, []int{r.Paid}, m.unpaidTotal(r.Total)}.reward(p.Program), p.MaxFreezes)
		next, r.Paid = append(next, Upcoming{day, earned.Points, earned.prize(), earned.Freezes}), max(r.Paid, r.Run)
	}
	return next
}
