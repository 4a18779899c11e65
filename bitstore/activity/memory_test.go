package activity_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// rewindable returns a function that takes the users' keys back to now, as a failover or a restart without the last writes does.
func rewindable(w *World) func() {
	client := redistest.Client(w.T, w.Options.URL)
	keys := func() []string {
		return slices.DeleteFunc(redistest.Keys(w.T, w.Options), func(key string) bool { return strings.Contains(key, "{meta}") })
	}
	dumps := map[string]string{}
	for _, key := range keys() {
		dumps[key] = client.Dump(ctx, key).Val()
	}
	return func() {
		for _, key := range keys() {
			Check(client.Del(ctx, key).Err())
		}
		for key, dump := range dumps {
			Check(client.Restore(ctx, key, 0, dump).Err())
		}
	}
}

type deed struct{ user, event string }

// eventModel is today's events, and the user whom each linked visitor means.
type eventModel struct {
	done  map[deed]bool
	links map[string]string
}

func (m eventModel) clone() eventModel {
	return eventModel{done: maps.Clone(m.done), links: maps.Clone(m.links)}
}

func (m eventModel) track(e activity.Event) {
	if _, isLinked := m.links[e.Visitor]; !isLinked && e.Visitor != "" && e.User != "" {
		m.links[e.Visitor] = e.User
		for d := range maps.Clone(m.done) {
			if d.user == e.Visitor {
				delete(m.done, d)
				m.done[deed{user: e.User, event: d.event}] = true
			}
		}
	}
	user := cmp.Or(e.User, m.links[e.Visitor], e.Visitor)
	m.done[deed{user: user, event: e.Name}] = true
	m.done[deed{user: user, event: activity.ActiveEvent}] = true
}

func (m eventModel) erase(user string) {
	maps.DeleteFunc(m.done, func(d deed, _ bool) bool { return d.user == user })
	maps.DeleteFunc(m.links, func(_, to string) bool { return to == user })
}

func (m eventModel) usersOf(event string) (users []string) {
	for d := range m.done {
		if d.event == event {
			users = append(users, d.user)
		}
	}
	return slices.Sorted(slices.Values(users))
}

func TestWhatServersRememberOfUsersNeverGivesAnEventToAnother(t *testing.T) {
	redistest.NeedOwn(t)
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	servers := []*bitstore.Store{w.Store, w.SecondServer()}
	random := rand.New(rand.NewPCG(3, 8))
	id := func(kind string) string { return fmt.Sprint(kind, random.IntN(12)) }
	model := eventModel{done: map[deed]bool{}, links: map[string]string{}}
	rewind, earlier := rewindable(w), model.clone()
	for step := range 300 {
		server, event := servers[random.IntN(2)], fmt.Sprint("event ", step) // a new name shows each wrong bit
		batch := []activity.Event{{User: id("user"), Name: event}, {Visitor: id("visitor"), Name: event}, {User: id("user"), Name: event}}
		switch random.IntN(12) {
		case 0, 1:
			user := id("user")
			_ = servers[random.IntN(2)].Users.Erase(ctx, user) // they may not exist
			model.erase(user)
		case 2, 3:
			batch = []activity.Event{{Visitor: id("visitor"), User: id("user"), Name: event}}
		case 4:
			rewind()
			model = earlier.clone()
		case 5:
			if step > 100 { // until then the shards go back to empty, and give their offsets to others
				rewind, earlier = rewindable(w), model.clone()
			}
		}
		Check(server.Activity.Track(ctx, batch...))
		Check(server.Maintenance.FinishMoves(ctx))
		for _, e := range batch {
			model.track(e)
		}
		for _, name := range []string{event, activity.ActiveEvent} {
			Same(t, fmt.Sprint(name, " at step ", step), w.Members(rule.Rule{Op: "did", Name: name, Last: 1}), model.usersOf(name))
		}
	}
	Same(t, "leftovers", w.Leftovers(), nil)
}

func TestALargeBatchOverManyDaysIsWholeAfterAnErasure(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	batchOf := func(event string) (batch []activity.Event) {
		for n := range 3000 {
			batch = append(batch, activity.Event{User: fmt.Sprint(n % 1500), Name: event, Time: w.Now().AddDate(0, 0, -n/1500)})
		}
		return batch
	}
	Check(w.Activity.Track(ctx, batchOf("view")...))
	Check(w.SecondServer().Users.Erase(ctx, "7"))
	w.NextDay()
	w.NextDay()
	Check(w.Activity.Track(ctx, batchOf("buy")...))
	Same(t, "days of views", Must(w.Activity.Summary(ctx, "view")).UserDays, 2998)
	Same(t, "days of purchases", Must(w.Activity.Summary(ctx, "buy")).UserDays, 3000)
	Same(t, "active days", Must(w.Activity.Summary(ctx, activity.ActiveEvent)).UserDays, 5998)
	Same(t, "leftovers", w.Leftovers(), nil)
}
