package ranking

import (
	"context"
	"maps"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Check compares a shard's boards with its records. Boards that have not been built are no fault.
func (r *Ranks) Check(ctx context.Context, sh *keyspace.Shard, c keyspace.Checker) error {
	for range 2 { // an erasure just before the IDs were read looks like a fault
		agrees, err := r.agreesWithRecords(ctx, sh)
		if err != nil || agrees {
			return err
		}
	}
	c.Note("the leaderboards do not follow from the records")
	if !c.Repair {
		return nil
	}
	return sh.DB.Pipe(ctx, func(p redis.Pipeliner) { p.Set(ctx, countsKey.In(sh, r.program), newVersion(), 0) })
}

func (r *Ranks) agreesWithRecords(ctx context.Context, sh *keyspace.Shard) (bool, error) {
	summary, err := sh.DB.Get(ctx, countsKey.In(sh, r.program))
	if err != nil || len(summary) <= codec.TokenLength {
		return true, err
	}
	stored, places, err := r.readPlaces(ctx, sh, everyLeader)
	if err != nil || !stored.hasRecords {
		return true, err
	}
	if !stored.isBuilt() {
		return false, nil
	}
	if !sameCounts(stored.Counts, places.counted(stored.At, stored.Room).Counts) {
		return false, nil
	}
	got, want := map[listed]bool{}, map[listed]bool{}
	add := func(set map[listed]bool, l listed) {
		if stored.leads(l.place, l.user) {
			set[l] = true
		}
	}
	for _, l := range stored.listed {
		add(got, l)
	}
	isHighEnough := func(p place) bool { return stored.mayLead(p) && p.value >= stored.Cuts[p.contest()].Value }
	err = places.eachNamed(ctx, sh, isHighEnough, func(l listed) { add(want, l) })
	return maps.Equal(got, want), err
}

func sameCounts(a, b map[group]counts) bool {
	differences := map[place]int32{}
	for sign, all := range map[int32]map[group]counts{1: a, -1: b} {
		for g, c := range all {
			for value, n := range c {
				differences[place{group: g, value: value}] += sign * n
			}
		}
	}
	maps.DeleteFunc(differences, func(_ place, n int32) bool { return n == 0 })
	return len(differences) == 0
}
