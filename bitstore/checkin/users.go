package checkin

import (
	"context"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

// Users reads individual users, with their streaks in the default program. A user is known once they have an event,
// a check-in, a mark or a time zone.
type Users struct {
	e   *engine
	key string
}

// In returns the same calls for another program.
func (u *Users) In(program string) *Users { return &Users{u.e, program} }

// User is a user's standing.
type User struct {
	ID          string    `json:"id"`
	Streak      Streak    `json:"streak"`
	TotalDays   int       `json:"total_days"`
	Points      int       `json:"points" doc:"The balance, of all programs."`
	LastDay     civil.Day `json:"last_day,omitempty" doc:"The latest day done."`
	LastCheckin time.Time `json:"last_checkin,omitzero" required:"false" doc:"When the user last checked in on the day itself; imports have no time."`
	Freezes     int       `json:"freezes,omitempty"`
	TimeZone    string    `json:"timezone,omitempty" doc:"The user's own, if they have one."`
	Unseen      bool      `json:"unseen,omitempty" doc:"In a list of members: the user is not known, and has nothing more to show."`
}

// Streak describes a user's runs. The current one lasts until its deadline; without one, Current is 0
// and the dates are zero.
type Streak struct {
	Current  int       `json:"current"`
	Longest  int       `json:"longest"`
	Start    civil.Day `json:"start,omitempty"`
	End      civil.Day `json:"end,omitempty"`
	LapsesAt time.Time `json:"lapses_at,omitzero" required:"false" doc:"When the streak is lost without another check-in."`
}

// Get returns a known user's standing. It reads none of their history.
func (u *Users) Get(ctx context.Context, id string) (User, error) {
	p, m, err := u.e.knownMember(ctx, u.key, id)
	if err != nil {
		return User{}, err
	}
	return p.standing(m), nil
}

// GetAll returns the standing of each of some users, in order. One who is not known is marked as Unseen.
func (u *Users) GetAll(ctx context.Context, ids []string) ([]User, error) {
	return keyspace.ForUsers(ctx, u.e.space, ids, u.standings)
}

func (p *program) standing(m mbr) User {
	now := p.clock.Now()
	m = m.at(now)
	r := m.record
	user := User{
		ID: m.id, TotalDays: r.Total, Points: m.balance, LastDay: r.Last, Freezes: r.Freezes, TimeZone: zoneName(m.zone), Unseen: !m.known,
		Streak: Streak{Current: r.Streak(member.MomentOf(now)), Longest: r.Longest},
	}
	if user.Streak.Current > 0 {
		user.Streak.Start, user.Streak.End = m.startOf(r.Last, r.Run), r.Last
		user.Streak.LapsesAt = r.DeadlineIn(p.storeZone).In(m.clock.Zone)
	}
	if r.At > 0 {
		user.LastCheckin = time.Unix(int64(r.At), 0).In(m.clock.Zone)
	}
	return user
}

func (u *Users) standings(ctx context.Context, sh *keyspace.Shard, ids []string) (users []User, err error) {
	p, err := u.e.program(ctx, u.key)
	if err != nil {
		return nil, err
	}
	members, err := p.lookup(ctx, sh, ids)
	for _, m := range members {
		users = append(users, p.standing(m))
	}
	return users, err
}

// Standings is for package audience. It returns a function that reads some users of one shard, known or not.
func Standings(u *Users) func(context.Context, *keyspace.Shard, []string) ([]User, error) {
	return u.standings
}

// Count returns the number of known users.
func (u *Users) Count(ctx context.Context) (int, error) {
	return directory.Count(ctx, u.e.space, directory.Known.In)
}
