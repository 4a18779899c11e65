package bitstore

import (
	"cmp"
	"context"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

// selector returns the users of one shard whom a rule selects. The set may be shared: do not modify it.
type selector func(context.Context, *shard) (bitset.Set, error)

// compiler checks a rule against the config and the limits, before any bitmap is read.
type compiler struct {
	config     *config
	now        time.Time
	limits     ruleLimits
	conditions int
}

func (s *Store) compile(ctx context.Context, rule Rule) (selector, error) {
	c, err := s.freshConfig(ctx)
	if err != nil {
		return nil, err
	}
	return c.compile(rule, s.Now(), queryLimits)
}

func (c *config) compile(rule Rule, now time.Time, limits ruleLimits) (selector, error) {
	return (&compiler{config: c, now: now, limits: limits}).compile(rule, 1)
}

func (c *compiler) compile(r Rule, depth int) (selector, error) {
	if depth > c.limits.depth {
		return nil, invalid("rule", "the rule is nested more than %d deep, counting the audiences that it names", c.limits.depth)
	}
	if len(r.Of) == 0 {
		if c.conditions++; c.conditions > c.limits.conditions {
			return nil, invalid("rule", "the rule has more than %d conditions, counting the audiences that it names", c.limits.conditions)
		}
	}
	switch r.Op {
	case OpAnd:
		return c.fold(r, depth, bitset.And)
	case OpOr:
		return c.fold(r, depth, bitset.Or)
	case OpXor:
		return c.fold(r, depth, bitset.Xor)
	case OpNot:
		anyOf, err := c.fold(r, depth, bitset.Or)
		return combine(bitset.AndNot, knownUsers, anyOf), err
	case OpKnown:
		return knownUsers, nil
	case OpDid, OpFirst:
		return c.event(r)
	case OpRetained:
		return c.retained(r)
	case OpStreak:
		return withStreak(max(r.Min, 1), DayOf(c.now)), checkRange("min", "the streak", r.Min, 0, maxStreak)
	case OpMark:
		return inBitmap(func(k shardKeys) string { return k.mark(r.Name) }), c.config.checkMark("name", r.Name)
	case OpAudience:
		return c.audience(r.Name, depth)
	case OpExposed:
		return c.exposed(r)
	case OpOnline:
		return c.online(r)
	}
	return nil, invalid("op", "%.40q is not an operation of a rule", r.Op)
}

func (c *compiler) fold(r Rule, depth int, op func(a, b bitset.Set) bitset.Set) (selector, error) {
	if len(r.Of) == 0 {
		return nil, invalid("of", "%q needs at least one condition", r.Op)
	}
	var folded selector
	for _, operand := range r.Of {
		next, err := c.compile(operand, depth+1)
		if err != nil {
			return nil, err
		}
		if folded != nil {
			next = combine(op, folded, next)
		}
		folded = next
	}
	return folded, nil
}

func combine(op func(a, b bitset.Set) bitset.Set, left, right selector) selector {
	return func(ctx context.Context, sh *shard) (bitset.Set, error) {
		a, err := left(ctx, sh)
		if err != nil {
			return nil, err
		}
		b, err := right(ctx, sh)
		return op(a, b), err
	}
}

func inBitmap(key func(shardKeys) string) selector {
	return func(ctx context.Context, sh *shard) (bitset.Set, error) { return sh.set(ctx, key(sh.keys)) }
}

var knownUsers = inBitmap(shardKeys.known)

func (c *compiler) audience(id string, depth int) (selector, error) {
	saved, exists := c.config.audiences[id]
	switch {
	case !exists:
		return nil, invalid("audience", "no audience has the ID %.40q", id)
	case saved.Snapshot:
		return inBitmap(func(k shardKeys) string { return k.snapshot(id) }), nil
	}
	c.conditions-- // it counts as its own conditions
	return c.compile(*saved.Rule, depth+1)
}

func (c *compiler) event(r Rule) (selector, error) {
	span, err := r.span(DayOf(c.now))
	if err = cmp.Or(c.config.checkEvent("name", r.Name), err); err != nil {
		return nil, err
	}
	s := eventSeries(r.Name)
	if r.Op == OpFirst {
		return beganIn(s, span), nil
	}
	least, most := max(r.Min, 1), cmp.Or(r.Max, span.Days())
	if r.Every {
		least = span.Days()
	}
	if r.Min < 0 || least > min(most, span.Days()) {
		return nil, invalid("min", "%d days cannot be: the condition on %q allows at most %d", cmp.Or(r.Min, least), r.Name, min(most, span.Days()))
	}
	return didOn(s, span, least, most), c.config.checkKept("from", r.Name, span.Start, DayOf(c.now))
}

func beganIn(s series, span Run) selector {
	return func(ctx context.Context, sh *shard) (users bitset.Set, err error) {
		firsts, err := sh.firstDays(ctx, s)
		for offset := range firsts.len() {
			if day := firsts.at(offset); day != 0 && span.holds(day) {
				users.Add(offset)
			}
		}
		return users, err
	}
}

func didOn(s series, span Run, least, most int) selector {
	return func(ctx context.Context, sh *shard) (users bitset.Set, err error) {
		if least == 1 && most >= span.Days() {
			return sh.union(ctx, s, span)
		}
		var counts dayCounts
		err = sh.eachDay(ctx, s, span, func(_ Day, day bitset.Set) { counts.add(day) })
		for offset, n := range counts {
			if least <= int(n) && int(n) <= most {
				users.Add(offset)
			}
		}
		return users, err
	}
}

// dayCounts holds, by offset, on how many days each user was seen.
type dayCounts []uint16

func (c *dayCounts) add(day bitset.Set) {
	if missing := len(day)*64 - len(*c); missing > 0 {
		*c = append(*c, make(dayCounts, missing)...)
	}
	for offset := range day.All() {
		(*c)[offset]++
	}
}

func withStreak(least int, today Day) selector {
	return func(ctx context.Context, sh *shard) (users bitset.Set, err error) {
		err = sh.eachRecord(ctx, func(offset int, r record) {
			if r.streak(today) >= least {
				users.Add(offset)
			}
		})
		return users, err
	}
}

// eachRecord visits the records of the whole shard.
func (sh *shard) eachRecord(ctx context.Context, visit func(offset int, r record)) error {
	return eachPiece(ctx, sh.s.db, sh.keys.records(), func(start int, piece []byte) error {
		records := string(piece)
		for i := range len(records) / recordSize {
			visit(start/recordSize+i, parseRecord(records[i*recordSize:]))
		}
		return nil
	})
}
