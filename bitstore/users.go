package bitstore

import (
	"context"
	"slices"
	"strings"
	"time"
)

// Users reads individual users. A user is known once they have an event, a check-in or a mark.
type Users struct{ s *Store }

// User is a user's standing.
type User struct {
	ID          string    `json:"id"`
	Streak      Streak    `json:"streak"`
	TotalDays   int       `json:"total_days"`
	Points      int       `json:"points"`
	LastDay     Day       `json:"last_day,omitempty" doc:"The latest day done."`
	LastCheckin time.Time `json:"last_checkin,omitzero" required:"false" doc:"When the user last checked in on the day itself; imports have no time."`
	Unseen      bool      `json:"unseen,omitempty" doc:"In a list of members: the user is not known, and has nothing more to show."`
}

// Streak describes a user's runs. The current one ends today or yesterday; without one, Current is 0
// and the dates are zero.
type Streak struct {
	Current  int       `json:"current"`
	Longest  int       `json:"longest"`
	Start    Day       `json:"start,omitempty"`
	End      Day       `json:"end,omitempty"`
	LapsesAt time.Time `json:"lapses_at,omitzero" required:"false" doc:"When the streak is lost without another check-in."`
}

// Get returns a known user's standing. It reads none of their history.
func (u *Users) Get(ctx context.Context, id string) (User, error) {
	m, err := u.s.knownMember(ctx, id)
	if err != nil {
		return User{}, err
	}
	return u.standing(m), nil
}

func (u *Users) standing(m member) User {
	r := m.record
	user := User{
		ID: m.id, TotalDays: r.total, Points: r.points, LastDay: r.last, Unseen: !m.known,
		Streak: Streak{Current: r.streak(u.s.Today()), Longest: r.longest},
	}
	if user.Streak.Current > 0 {
		user.Streak.Start, user.Streak.End = r.last-Day(r.run-1), r.last
		user.Streak.LapsesAt = (r.last + 2).begins(u.s.zone)
	}
	if r.at > 0 {
		user.LastCheckin = time.Unix(int64(r.at), 0).In(u.s.zone)
	}
	return user
}

// History is a user's whole record of check-ins.
type History struct {
	Runs    []Run       `json:"runs" doc:"Oldest first. Of those that have expired, only the last is known."`
	Years   []YearTotal `json:"years" doc:"Oldest first."`
	Changes []Change    `json:"changes" doc:"Make-ups and corrections, oldest first."`
}

// YearTotal is the days that a user checked in on in one year.
type YearTotal struct {
	Year int `json:"year"`
	Days int `json:"days"`
}

// History returns a known user's runs, yearly totals, make-ups and corrections.
func (u *Users) History(ctx context.Context, id string) (History, error) {
	m, err := u.s.knownMember(ctx, id)
	if err != nil {
		return History{}, err
	}
	histories, err := u.s.shardOf(id).histories(ctx, []member{m})
	if err != nil {
		return History{}, err
	}
	result := History{Runs: histories[0].runs(), Changes: []Change{}}
	if result.Years, err = u.s.shardOf(id).years(ctx, histories[0]); err != nil {
		return History{}, err
	}
	for _, c := range m.changes {
		result.Changes = append(result.Changes, c.Change)
	}
	return result, nil
}

// Count returns the number of known users.
func (u *Users) Count(ctx context.Context) (int, error) {
	return u.s.countEverywhere(ctx, shardKeys.known)
}

// searchDepth bounds the IDs that a search reads, as there is no index on parts of them.
const searchDepth = 100_000

// Matches is the result of a search.
type Matches struct {
	Users   []User // the exact match, if any, then the others by ID
	Total   int    // all that were found, which may be more than are listed
	Partial bool   // the store is too large to look at every ID; only the newest were
}

// Search finds up to 50 known users whose ID contains text, in any letter case. An exact ID is always found.
func (u *Users) Search(ctx context.Context, text string) (Matches, error) {
	if err := checkText("user", "the search", text, maxUserBytes); err != nil {
		return Matches{}, err
	}
	lower := strings.ToLower(text)
	found, partial := make([][]string, len(u.s.shards)), make([]bool, len(u.s.shards))
	err := u.s.eachShard(ctx, func(ctx context.Context, sh *shard) error {
		known, err := sh.set(ctx, sh.keys.known())
		if err != nil {
			return err
		}
		offsets := slices.Collect(known.All())
		skipped := max(0, len(offsets)-searchDepth/len(u.s.shards))
		ids, err := sh.names(ctx, offsets[skipped:])
		found[sh.number] = slices.DeleteFunc(ids, func(id string) bool { return id == text || !strings.Contains(strings.ToLower(id), lower) })
		partial[sh.number] = skipped > 0
		return err
	})
	if err != nil {
		return Matches{}, err
	}
	ids := slices.Sorted(slices.Values(slices.Concat(found...)))
	matches := Matches{Total: len(ids), Partial: slices.Contains(partial, true)}
	ids = ids[:min(len(ids), 50)]
	if text != "" {
		ids = slices.Insert(ids, 0, text)
	}
	matches.Users, err = u.standings(ctx, ids)
	if len(matches.Users) > 0 && matches.Users[0].ID == text {
		matches.Total++
	}
	return matches, err
}

// standings returns the standing of those of ids who are known, in the same order.
func (u *Users) standings(ctx context.Context, ids []string) ([]User, error) {
	groups, members := u.s.byShard(ids), make([][]member, len(u.s.shards))
	err := u.s.eachShard(ctx, func(ctx context.Context, sh *shard) (err error) {
		members[sh.number], err = sh.lookup(ctx, groups[sh.number])
		return err
	})
	if err != nil {
		return nil, err
	}
	users := []User{}
	for _, m := range inOrderOf(u.s, ids, members) {
		if m.known {
			users = append(users, u.standing(m))
		}
	}
	return users, nil
}
