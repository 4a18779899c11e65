package bitstore

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"
)

var checkinScript = script("checkin")

// Checkins records check-ins, make-ups and corrections, and reads calendars.
type Checkins struct{ s *Store }

// Checkin asks to check a user in.
type Checkin struct {
	User string
	// Date is today by default. An earlier day is a make-up.
	Date Day
	// Source and Note are optional, and cost memory only when given.
	Source string
	Note   string
}

// Receipt is the result of a check-in.
type Receipt struct {
	Date   Day  `json:"date"`
	First  bool `json:"first" doc:"False if the day was already done."`
	Streak int  `json:"streak" doc:"The current streak."`
	Points int  `json:"points" doc:"The points that this call granted."`
}

type note struct {
	Source string `json:"source,omitempty"`
	Note   string `json:"note,omitempty"`
}

func (c Checkin) check() error {
	return cmp.Or(checkUser(c.User),
		checkText("source", "the source", c.Source, maxNameBytes),
		checkText("note", "the note", c.Note, maxNoteBytes))
}

func (c Checkin) storedNote() string {
	if c.Source == "" && c.Note == "" {
		return ""
	}
	return encode(note{c.Source, c.Note})
}

// CheckIn records a check-in or a make-up and grants its rewards, all in one atomic step.
// However often and from however many processes it is called, a day is first, and pays, once.
func (c *Checkins) CheckIn(ctx context.Context, in Checkin) (Receipt, error) {
	now := c.s.Now()
	in.Date = cmp.Or(in.Date, DayOf(now))
	if err := cmp.Or(in.check(), checkHappened("date", in.Date, DayOf(now))); err != nil {
		return Receipt{}, err
	}
	cfg, err := c.s.recentConfig(ctx)
	if err != nil {
		return Receipt{}, err
	}
	var receipt Receipt
	if in.Date == DayOf(now) {
		receipt, err = c.onTheDay(ctx, cfg, in, now)
	} else {
		receipt, err = c.makeUp(ctx, cfg, in, now)
	}
	if err == nil && receipt.First && actorOf(ctx) != "" {
		c.s.Audit.record(ctx, AuditEntry{
			Action: "user.checkin", User: in.User, Subject: in.Date.String(), Before: "not done",
			After: fmt.Sprintf("done\nstreak: %d\npoints: +%d", receipt.Streak, receipt.Points),
		})
	}
	return receipt, err
}

// checkinKeys lists KEYS 4 to 16 of the scripts that write a check-in. The list is shared: do not modify it.
func (sh *shard) checkinKeys(day Day) []string {
	if last := sh.lastKeys.Load(); last != nil && last.day == day {
		return last.keys
	}
	k := sh.keys
	keys := slices.Concat(k.day(checkinSeries, day), k.day(activeSeries, day), []string{
		k.board(CurrentStreak), k.board(LongestStreak), k.board(DaysThisMonth),
		k.known(), k.notes(day), k.outbox(), k.outboxDue(),
	})
	sh.lastKeys.Store(&dayKeys{day, keys})
	return keys
}

type dayKeys struct {
	day  Day
	keys []string
}

// onTheDay records a check-in that was made at the instant at, on its own day.
func (c *Checkins) onTheDay(ctx context.Context, cfg *config, in Checkin, at time.Time) (Receipt, error) {
	sh, note := c.s.shardOf(in.User), in.storedNote()
	keys := slices.Concat([]string{sh.keys.ids(in.User), sh.keys.names(), sh.keys.records()}, sh.checkinKeys(in.Date))
	switch {
	case cfg.webhook.URL != "":
	case note != "":
		keys = keys[:14]
	default:
		keys = keys[:13]
	}
	stamp := append(binary.BigEndian.AppendUint32(nil, uint32(at.Unix())), newToken()...)
	args := []any{in.User, int(in.Date), int(Monthly.Start(in.Date)), in.Date.monthNumber(), stamp, note, cfg.settings.DailyPoints}
	for _, m := range cfg.settings.Milestones {
		args = append(args, m.Days, m.Points, m.Repeat)
	}
	reply, err := c.s.db.RunShared(ctx, checkinScript, keys, args...).Int()
	switch {
	case err != nil:
		return Receipt{}, err
	case reply == 0: // a later day got there first, from a server whose clock is ahead
		return c.fillIn(ctx, cfg, in, at, Late)
	case reply < 0:
		return Receipt{Date: in.Date, Streak: -reply}, nil
	}
	return Receipt{Date: in.Date, First: true, Streak: reply & maxStreak, Points: reply >> 16}, nil
}
