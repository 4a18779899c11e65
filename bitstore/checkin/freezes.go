package checkin

import (
	"cmp"
	"context"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// Purchase is the result of buying a freeze.
type Purchase struct {
	First   bool `json:"first" doc:"False if the ID had bought one before."`
	Freezes int  `json:"freezes" doc:"How many the user holds now."`
	Balance int  `json:"balance"`
}

// BuyFreeze exchanges a user's points for one freeze, in one atomic step. An ID buys once for a user in a program.
func (c *Checkins) BuyFreeze(ctx context.Context, user, id string) (Purchase, error) {
	if err := cmp.Or(valid.User(user), valid.Required("id.order", "the ID of the order", id, valid.MaxNameBytes)); err != nil {
		return Purchase{}, err
	}
	p, err := c.e.program(ctx, c.key)
	if err != nil {
		return Purchase{}, err
	}
	now := p.clock.Now()
	decide := func(h *history) (*verdict, error) {
		if h.hasOrder(Bought, id) {
			return nil, nil
		}
		if p.FreezeCost == 0 || p.MaxFreezes == 0 {
			return nil, fault.Input("id", "freezes_not_for_sale", "freezes cannot be bought in the program %q", p.Name)
		}
		change := &storedChange{Change: Change{Kind: Bought, Freezes: 1, Cost: p.FreezeCost}, Order: id}
		return &verdict{change: change, spent: p.FreezeCost},
			cmp.Or(p.checkOpen(h.clock.At(now), now), p.admit(ctx, h.mbr), h.takeFreezes(1, p.MaxFreezes), h.checkBalance(p.FreezeCost))
	}
	o, err := p.amendOne(ctx, amendment{action: keepDay, at: now, decide: decide}, user)
	if err == nil && !o.applied && o.before == (member.Record{}) { // they have no offset, and so no points
		_, err = decide(&history{mbr: mbr{id: user, offset: directory.NoOffset, clock: p.daysIn(nil)}})
	}
	if err != nil {
		return Purchase{}, err
	}
	return Purchase{o.applied, o.after.Freezes, o.balance - o.spent}, nil
}

// takeFreezes gives the mbr all of n freezes, or fails.
func (m *mbr) takeFreezes(n, most int) error {
	if held := m.record.Freezes; m.gainFreezes(n, most) < n {
		return fault.Input("freezes", "freeze_limit", "this user holds %d freezes, and the program allows %d", held, most)
	}
	return nil
}

// hasOrder reports whether a change with a caller's own ID has been made.
func (m mbr) hasOrder(kind ChangeKind, id string) bool {
	return slices.ContainsFunc(m.changes, func(c storedChange) bool { return c.Kind == kind && c.Order == id })
}
