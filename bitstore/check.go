package bitstore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

var recountScript = script("recount")

// Findings is what a check found to differ from the bits.
type Findings struct {
	Count int
	First []string // up to 50 of them
}

// Check works out counters, first days, streaks and boards again from the bits, and reports what differs.
// It is safe beside live writes, though an import that is under way shows up in it. It reads Redis's whole key space.
func (m *Maintenance) Check(ctx context.Context) (Findings, error) { return m.check(ctx, false) }

// Repair is [Maintenance.Check] that also puts right what it finds. Points stay as they are.
func (m *Maintenance) Repair(ctx context.Context) (Findings, error) {
	found, err := m.check(ctx, true)
	if found.Count > 0 {
		m.s.Audit.record(ctx, AuditEntry{Action: "store.repair", Before: fmt.Sprint("differences: ", found.Count), After: "repaired"})
	}
	return found, err
}

type checker struct {
	repair bool
	mu     sync.Mutex
	found  Findings
}

func (c *checker) note(sh *shard, format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.found.Count++; len(c.found.First) < 50 {
		c.found.First = append(c.found.First, fmt.Sprintf("shard %d: ", sh.number)+fmt.Sprintf(format, args...))
	}
}

func (m *Maintenance) check(ctx context.Context, repair bool) (Findings, error) {
	if err := m.s.checkExists(ctx); err != nil {
		return Findings{}, err
	}
	// The tallies are under suspicion, so the bitmaps are found by their keys.
	keys, err := m.s.keysOfKinds(ctx, "bits", "tallies")
	if err != nil {
		return Findings{}, err
	}
	days := map[int]map[series][]Day{}
	for _, key := range keys {
		k := parseKey(key)
		if days[k.shard] == nil {
			days[k.shard] = map[series][]Day{}
		}
		s, day := k.seriesAndDay()
		days[k.shard][s] = append(days[k.shard][s], day)
	}
	c := &checker{repair: repair}
	err = m.s.eachShard(ctx, func(ctx context.Context, sh *shard) error {
		for s, stored := range days[sh.number] {
			if err := c.tallies(ctx, sh, s, stored); err != nil {
				return err
			}
			if err := c.firstDays(ctx, sh, s); err != nil {
				return err
			}
		}
		return c.users(ctx, sh)
	})
	return c.found, err
}

func (c *checker) tallies(ctx context.Context, sh *shard, s series, days []Day) error {
	ix, err := sh.index(ctx, s, allDays)
	if err != nil {
		return err
	}
	for _, t := range ix.tallies {
		days = append(days, t.day)
	}
	slices.Sort(days)
	for chunk := range slices.Chunk(slices.Compact(days), daysAMerge) {
		keys, args := []string{sh.keys.tallies(s)}, []any{""}
		if c.repair {
			args[0] = newToken()
		}
		for _, day := range chunk {
			keys, args = append(keys, sh.keys.bits(s, day)), append(args, int(day))
		}
		differing, err := sh.s.db.Run(ctx, recountScript, keys, args...).Int64Slice()
		if err != nil {
			return err
		}
		for d := range slices.Chunk(differing, 3) {
			c.note(sh, "%q on %s is counted as %d, and has %d bits", s, Day(d[0]), d[1], d[2])
		}
	}
	return nil
}

// firstDays finds users with a bit before their first day. An earlier first day may be one that has expired.
func (c *checker) firstDays(ctx context.Context, sh *shard, s series) error {
	if !s.isEvent() {
		return nil
	}
	var seen bitset.Set
	began := map[Day]bitset.Set{}
	err := sh.eachDay(ctx, s, allDays, func(day Day, users bitset.Set) {
		began[day] = bitset.AndNot(users, seen)
		seen.Merge(users)
	})
	if err != nil {
		return err
	}
	days := slices.Sorted(maps.Keys(began))
	late, err := sh.lateFirsts(ctx, s, days, began)
	if err != nil || len(late) == 0 {
		return err
	}
	c.note(sh, "%d users did %q before their first day", len(late)/2, s)
	if !c.repair {
		return nil
	}
	return sh.mergeFirsts(ctx, s, days, began)
}

func (c *checker) users(ctx context.Context, sh *shard) error {
	named := map[string]bool{}
	err := eachItem(ctx, sh.s.db, sh.keys.names(), func(_ int, users []string) error {
		users = slices.DeleteFunc(users, func(id string) bool { return id == "" })
		for _, id := range users {
			named[id] = true
		}
		// A check-in between two reads looks like a fault, so suspects are read once more.
		suspects, err := sh.faults(ctx, users)
		if err == nil {
			suspects, err = sh.faults(ctx, slices.Collect(maps.Keys(suspects)))
		}
		for id, fault := range suspects {
			c.note(sh, "user %q: %s", id, fault)
		}
		if err == nil && c.repair {
			rewrite := amendment{action: keepDay, decide: func(*history) (*verdict, error) { return &verdict{}, nil }}
			_, err = sh.amend(ctx, rewrite, slices.Collect(maps.Keys(suspects)))
		}
		return err
	})
	for i := 0; i < len(allBoards) && err == nil; i++ {
		err = c.strays(ctx, sh, allBoards[i], named)
	}
	return err
}

// faults says what is wrong with each of users whose record or scores do not follow from their bits.
func (sh *shard) faults(ctx context.Context, users []string) (map[string]string, error) {
	members, err := sh.lookup(ctx, users)
	if err != nil {
		return nil, err
	}
	histories, err := sh.histories(ctx, members)
	if err != nil {
		return nil, err
	}
	var scores []*redis.FloatCmd
	err = sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		for _, id := range users {
			for _, b := range allBoards {
				scores = append(scores, p.ZScore(ctx, sh.keys.board(b), id))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	faults, today := map[string]string{}, sh.s.Today()
	for i, h := range histories {
		want := h.summary()
		for n, score := range want.scores(today) {
			stored, live := scores[i*len(allBoards)+n], ""
			if groups, _ := allBoards[n].liveGroups(today); stored.Err() == nil && slices.Contains(groups, int(stored.Val())>>16) {
				live = strconv.Itoa(int(stored.Val()))
			}
			if live != score {
				faults[h.id] = fmt.Sprintf("their place on the %s board is wrong", allBoards[n])
			}
		}
		if want != h.record {
			faults[h.id] = fmt.Sprintf("run, longest and total are %d, %d and %d, and the bits give %d, %d and %d",
				h.record.run, h.record.longest, h.record.total, want.run, want.longest, want.total)
		}
	}
	return faults, nil
}

// strays finds members of a board who are no users.
func (c *checker) strays(ctx context.Context, sh *shard, b Board, named map[string]bool) error {
	var unnamed []string
	err := eachScored(ctx, sh.s.db, sh.keys.board(b), func(entries []redis.Z) error {
		for _, z := range entries {
			if id := z.Member.(string); !named[id] {
				unnamed = append(unnamed, id)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	members, err := sh.lookup(ctx, unnamed) // they may have just arrived
	if err != nil {
		return err
	}
	return sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		for _, m := range members {
			if m.offset != noOffset {
				continue
			}
			if c.note(sh, "%q is on the %s board, and is no user", m.id, b); c.repair {
				p.ZRem(ctx, sh.keys.board(b), m.id)
			}
		}
	})
}
