package checkinui

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/internal/words"
	"github.com/punchcard-app/punchcard/views/ui"
)

// UserData is all that a user's page shows.
type UserData struct {
	checkin.User
	ProgramChoice
	Status      checkin.Status
	TakesPartIn []Participation
	History     checkin.History
	Statement   wallet.Statement // its first entries
	Calendar    checkin.Calendar
	Events      []activity.EventDays // in the calendar's month
	Selected    civil.Day            // the day whose details are open, if any
	Page        paging.Page          // of the changes
	KeptFrom    civil.Day            // check-ins before this have expired
	Ranks       map[board.Name]int
	Marks       []string
	Properties  map[string]string
	Flags       []rollout.Decision
	Online      bool
	OtherIDs    []upkeep.OtherID
	Block       *checkin.Block
}

func (d UserData) link(pairs ...string) string {
	return ui.UserLink(d.ID, append(pairs, "program", d.param())...)
}

// OwnProgram is the page's program, unless the user takes part only in others. Then it is the one of their latest day.
func (d UserData) OwnProgram() string {
	isShown := func(in Participation) bool { return in.Program.Key == d.Program.Key }
	if len(d.TakesPartIn) == 0 || slices.ContainsFunc(d.TakesPartIn, isShown) {
		return d.Program.Key
	}
	return slices.MaxFunc(d.TakesPartIn, func(a, b Participation) int { return cmp.Compare(a.User.LastDay, b.User.LastDay) }).Program.Key
}

func (d UserData) month() civil.Day { return d.Calendar.Cells[0].Date }

// dayLink returns "" for a day that has expired.
func (d UserData) dayLink(day civil.Day) string {
	if day < d.KeptFrom {
		return ""
	}
	return d.link("day", day.String()) + "#day"
}

// action returns where a form is sent, so that a refusal shows the page as it was.
func (d UserData) action(path string) string {
	return ui.Link(path, "id", d.ID, "month", ui.MonthOf(d.month()), "day", d.Selected.String(), "program", d.param())
}

// pageOfChanges returns the newest first.
func (d UserData) pageOfChanges() []streak.Change {
	changes := slices.Clone(d.History.Changes)
	slices.Reverse(changes)
	changes = changes[min(max(d.Page.Offset, 0), len(changes)):]
	return changes[:min(d.Page.Limit, len(changes))]
}

func (d UserData) rank(ctx context.Context, board board.Name) string {
	return ui.Either(d.Ranks[board] == 0, ui.Say(ctx, "not ranked"),
		strings.ReplaceAll(ui.Say(ctx, "rank %d", d.Ranks[board]), " ", "\u00a0"))
}

// yearLink opens a year at its last month that may have check-ins. It returns "" for a year that has expired.
func (d UserData) yearLink(year int) string {
	month := min(strconv.Itoa(year)+"-12", ui.MonthOf(d.LastDay))
	return ui.Either(d.KeptFrom != 0 && month < ui.MonthOf(d.KeptFrom), "", d.link("month", month))
}

func (d UserData) isDone(day civil.Day) bool {
	return slices.ContainsFunc(d.History.Runs, func(r civil.Run) bool { return r.Holds(day) })
}

// revocation returns the change that took a day away, if the user does not have it back.
func (d UserData) revocation(day civil.Day) (_ streak.Change, found bool) {
	for _, c := range slices.Backward(d.History.Changes) {
		if c.Date == day && !isBridge(c) {
			return c, c.Kind == streak.Revoked && !d.isDone(day)
		}
	}
	return streak.Change{}, false
}

func changeText(ctx context.Context, c streak.Change) string {
	switch c.Kind {
	case streak.MadeUp:
		return ui.Say(ctx, "Made up %s, for %d {point|points}", c.Date, c.Points)
	case streak.Late:
		return ui.Say(ctx, "The check-in of %s was stored late, for %d {point|points}", c.Date, c.Points)
	case streak.Granted:
		return ui.Either(c.Points > 0, ui.Say(ctx, "Granted %s, with %d {point|points}", c.Date, c.Points),
			ui.Say(ctx, "Granted %s", c.Date))
	case streak.Revoked:
		return ui.Either(c.Locked, ui.Say(ctx, "Revoked and locked %s", c.Date), ui.Say(ctx, "Revoked %s", c.Date))
	case streak.Gifted:
		return ui.Say(ctx, "Got %d {freeze|freezes} from staff", c.Freezes)
	case streak.Bought:
		return ui.Say(ctx, "Bought a freeze")
	case streak.Frozen:
		return ui.Say(ctx, "A freeze was used for %s", c.Date)
	case streak.Skipped:
		return ui.Say(ctx, "The user never had %s", c.Date)
	case streak.Rewarded:
		return ui.Say(ctx, "Reached a milestone on %s", c.For)
	case streak.FrozenWeek:
		return ui.Say(ctx, "A freeze was used for the week of %s", c.For)
	case streak.SkippedWeek:
		return ui.Say(ctx, "The week of %s does not count", c.For)
	case streak.Blocked:
		return ui.Say(ctx, "Blocked")
	case streak.Unblocked:
		return ui.Say(ctx, "Unblocked")
	case streak.Merged:
		return ui.Say(ctx, "Got the days of a merged account")
	case streak.Moved:
		return ui.Say(ctx, "The zone changed from %s to %s", cmp.Or(c.FromZone, ui.Zone(ctx)), cmp.Or(c.ToZone, ui.Zone(ctx)))
	default:
		return ui.Say(ctx, "Adjusted the points by %+d", c.Points)
	}
}

// changeLine adds to a change what it cost and what it won.
func changeLine(ctx context.Context, c streak.Change) string {
	return ui.Language(ctx).List(changeText(ctx, c), ui.Either(c.Cost > 0, ui.Say(ctx, "at a cost of %d {point|points}", c.Cost), ""),
		ui.Either(c.Prize != "", ui.Say(ctx, "won “%s”", c.Prize), ""))
}

func (d UserData) changeOrigin(ctx context.Context, c streak.Change) string {
	switch at := d.moment(ctx, c.At); {
	case c.Actor == "":
		return at
	case c.Reason == "":
		return ui.Say(ctx, "%s by %s", at, ui.ActorName(ctx, c.Actor))
	default:
		return ui.Say(ctx, "%s, by %s: %s", at, ui.ActorName(ctx, c.Actor), c.Reason)
	}
}

// local returns a time in the zone in which the program counts the user's days.
func (d UserData) local(t time.Time) time.Time {
	zone, err := time.LoadLocation(d.Status.TimeZone)
	if err != nil {
		return t
	}
	return t.In(zone)
}

func (d UserData) moment(ctx context.Context, t time.Time) string {
	return ui.Language(ctx).Moment(d.local(t))
}

var stateLabels = map[checkin.DayState]words.Message{
	checkin.DayDone: "done", checkin.DayMadeUp: "made up", checkin.DayGranted: "granted",
	checkin.DayMissed: "missed", checkin.DayOpen: "make up", checkin.DayToday: "today", checkin.DayExpired: "expired",
	checkin.DayFrozen: "frozen", checkin.DaySkipped: "skipped",
}

var stateSentences = map[checkin.DayState]words.Message{
	checkin.DayDone: "Checked in.", checkin.DayMadeUp: "Made up afterwards.", checkin.DayGranted: "Granted by staff.",
	checkin.DayMissed: "No check-in.", checkin.DayOpen: "No check-in, but the user can still make it up.",
	checkin.DayToday: "No check-in yet.", checkin.DayFuture: "This day has not come yet.",
	checkin.DayExpired: "This day is older than the history limit, so it is no longer known.",
	checkin.DayFrozen:  "No check-in. A freeze was used, so the day did not end the streak.",
	checkin.DaySkipped: "The user never had this day, because of a change of zone or hour, or a block. It did not end the streak.",
	checkin.DayClosed:  "The program did not run on this day.",
}

// whyClosed says why the user cannot make a missed day up.
func (d UserData) whyClosed(ctx context.Context, day civil.Day) string {
	switch window := d.Program.MakeupDays; {
	case !d.Status.Open:
		return ui.Say(ctx, "The program is closed.")
	case window == 0:
		return ui.Say(ctx, "Make-ups are switched off.")
	case day < d.Status.Today-civil.Day(window):
		return ui.Say(ctx, "The make-up window of %d {day|days} has passed.", window)
	}
	return ui.Say(ctx, "This month's make-ups are used up.")
}

func isDone(state checkin.DayState) bool {
	return state == checkin.DayDone || state == checkin.DayMadeUp || state == checkin.DayGranted
}

// yearStates returns the class of each day in the heat map of the month's year.
func (d UserData) yearStates() (year civil.Run, classes map[civil.Day]string) {
	year.Start = civil.Monthly.Add(d.month(), 1-int(d.month().Time().Month()))
	year.End = civil.Monthly.Add(year.Start, 12) - 1
	classes = map[civil.Day]string{}
	for _, run := range d.History.Runs {
		for day := max(run.Start, year.Start); day <= min(run.End, year.End); day++ {
			classes[day] = "done"
		}
	}
	for _, c := range d.History.Changes {
		if classes[c.Date] != "" {
			classes[c.Date] = ui.Either(c.Kind == streak.MadeUp || c.Kind == streak.Granted, "made_up", "done")
		}
	}
	return year, classes
}

// activeWithoutCheckin leaves out revoked days, on which the user may well have checked in.
func (d UserData) activeWithoutCheckin() int {
	days := d.Calendar.ActiveOnly
	for _, cell := range d.Calendar.Cells {
		days -= ui.Either(cell.Active && cell.Revoked, 1, 0)
	}
	return days
}

func dayLabel(ctx context.Context, cell checkin.Cell) string {
	if cell.Revoked {
		return ui.Either(cell.Locked, ui.Say(ctx, "locked"), ui.Say(ctx, "revoked"))
	}
	return ui.Say(ctx, stateLabels[cell.State]) + ui.Either(cell.Active && !isDone(cell.State), " •", "")
}

// dayText says what became of a day, and what the user can still do about it.
func (d UserData) dayText(ctx context.Context, cell checkin.Cell) string {
	state := ui.Say(ctx, stateSentences[cell.State])
	switch {
	case cell.Locked:
		return ui.Say(ctx, "Staff revoked and locked this day, so only staff can give it back.")
	case cell.Revoked && cell.State != checkin.DayMissed && cell.Date == d.Status.Today:
		return ui.Say(ctx, "Staff revoked this day. It is not locked, so the user can still check in again.")
	case cell.Revoked && cell.State != checkin.DayMissed:
		return ui.Say(ctx, "Staff revoked this day. It is not locked, so the user can still make it up.")
	case cell.Revoked:
		return ui.Language(ctx).Sentences(ui.Say(ctx, "Staff revoked this day."), d.whyClosed(ctx, cell.Date))
	case isDone(cell.State) || cell.State == checkin.DayExpired || cell.State == checkin.DayFuture || cell.State == checkin.DayClosed:
		return state
	}
	return ui.Language(ctx).Sentences(state, ui.Either(cell.State == checkin.DayMissed, d.whyClosed(ctx, cell.Date), ""),
		ui.Either(cell.Active, ui.Say(ctx, "The user was active that day."), ui.Say(ctx, "The user was not active that day.")))
}
