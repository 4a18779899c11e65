package checkin

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
)

var amendScript = scripts.Script("amend")

// action is what an amendment does to its day's bit.
type action string

const (
	keepDay      action = "keep"
	setDay       action = "set"
	setActiveDay action = "set-active"
	clearDay     action = "clear" // for one user at a time
)

// amendment is a write that needs history. Go reads and decides, and a script commits for each user
// whose record is still as it was read; the others are read again.
type amendment struct {
	day    civil.Day
	action action
	at     time.Time
	note   string
	// decide edits a user's history and says what it did, or returns nil to leave them alone.
	// The history has the freezes that are left at that time.
	decide func(*history) (*verdict, error)
	// auditEntry, when set, returns the entry to commit with a user's change.
	auditEntry func(outcome) string

	token string
}

// verdict is what an amendment decided for one user.
type verdict struct {
	change *storedChange // nil for none
	reward reward        // which the history has collected
	spent  int           // points; with a minus, points that staff give
	isLive bool          // it is a check-in on the day, which leaves its time in the record
}

// outcome is a user's record around an amendment.
type outcome struct {
	verdict
	before, after member.Record
	balance       int // before
	applied       bool
}

// usersPerAmendment bounds the histories held in memory at once.
const usersPerAmendment = 2000

// mostAttempts is far more than callers can lose to each other.
const mostAttempts = 1000

// amend applies a to those of users, all distinct and of this shard, who have an offset.
func (p *program) amend(ctx context.Context, sh *keyspace.Shard, a amendment, users []string) (map[string]outcome, error) {
	outcomes := make(map[string]outcome, len(users))
	a.token, a.at = codec.NewToken(), a.at.In(p.storeZone)
	for pending := range slices.Chunk(users, usersPerAmendment) {
		for attempt := 0; len(pending) > 0; attempt++ {
			if attempt == mostAttempts {
				return nil, fmt.Errorf("a record in %s never matches what was read from it, so it may be damaged", member.Records.In(sh, p.Key))
			}
			members, err := p.lookup(ctx, sh, pending)
			if err != nil {
				return nil, err
			}
			members = slices.DeleteFunc(members, func(m mbr) bool {
				// A resent script finds the record changed, by itself. Its token tells it from a real conflict.
				if m.record.HasToken(a.token) || slices.ContainsFunc(m.changes, func(c storedChange) bool { return c.Token == a.token }) {
					return true
				}
				delete(outcomes, m.id)
				return m.offset == directory.NoOffset
			})
			histories, err := p.readHistories(ctx, sh, members)
			if err != nil {
				return nil, err
			}
			if pending, err = p.tryAmend(ctx, sh, a, histories, outcomes); err != nil {
				return nil, err
			}
		}
	}
	return outcomes, nil
}

// Two of the script's results for a user.
const written, booksNotOpen = 1, -1

// tryAmend makes one attempt, and returns the users whose records had changed.
func (p *program) tryAmend(ctx context.Context, sh *keyspace.Shard, a amendment, histories []*history, outcomes map[string]outcome) ([]string, error) {
	var conflicts []string
	logLength := 0
	for chunk := range slices.Chunk(histories, directory.UsersPerScript) {
		var sent []*history
		var args []any
		for _, h := range chunk {
			stored, changes := h.record, h.changes
			o, err := a.apply(h, p.clock.Now())
			if err != nil {
				return nil, err
			}
			if outcomes[h.id] = o; o.applied {
				sent, args = append(sent, h), append(args, p.arguments(a, h, o, stored, !slices.Equal(changes, h.changes))...)
			}
		}
		if len(sent) == 0 {
			continue
		}
		reply, err := p.commit(ctx, sh, a, sent, args)
		if err != nil {
			return nil, err
		}
		for i, h := range sent {
			if reply[i] != written {
				conflicts = append(conflicts, h.id)
			}
		}
		if slices.Contains(reply[:len(sent)], booksNotOpen) {
			if err := p.openBooks(ctx, sh); err != nil {
				return nil, err
			}
		}
		logLength = int(reply[len(sent)])
	}
	if logLength >= ranking.LongLog {
		_ = p.shortenRankLog(ctx, sh) // the amendment stands, and the next one tries again
	}
	return conflicts, nil
}

func (a amendment) apply(h *history, now time.Time) (outcome, error) {
	h.useFreezes(a.at, h.has)
	o := outcome{before: h.record, after: h.record, balance: h.balance}
	idle := h.record.Freezes - h.readyFreezes()
	v, err := a.decide(h)
	if v == nil || err != nil {
		return o, err
	}
	if change := v.change; change != nil {
		change.Token, change.Date, change.At = a.token, a.day, a.at.Truncate(time.Second)
		if change.Kind == Rewarded {
			change.Date, change.For = 0, a.day // it leaves the day as it is
		}
		h.changes = append(slices.Clip(h.changes), *change)
	}
	o.verdict, o.after, o.applied = *v, h.withDeadline(h.summary(), a.at, now, idle), true
	if o.after.Revision++; v.isLive {
		o.after.At, o.after.Token, o.after.Granted, o.after.Gained = int(a.at.Unix()), a.token, v.reward.Points, v.reward.Freezes
	}
	return o, nil
}

// amendOne applies a to one user.
func (p *program) amendOne(ctx context.Context, a amendment, user string) (outcome, error) {
	sh := p.space.ShardOf(user)
	outcomes, err := p.amend(ctx, sh, a, []string{user})
	if err == nil && !outcomes[user].applied {
		err = sh.Confirm(ctx)
	}
	return outcomes[user], err
}

// rebuild works out the records and boards of users of this shard again from their bits. It pays nothing.
func (p *program) rebuild(ctx context.Context, sh *keyspace.Shard, users []string) error {
	_, err := p.amend(ctx, sh, amendment{action: keepDay, at: p.clock.Now(), decide: func(h *history) (*verdict, error) {
		for _, day := range h.bridges() {
			if h.has(day) {
				h.unbridge(day, p.MaxFreezes)
			}
		}
		if h.summary() == h.record {
			return nil, nil
		}
		return &verdict{}, nil
	}}, users)
	return err
}
