package bitstore

import (
	"context"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"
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
)

// Cell is one day of a calendar.
type Cell struct {
	Date    Day      `json:"date"`
	State   DayState `json:"state" enum:"done,made_up,granted,missed,open,today,future,expired"`
	Active  bool     `json:"active" doc:"The user was active on this day."`
	Revoked bool     `json:"revoked,omitempty" doc:"Staff took this day away."`
	Source  string   `json:"source,omitempty"`
	Note    string   `json:"note,omitempty"`
}

// Calendar returns a known user's month that holds day, or this month if day is 0.
func (c *Checkins) Calendar(ctx context.Context, user string, day Day) (Calendar, error) {
	m, err := c.s.knownMember(ctx, user)
	if err != nil {
		return Calendar{}, err
	}
	cfg, err := c.s.recentConfig(ctx)
	if err != nil {
		return Calendar{}, err
	}
	sh, span, today := c.s.shardOf(user), c.monthAround(day), c.s.Today()
	floor := cfg.floor(CheckinEvent, today)
	done, err := sh.daysOf(ctx, checkinSeries, Run{max(span.Start, floor), span.End}, []member{m})
	if err != nil {
		return Calendar{}, err
	}
	active, err := sh.daysOf(ctx, activeSeries, span, []member{m})
	if err != nil {
		return Calendar{}, err
	}
	notes, err := sh.notesOf(ctx, m, done[m.offset])
	if err != nil {
		return Calendar{}, err
	}
	cal := Calendar{Month: m.month(span, done[m.offset], today, floor), MakeupsLeft: m.makeupsLeft(cfg.settings, today)}
	firstOpen := today
	if cal.MakeupsLeft != 0 {
		firstOpen -= Day(cfg.settings.MakeupDays)
	}
	for day := span.Start; day <= span.End; day++ {
		isDone, change := slices.Contains(cal.Days, day), m.lastChange(day)
		cell := Cell{
			Date: day, State: stateOf(day, today, firstOpen, isDone, change), Active: slices.Contains(active[m.offset], day),
			Revoked: !isDone && change == Revoked, Source: notes[day].Source, Note: notes[day].Note,
		}
		if day < floor {
			cell = Cell{Date: day, State: DayExpired}
		} else if cell.Active && !isDone {
			cal.ActiveOnly++
		}
		cal.Cells = append(cal.Cells, cell)
	}
	return cal, nil
}

func stateOf(day, today, firstOpen Day, done bool, change ChangeKind) DayState {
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

func (sh *shard) notesOf(ctx context.Context, m member, days []Day) (map[Day]note, error) {
	texts := make([]*redis.StringCmd, len(days))
	err := sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		for i, day := range days {
			texts[i] = p.HGet(ctx, sh.keys.notes(day), strconv.Itoa(m.offset))
		}
	})
	notes := map[Day]note{}
	for i, day := range days {
		if err == nil && texts[i].Val() != "" {
			notes[day], err = decode[note](texts[i].Val())
		}
	}
	return notes, err
}
