package ranking

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

const holdTime = 10 * time.Second

// rebuild works a shard's state out from its records, and stores it if it can: a full Redis still has boards.
func (r *Ranks) rebuild(ctx context.Context, sh *keyspace.Shard, today civil.Day, leaders int) (*state, error) {
	s, _, err := r.fromRecords(ctx, sh, today-1, leaders)
	if err == nil {
		_ = r.store(ctx, sh, s, today)
	}
	return s, err
}

// fromRecords returns the state at one entry of the log, and the summary and all entries up to there.
// Records change while they are read, so those that the log has gained meanwhile are taken from the log.
func (r *Ranks) fromRecords(ctx context.Context, sh *keyspace.Shard, from civil.Day, leaders int) (*state, update, error) {
	for {
		var standings []member.Standing
		var later update
		u, err := r.readUpdate(ctx, sh, unread)
		if err == nil {
			standings, err = member.Standings(ctx, sh, r.program)
		}
		if known := (&state{version: u.version, entries: len(u.entries)}); err == nil {
			if known.entries > 0 {
				known.last = u.entries[known.entries-1]
			}
			later, err = r.readUpdate(ctx, sh, known)
		}
		if err != nil {
			return nil, u, err
		}
		if later.hasRecords && !later.continues {
			// In a large and busy shard every try could end so. The hold only helps, so it may fail.
			_ = sh.DB.Pipe(ctx, func(p redis.Pipeliner) { p.Set(ctx, holdKey.In(sh, r.program), 1, holdTime) })
			continue
		}
		for _, entry := range later.entries {
			if c, ok := parseChange(entry); ok {
				standings = append(standings, make([]member.Standing, max(c.offset+1-len(standings), 0))...)
				standings[c.offset] = c.after
			}
		}
		u.entries = append(u.entries, later.entries...)
		s := &state{version: u.version, entries: len(u.entries), from: from, tables: map[Group]*table{}}
		return s, u, s.fill(ctx, sh, standings, leaders)
	}
}

// fill reads the IDs of only those who can be leaders. Among ties those may be many.
func (s *state) fill(ctx context.Context, sh *keyspace.Shard, standings []member.Standing, leaders int) error {
	for _, standing := range standings {
		s.eachPlace(standing, func(p place) {
			s.tables[p.Group] = cmp.Or(s.tables[p.Group], &table{})
			s.tables[p.Group].count(p.value, 1)
		})
	}
	least := map[Group]int{}
	for g, t := range s.tables {
		least[g] = sort.Search(len(t.counts), func(value int) bool { return t.atLeast(value+1) < leaders })
	}
	var offsets []int
	for offset, standing := range standings {
		canLead := false
		if s.eachPlace(standing, func(p place) { canLead = canLead || p.value >= least[p.Group] }); canLead {
			offsets = append(offsets, offset)
		}
	}
	return directory.EachName(ctx, sh, offsets, func(offset int, user string) {
		s.eachPlace(standings[offset], func(p place) {
			t, leader := s.tables[p.Group], Leader{user, p.value}
			if at, _ := slices.BinarySearchFunc(t.leaders, leader, compare); at < leaders && p.value >= least[p.Group] {
				t.leaders = slices.Insert(t.leaders[:min(len(t.leaders), leaders-1)], at, leader)
			}
		})
	})
}

func (s *state) eachPlace(standing member.Standing, visit func(place)) {
	if standing.Last == 0 {
		return
	}
	for _, p := range placesOf(standing) {
		if s.keeps(p) {
			visit(p)
		}
	}
}

// Check compares a shard's summary and log with its records. A summary that is missing is no fault.
func (r *Ranks) Check(ctx context.Context, sh *keyspace.Shard, today civil.Day, c keyspace.Checker) error {
	for try := 1; ; try++ {
		if u, err := r.readUpdate(ctx, sh, unread); err != nil || len(u.summary) <= codec.TokenLength {
			return err
		}
		want, u, err := r.fromRecords(ctx, sh, today, Depth)
		if err != nil || len(u.summary) <= codec.TokenLength || parseState(u.summary).after(u.entries, r.leaders()).agreesWith(want) {
			return err
		}
		if try == 2 { // an erasure just before the IDs were read looks like a fault
			break
		}
	}
	if c.Note("the leaderboards do not follow from the records"); !c.Repair {
		return nil
	}
	return sh.DB.Pipe(ctx, func(p redis.Pipeliner) { p.Set(ctx, summaryKey.In(sh, r.program), codec.NewToken(), 0) })
}

func (s *state) agreesWith(want *state) bool {
	if s == nil {
		return false
	}
	for _, g := range slices.Concat(slices.Collect(maps.Keys(s.tables)), slices.Collect(maps.Keys(want.tables))) {
		if !s.keeps(place{g, 1}) || !want.keeps(place{g, 1}) {
			continue
		}
		got, right := cmp.Or(s.tables[g], &table{}).clone(), cmp.Or(want.tables[g], &table{})
		for value, n := range right.counts {
			got.count(value, -n)
		}
		if slices.ContainsFunc(got.counts, func(n int32) bool { return n != 0 }) ||
			!slices.Equal(got.leaders, right.leaders[:min(len(got.leaders), len(right.leaders))]) {
			return false
		}
	}
	return true
}
