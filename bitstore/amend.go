package bitstore

import (
	"context"
	"slices"
	"time"
)

var amendScript = script("amend")

// action is what an amendment does to its day's bit.
type action string

const (
	keepDay      action = "keep"
	setDay       action = "set"
	setActiveDay action = "set-active"
	clearDay     action = "clear"
)

// amendment is a write that needs history. Go reads and decides, and a script commits for each user
// whose record is still as it was read; the others are read again.
type amendment struct {
	day    Day
	action action
	at     time.Time
	note   string
	// announce queues what it pays for the webhook.
	announce bool
	// decide edits a user's history and says what it did, or returns nil to leave them alone.
	decide func(*history) (*verdict, error)
}

// verdict is what an amendment decided for one user.
type verdict struct {
	change *storedChange // nil for a plain rebuild
	bonus  int
}

// outcome is a user's record around an amendment.
type outcome struct {
	before, after record
	applied       bool
}

// usersAnAmendment bounds the histories held in memory at once.
const usersAnAmendment = 2000

// amend applies a to those of users, all distinct and of this shard, who have an offset.
func (sh *shard) amend(ctx context.Context, a amendment, users []string) (map[string]outcome, error) {
	outcomes := make(map[string]outcome, len(users))
	token := newToken()
	for pending := range slices.Chunk(users, usersAnAmendment) {
		for len(pending) > 0 {
			members, err := sh.lookup(ctx, pending)
			if err != nil {
				return nil, err
			}
			// A resent script finds the record changed, by itself. Its token tells it from a real conflict.
			members = slices.DeleteFunc(members, func(m member) bool {
				return m.offset == noOffset || slices.ContainsFunc(m.changes, func(c storedChange) bool { return c.Token == token })
			})
			histories, err := sh.histories(ctx, members)
			if err != nil {
				return nil, err
			}
			if pending, err = sh.tryAmend(ctx, a, token, histories, outcomes); err != nil {
				return nil, err
			}
		}
	}
	return outcomes, nil
}

// tryAmend makes one attempt, and returns the users whose records had changed.
func (sh *shard) tryAmend(ctx context.Context, a amendment, token string, histories []*history, outcomes map[string]outcome) ([]string, error) {
	keys := slices.Concat([]string{sh.keys.names(), sh.keys.records(), sh.keys.changes()}, sh.checkinKeys(a.day))
	var conflicts []string
	for chunk := range slices.Chunk(histories, usersAScript/2) {
		args := []any{int(a.day), string(a.action), newToken(), a.at.Unix(), a.note}
		var sent []string
		for _, h := range chunk {
			result := outcome{before: h.record, after: h.record}
			v, err := a.decide(h)
			if err != nil {
				return nil, err
			}
			if v != nil {
				if c := v.change; c != nil {
					c.Token, c.Date, c.At = token, a.day, a.at.Truncate(time.Second)
					h.changes = append(h.changes, *c)
				}
				result.after, result.applied = h.summary(), true
				result.after.revision++
				args = append(args, a.arguments(h, *v, result, sh.s.Today())...)
				sent = append(sent, h.id)
			}
			outcomes[h.id] = result
		}
		if len(sent) == 0 {
			continue
		}
		written, err := sh.s.db.Run(ctx, amendScript, keys, args...).BoolSlice()
		if err != nil {
			return nil, err
		}
		for i, user := range sent {
			if !written[i] {
				conflicts = append(conflicts, user)
			}
		}
	}
	return conflicts, nil
}

// arguments returns one user's part of the script's ARGV.
func (a amendment) arguments(h *history, v verdict, o outcome, today Day) []any {
	changes, announced, first := "", 0, 0
	if v.change != nil {
		changes = encode(h.changes)
		if a.announce {
			announced = v.change.Points
		}
	}
	if len(h.days) > 0 {
		first = int(h.days[0])
	}
	scores := o.after.scores(today)
	return []any{
		h.id, h.offset, o.before.bytes(), o.after.bytes(), changes, first, scores[0], scores[1], scores[2],
		announced, v.bonus, o.after.streak(today),
	}
}

// amendOne applies a to one user.
func (s *Store) amendOne(ctx context.Context, a amendment, user string) (outcome, error) {
	outcomes, err := s.shardOf(user).amend(ctx, a, []string{user})
	return outcomes[user], err
}

// rebuild works out the records and boards of users of this shard again from their bits. It pays nothing.
func (sh *shard) rebuild(ctx context.Context, users []string) error {
	_, err := sh.amend(ctx, amendment{action: keepDay, decide: func(h *history) (*verdict, error) {
		if h.summary() == h.record {
			return nil, nil
		}
		return &verdict{}, nil
	}}, users)
	return err
}
