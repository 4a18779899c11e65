package checkin

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

// Users' make-ups and corrections, by offset.
var changesKey = member.AddKind(&kinds, keyspace.Kind{
	Name: "changes", Type: keyspace.Hash, Backup: keyspace.Copied, Erase: keyspace.DeleteField.AtOnce(), Usage: notesUsage,
}, nil)

// ChangeKind says how a user's history was changed other than by checking in on the day.
type ChangeKind string

// The kinds of change.
const (
	MadeUp   ChangeKind = "makeup" // the user made the day up
	Late     ChangeKind = "late"   // a real check-in that was stored after a later one
	Granted  ChangeKind = "grant"  // staff granted the day
	Revoked  ChangeKind = "revoke" // staff revoked the day
	Adjusted ChangeKind = "points" // staff adjusted the points

	Gifted   ChangeKind = "freezes"  // staff gave freezes
	Bought   ChangeKind = "purchase" // the user bought a freeze
	Frozen   ChangeKind = "frozen"   // the day was missed, and used a freeze
	Skipped  ChangeKind = "skipped"  // the user never had the day, because their zone or the start of a day changed
	Rewarded ChangeKind = "reward"   // a check-in won a prize, or reached a total
	Moved    ChangeKind = "zone"     // the user's zone changed
)

func (k ChangeKind) isBridge() bool { return k == Frozen || k == Skipped }

// Change is something in a user's history other than a plain check-in.
type Change struct {
	Kind   ChangeKind `json:"kind"`
	Date   civil.Day  `json:"date,omitempty"`
	At     time.Time  `json:"at"`
	Points int        `json:"points,omitempty"`
	Actor  string     `json:"actor,omitempty"`
	Reason string     `json:"reason,omitempty"`
	Locked bool       `json:"locked,omitempty" doc:"With revoke: the user cannot check in on the day again, or make it up."`

	For      civil.Day `json:"for,omitempty" doc:"With reward: the day that earned it."`
	Prize    string    `json:"prize,omitempty" doc:"Several are separated by commas."`
	Freezes  int       `json:"freezes,omitempty"`
	Cost     int       `json:"cost,omitempty" doc:"The points that the user paid."`
	FromZone string    `json:"from_zone,omitempty" doc:"With zone; empty for the store's."`
	ToZone   string    `json:"to_zone,omitempty"`
}

// storedChange is a Change as the shard keeps it.
type storedChange struct {
	Change
	Token string `json:"token,omitempty"`
	// Paid is, for a revocation, the length up to which the run had had its milestones.
	Paid int `json:"paid,omitempty"`
	// Forgone is, for a grant, what a check-in would have earned. One that arrives late still does.
	Forgone        int    `json:"forgone,omitempty"`
	ForgoneFreezes int    `json:"forgone_freezes,omitempty"`
	ForgonePrize   string `json:"forgone_prize,omitempty"`
	// Total is the total of days that a milestone paid for, or that a grant passed.
	Total int `json:"total,omitempty"`
	// Order is the caller's ID of a purchase.
	Order string `json:"order,omitempty"`
	// InBalance says that an adjustment is not part of the record's points, as it was in format 1.
	InBalance bool `json:"in_balance,omitempty"`
}

func changeFor(kind ChangeKind, r reward) *storedChange {
	return &storedChange{Change: Change{Kind: kind, Points: r.Points, Prize: r.prize(), Freezes: r.Freezes}, Total: r.Total}
}

func (c *storedChange) forgo(r reward) {
	c.Forgone, c.ForgoneFreezes, c.ForgonePrize, c.Total = r.Points, r.Freezes, r.prize(), r.Total
}

func (c storedChange) forgone() reward {
	return reward{Points: c.Forgone, Freezes: c.ForgoneFreezes, Prizes: strings.FieldsFunc(c.ForgonePrize, func(r rune) bool { return string(r) == prizeSeparator })}
}

// changeOf returns what was last done to a day other than checking in on it or bridging it, if anything.
func (m mbr) changeOf(day civil.Day) storedChange {
	for _, c := range slices.Backward(m.changes) {
		if c.Date == day && !c.Kind.isBridge() {
			return c
		}
	}
	return storedChange{}
}

func (m mbr) lastChange(day civil.Day) ChangeKind { return m.changeOf(day).Kind }

// changesWith returns, by offset, the changes of those users of a shard whose stored text has one of some words.
// Most have only make-ups, and then need no decoding.
func (s *setup) changesWith(ctx context.Context, sh *keyspace.Shard, words ...ChangeKind) (map[int][]storedChange, error) {
	found := map[int][]storedChange{}
	return found, sh.DB.EachField(ctx, changesKey.In(sh, s.Key), func(pairs []string) error {
		for pair := range slices.Chunk(pairs, 2) {
			if !slices.ContainsFunc(words, func(word ChangeKind) bool { return strings.Contains(pair[1], string(word)) }) {
				continue
			}
			offset, err := strconv.Atoi(pair[0])
			if err == nil {
				found[offset], err = codec.Decode[[]storedChange](pair[1])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
