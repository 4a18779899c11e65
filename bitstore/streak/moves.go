package streak

import (
	"slices"
	"time"
)

// maxMoves bounds what an app that sends another zone each time can store.
const maxMoves = 10

// Move decides on a user whose zone has changed to their present one. It takes the name of the zone before, or "".
// The change is noted only if it can affect a streak, or an event that may yet arrive.
func (u User) Move(w Write, from string) (Decision, error) {
	d := u.begin(w, 0)
	if u.Streak(w.Now.AddDate(0, 0, -2-u.Terms.MakeupDays)) == 0 {
		return d.unchanged(), nil
	}
	if u.History == nil {
		return Decision{}, ErrNeedsHistory
	}
	today := u.Days().At(w.Now)
	for _, day := range d.Changes.bridges() {
		if day >= today { // it is not over any more
			d.unbridge(day, MaxFreezes)
		}
	}
	d.forgetOldestMove()
	change := &StoredChange{Change: Change{Kind: Moved, FromZone: from, ToZone: ZoneName(u.Zone)}}
	return d.finish(Decision{Change: change}), nil
}

// forgetOldestMove makes room for one more.
func (u *User) forgetOldestMove() {
	moves := 0
	for i, c := range slices.Backward(u.Changes) {
		if c.Kind == Moved {
			moves++
		}
		if moves == maxMoves {
			u.Changes = slices.Concat(u.Changes[:i], u.Changes[i+1:])
			return
		}
	}
}

// ZoneBefore returns the name of the zone that the user had at an instant, if it has changed since.
func (u User) ZoneBefore(at time.Time) (name string, hasMoved bool) {
	for _, c := range u.Changes {
		if c.Kind == Moved && c.At.After(at) {
			return c.FromZone, true
		}
	}
	return "", false
}

// ZoneName returns "" for no zone.
func ZoneName(zone *time.Location) string {
	if zone == nil {
		return ""
	}
	return zone.String()
}
