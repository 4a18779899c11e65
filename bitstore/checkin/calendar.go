package checkin

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// Calendar is a user's month, day by day.
type Calendar struct {
	Month
	Cells       []Cell `json:"cells" doc:"Every day of the month."`
	ActiveOnly  int    `json:"active_without_checkin" doc:"The days on which the user was active and has no check-in."`
	MakeupsLeft int    `json:"makeups_left" doc:"Make-ups that the user may still make this month; -1 for any number."`
}

// DayState says what became of a day.
type DayState string

// The states of a day.
const (
	DayDone    DayState = "done"
	DayMadeUp  DayState = "made_up"
	DayGranted DayState = "granted"
	DayMissed  DayState = "missed"
	DayOpen    DayState = "open"  // missed, and can still be made up
	DayToday   DayState = "today" // not done yet
	DayFuture  DayState = "future"
	DayExpired DayState = "expired" // past the history limit, so no longer known
	DayFrozen  DayState = "frozen"  // missed, and a freeze kept the streak
	DaySkipped DayState = "skipped" // the user never had it, because their zone changed
	DayClosed  DayState = "closed"  // outside the program's dates
)

// Cell is one day of a calendar.
type Cell struct {
	Date    civil.Day `json:"date"`
	State   DayState  `json:"state" enum:"done,made_up,granted,missed,open,today,future,expired,frozen,skipped,closed"`
	Active  bool      `json:"active" doc:"The user was active on this day."`
	Revoked bool      `json:"revoked,omitempty" doc:"Staff took this day away."`
	Locked  bool      `json:"locked,omitempty" doc:"The user cannot get it back."`
	Source  string    `json:"source,omitempty"`
	Note    string    `json:"note,omitempty"`
}

// Calendar returns a known user's month that holds day, or this month if day is 0.
func (c *Checkins) Calendar(ctx context.Context, user string, day civil.Day) (Calendar, error) {
	if err := valid.User(user); err != nil {
		return Calendar{}, err
	}
	p, err := c.e.program(ctx, c.key)
	if err != nil {
		return Calendar{}, err
	}
	now := p.clock.Now()
	m, read, err := p.readMonth(ctx, user, day, now)
	if err == nil && !m.known {
		err = directory.NeverSeen(user)
	}
	if err != nil {
		return Calendar{}, err
	}
	return p.calendar(m, read, now), nil
}

// storedMonth is what a calendar is made of.
type storedMonth struct {
	span         civil.Run
	done, active []civil.Day
	notes        map[civil.Day]note
}

// readMonth reads a user and their month in two round trips. The first one also takes other reads along.
func (p *program) readMonth(ctx context.Context, user string, day civil.Day, now time.Time, others ...func(context.Context) error) (m mbr, read storedMonth, err error) {
	sh, today := p.space.ShardOf(user), civil.DayOf(now)
	// The user's date is not known yet, and may be in another month than the store's.
	months := civil.Span(civil.Monthly.Start(cmp.Or(day, today-2)), civil.Monthly.End(cmp.Or(day, today+2)))
	var done, active series.Prepared
	err = sh.DB.Together(ctx, append(others,
		func(ctx context.Context) (err error) { m, err = p.member(ctx, user); return },
		func(ctx context.Context) (err error) { done, err = p.series.Prepare(ctx, sh, months); return },
		func(ctx context.Context) (err error) {
			active, err = events.ActiveSeries.Prepare(ctx, sh, months)
			return
		},
	)...)
	if err != nil {
		return m, read, err
	}
	if read.span = m.monthAround(day, now); m.offset == directory.NoOffset {
		return m, read, nil
	}
	kept := civil.Span(max(read.span.Start, p.floor(now)), read.span.End)
	err = sh.DB.Together(ctx,
		func(ctx context.Context) (err error) { read.done, err = done.DaysOf(ctx, kept, m.offset); return },
		func(ctx context.Context) (err error) {
			read.active, err = active.DaysOf(ctx, read.span, m.offset)
			return
		},
		func(ctx context.Context) (err error) {
			read.notes, err = p.readNotes(ctx, sh, m, civil.Span(kept.Start, min(kept.End, m.record.Last)))
			return
		},
	)
	return m, read, err
}

func (p *program) calendar(m mbr, read storedMonth, now time.Time) Calendar {
	m = m.at(now)
	span, notes, today, floor := read.span, read.notes, m.clock.At(now), p.floor(now)
	cal := Calendar{Month: p.month(m, span, read.done, now), MakeupsLeft: m.makeupsLeft(p.MakeupQuota, now)}
	firstOpen := today
	if cal.MakeupsLeft != 0 && p.checkOpen(today, now) == nil {
		firstOpen -= civil.Day(p.MakeupDays)
	}
	for day := span.Start; day <= span.End; day++ {
		isDone, change := slices.Contains(cal.Days, day), m.lastChange(day)
		cell := Cell{
			Date: day, State: stateOf(day, today, firstOpen, isDone, change), Active: slices.Contains(read.active, day),
			Revoked: !isDone && change == Revoked, Source: notes[day].Source, Note: notes[day].Note,
		}
		if cell.Locked = m.changeOf(day).Locked; cell.Locked {
			cell.State = DayMissed
		}
		switch bridge := m.bridgeOn(day); {
		case day < floor:
			cell = Cell{Date: day, State: DayExpired}
		case isDone:
		case bridge != "":
			cell.State = DayState(bridge)
		case p.checkOpen(day, m.clock.Begins(day)) != nil:
			cell.State = DayClosed
		}
		if cell.Active && !isDone && cell.State != DayClosed {
			cal.ActiveOnly++
		}
		cal.Cells = append(cal.Cells, cell)
	}
	return cal
}

func stateOf(day, today, firstOpen civil.Day, done bool, change ChangeKind) DayState {
	switch {
	case done && change == MadeUp:
		return DayMadeUp
	case done && change == Granted:
		return DayGranted
	case done:
		return DayDone
	case day > today:
		return DayFuture
	case day == today:
		return DayToday
	case day >= firstOpen:
		return DayOpen
	}
	return DayMissed
}
