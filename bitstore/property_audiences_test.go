package bitstore_test

import (
	"fmt"
	"maps"
	"slices"

	"pgregory.net/rapid"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// frozen is a saved snapshot and who was in it.
type frozen struct {
	rule  rule.Rule
	users userSet
}

func (m *machine) everyone() userSet { return m.where(func(string, *modelUser) bool { return true }) }

// someRule draws a rule, and works out its users.
func (m *machine) someRule(t *rapid.T, depth int) (rule.Rule, userSet) {
	if depth == 0 || rapid.IntRange(0, 3).Draw(t, "leaf") == 3 {
		return m.someCondition(t)
	}
	joined := rule.Rule{Op: rapid.SampledFrom([]rule.Op{"and", "or", "xor", "not"}).Draw(t, "op")}
	hits := map[string]int{}
	for range rapid.IntRange(1, 3).Draw(t, "operands") {
		operand, users := m.someRule(t, depth-1)
		joined.Of = append(joined.Of, operand)
		for id := range users {
			hits[id]++
		}
	}
	return joined, m.where(func(id string, _ *modelUser) bool {
		n := hits[id]
		return map[rule.Op]bool{"and": n == len(joined.Of), "or": n > 0, "xor": n%2 == 1, "not": n == 0}[joined.Op]
	})
}

func (m *machine) someCondition(t *rapid.T) (rule.Rule, userSet) {
	event, length, ago := m.someEvent(t), rapid.IntRange(1, 40).Draw(t, "length"), rapid.IntRange(0, 20).Draw(t, "ago")
	to := m.today() - dayNumber(ago)
	from, k := to-dayNumber(length-1), rapid.IntRange(1, min(length, 3)).Draw(t, "k")
	did := func(least int) userSet {
		return m.where(func(_ string, u *modelUser) bool { return u.daysIn(event, from, to) >= least })
	}
	switch kind := rapid.IntRange(0, 7).Draw(t, "condition"); {
	case kind == 7:
		values := []string{"c0", "c1", "nowhere"}[:k-1]
		return rule.Rule{Op: "property", Name: "city", Values: values}, m.where(func(_ string, u *modelUser) bool {
			return slices.Contains(values, u.values["city"]) || k == 1 && u.values["city"] != ""
		})
	case kind == 0:
		return rule.Rule{Op: "did", Name: event, Last: length, Ago: ago, Min: k}, did(k)
	case kind == 1:
		from = to - dayNumber(k-1)
		return rule.Rule{Op: "did", Name: event, From: from, To: to, Every: true}, did(k)
	case kind == 2:
		return rule.Rule{Op: "first", Name: event, From: from, To: to},
			m.where(func(_ string, u *modelUser) bool { return u.beganIn(event, from, to) })
	case kind == 3:
		return rule.Rule{Op: "streak", Min: k}, m.where(func(_ string, u *modelUser) bool { return u.checkins().current(m.today()) >= k })
	case kind == 4:
		return rule.Rule{Op: "mark", Name: "gift"}, maps.Clone(m.marked)
	case kind == 5 && len(m.snapshots) > 0:
		saved := m.snapshots[k%len(m.snapshots)]
		return saved.rule, maps.Clone(saved.users)
	}
	return activity.Did(event, from, to), did(1)
}

func (m *machine) changeMark(t *rapid.T) {
	id := m.someone(t)
	if rapid.IntRange(0, 3).Draw(t, "clear") == 3 {
		Same(t, "had the mark", Must(m.Marks.Clear(ctx, id, "gift")), m.marked[id])
		delete(m.marked, id)
		return
	}
	Same(t, "first", Must(m.Marks.Set(ctx, id, "gift")), !m.marked[id])
	m.marked[id] = true
	m.user(id)
}

// open compares a rule's count, pages and stream with the users that it should select.
func (m *machine) open(t *rapid.T, rule rule.Rule, want userSet) {
	selection := Must(m.Audiences.Select(ctx, rule))
	var paged, streamed []string
	for offset := 0; offset < selection.Size(); offset += 7 {
		for _, u := range Must(selection.Page(ctx, paging.Page{Offset: offset, Limit: 7})) {
			paged = append(paged, u.ID)
		}
	}
	got := userSet{}
	Check(selection.Each(ctx, func(ids []string) error {
		streamed = append(streamed, ids...)
		for _, id := range ids {
			got[id] = true
		}
		return nil
	}))
	Same(t, fmt.Sprintf("users of %+v", rule), got, want)
	Same(t, "size", selection.Size(), len(want))
	Same(t, "pages", paged, streamed)
}

// sometimesOpen opens a sample of a report's figures, as all of them would take too long.
func (m *machine) sometimesOpen(t *rapid.T, rule rule.Rule, want userSet) {
	m.figures++
	if m.figures%97 == 0 || (len(want) > 0 && m.figures%5 == 0) {
		m.open(t, rule, want)
	}
}

func (m *machine) compareAudience(t *rapid.T) {
	rule, users := m.someRule(t, 3)
	m.open(t, rule, users)
	m.figures++
	isFrozen := rapid.Bool().Draw(t, "frozen")
	saved := Must(m.Audiences.Save(ctx, audience.NewAudience{Name: fmt.Sprint(m.figures), Rule: &rule, Snapshot: isFrozen}))
	m.open(t, saved.Users(), users)
	if saved.Snapshot {
		m.snapshots = append(m.snapshots, frozen{saved.Users(), users})
	}
}
