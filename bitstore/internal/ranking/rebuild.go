package ranking

import (
	"context"
	"slices"
	"sort"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

const holdTime = 10 * time.Second

// rebuild works a shard's boards out from its records, and stores them if it can: a full Redis still has boards.
func (r *Ranks) rebuild(ctx context.Context, sh *keyspace.Shard, room int) (view, error) {
	stored, places, err := r.readPlaces(ctx, sh, listing{})
	if err != nil {
		return view{}, err
	}
	v := view{state: places.counted(r.now(), room), hasRecords: true}
	v.listed, err = v.cut(ctx, sh, places)
	if err != nil {
		return view{}, err
	}
	_ = r.replace(ctx, sh, refillScript, stored.state, v.state, v.listed)
	return v, nil
}

// allPlaces has the places of each offset of a shard.
type allPlaces struct {
	standings []streak.Standing
	moved     map[int][boards]place // while the standings were read
}

// each visits the offsets in order.
func (a allPlaces) each(visit func(offset int, p place)) {
	for offset := range a.standings {
		for _, p := range a.of(offset) {
			if p.value > 0 {
				visit(offset, p)
			}
		}
	}
}

func (a allPlaces) of(offset int) [boards]place {
	if places, hasMoved := a.moved[offset]; hasMoved {
		return places
	}
	if a.standings[offset].Last == 0 {
		return [boards]place{}
	}
	return placesOf(a.standings[offset])
}

// readPlaces returns a shard's stored boards and everyone's places, both as of one entry of the log.
// Records change while they are read, so those that the log has gained meanwhile are taken from the log.
func (r *Ranks) readPlaces(ctx context.Context, sh *keyspace.Shard, wanted listing) (view, allPlaces, error) {
	for {
		before, err := r.readOne(ctx, sh, unread, listing{})
		if err != nil {
			return view{}, allPlaces{}, err
		}
		standings, err := member.Standings(ctx, sh, r.program)
		if err != nil {
			return view{}, allPlaces{}, err
		}
		after, err := r.readOne(ctx, sh, before.state, wanted)
		if err != nil {
			return view{}, allPlaces{}, err
		}
		if after.continues || !after.hasRecords {
			return after, withMoves(standings, after.newEntries), nil
		}
		// In a large and busy shard every try could end so. The hold only helps, so it may fail.
		_ = sh.DB.Pipe(ctx, func(p redis.Pipeliner) { p.Set(ctx, holdKey.In(sh, r.program), 1, holdTime) })
	}
}

func withMoves(standings []streak.Standing, entries []string) allPlaces {
	all := allPlaces{standings: standings, moved: map[int][boards]place{}}
	for _, entry := range entries {
		if m, ok := parseMove(entry); ok {
			all.moved[m.offset] = m.after
			all.standings = append(all.standings, make([]streak.Standing, max(m.offset+1-len(all.standings), 0))...)
		}
	}
	return all
}

// counted returns new counts, with no cuts.
func (a allPlaces) counted(now streak.Moment, room int) *state {
	s := (&state{summary: summary{Room: room}}).renewed(now)
	a.each(func(_ int, p place) {
		if s.keeps(p) {
			s.Counts[p.group] = s.Counts[p.group].plus(p.value, 1)
		}
	})
	return s
}

// eachNamed visits the places that keep accepts, with their users. It reads only those IDs, which among ties may be many.
func (a allPlaces) eachNamed(ctx context.Context, sh *keyspace.Shard, keep func(place) bool, visit func(listed)) error {
	var offsets []int
	a.each(func(offset int, p place) {
		if keep(p) {
			offsets = append(offsets, offset)
		}
	})
	return directory.EachName(ctx, sh, slices.Compact(offsets), func(offset int, user string) {
		for _, p := range a.of(offset) {
			if keep(p) {
				visit(listed{place: p, user: user})
			}
		}
	})
}

// cut cuts each contest that has more users than room, and returns the leaders of all.
func (s *summary) cut(ctx context.Context, sh *keyspace.Shard, places allPlaces) ([]listed, error) {
	byContest := map[group]counts{}
	for g, c := range s.Counts {
		for value, n := range c {
			if !g.isLostAt(s.At) {
				byContest[g.contest()] = byContest[g.contest()].plus(value, n)
			}
		}
	}
	lowest := map[group]int{}
	for contest, c := range byContest {
		lowest[contest] = sort.Search(len(c), func(value int) bool { return c.atLeast(value+1) < s.Room })
	}
	isHighEnough := func(p place) bool { return s.mayLead(p) && p.value >= lowest[p.contest()] }
	leaders := map[group][]listed{}
	err := places.eachNamed(ctx, sh, isHighEnough, func(l listed) {
		leaders[l.contest()] = withLeader(leaders[l.contest()], l, s.Room)
	})
	var all []listed
	for contest, first := range leaders {
		if byContest[contest].atLeast(1) > s.Room {
			s.Cuts[contest] = first[len(first)-1].leader()
		}
		all = append(all, first...)
	}
	return all, err
}

func withLeader(leaders []listed, l listed, room int) []listed {
	at, _ := slices.BinarySearchFunc(leaders, l, func(a, b listed) int { return compare(a.leader(), b.leader()) })
	if at >= room {
		return leaders
	}
	return slices.Insert(leaders[:min(len(leaders), room-1)], at, l)
}
