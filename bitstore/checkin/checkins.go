package checkin

import (
	"cmp"
	"context"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// Checkins records check-ins, make-ups and corrections, and reads calendars. It acts on the default program.
type Checkins struct {
	e   *engine
	key string
}

// In returns the same calls for another program.
func (c *Checkins) In(program string) *Checkins { return &Checkins{c.e, program} }

// Checkin asks to check a user in.
type Checkin struct {
	User string
	// Date is the user's today by default. An earlier day is a make-up.
	Date civil.Day
	// Source and Note are optional, and cost memory only when given.
	Source string
	Note   string
	// TimeZone, such as America/New_York, is optional. It becomes the user's zone.
	TimeZone string
}

// Receipt is the result of a check-in.
type Receipt struct {
	Date    civil.Day `json:"date"`
	First   bool      `json:"first" doc:"False if the day was already done."`
	Streak  int       `json:"streak" doc:"The current streak."`
	Points  int       `json:"points" doc:"The points that this call granted."`
	Prize   string    `json:"prize,omitempty" doc:"The prize that it won; several are separated by commas."`
	Freezes int       `json:"freezes,omitempty" doc:"The freezes that it earned."`
	Cost    int       `json:"cost,omitempty" doc:"The points that a make-up cost."`
}

func (c Checkin) check() (err error) {
	if c.TimeZone != "" {
		_, err = member.LoadZone(c.TimeZone)
	}
	return cmp.Or(valid.User(c.User), err,
		valid.Text("source", "the source", c.Source, valid.MaxNameBytes),
		valid.Text("note", "the note", c.Note, valid.MaxNoteBytes))
}

// CheckIn records a check-in or a make-up, with its cost and its rewards, all in one atomic step.
// However often and from however many processes it is called, a day is first, and pays, once.
func (c *Checkins) CheckIn(ctx context.Context, in Checkin) (Receipt, error) {
	now := c.e.clock.Now()
	err := in.check()
	if in.Date < 0 || in.Date > civil.DayOf(now)+2 { // in every zone, so Redis need not be asked
		err = cmp.Or(err, valid.Happened("date", in.Date, civil.DayOf(now)))
	}
	if err != nil {
		return Receipt{}, err
	}
	p, err := c.e.program(ctx, c.key)
	if err != nil {
		return Receipt{}, err
	}
	if audit.Actor(ctx) != "" {
		defer p.log.Relay(ctx, p.space.ShardOf(in.User))
	}
	if in.Date == 0 {
		return p.onTheDay(ctx, attempt{Checkin: in, at: now})
	}
	a, err := p.attemptAt(ctx, in, now)
	if err != nil {
		return Receipt{}, err
	}
	if today := p.daysIn(a.zone).At(now); in.Date != today {
		return p.makeUp(ctx, a, today)
	}
	return p.onTheDay(ctx, a)
}

// auditEntry returns the entry for a check-in by staff, or "".
func (p *program) auditEntry(ctx context.Context, in Checkin, outcome ...audit.Fact) string {
	if audit.Actor(ctx) == "" {
		return ""
	}
	return p.log.Pending(ctx, p.inProgram(audit.Entry{
		Action: "user.checkin", User: in.User, Subject: in.Date.String(), Before: audit.State("not_done"), After: append(audit.State("done"), outcome...),
	}))
}

// inProgram adds the program to an entry, unless it is the default one.
func (p *program) inProgram(entry audit.Entry) audit.Entry {
	if !p.isDefault() {
		entry.After = append(audit.Value("program", p.Key), entry.After...)
	}
	return entry
}
