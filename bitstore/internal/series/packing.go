package series

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// openDays is how many days stay open, today included: yesterday is not over everywhere.
const openDays = 2

// Pack moves the open parts of days that are over into packs, in every series of a shard.
// A day that is being written to may stay open until the next time.
//
// A flag has many series, and each write to one is also a write to those of its phase 0.
// So the others are read only when these have days to pack.
func Pack(ctx context.Context, v keyspace.View) error {
	var leading []string
	following := map[string][]string{} // by flag
	for _, name := range v.Config.Series() {
		if flag, isPhase := Name(name).flag(); isPhase {
			following[flag] = append(following[flag], name)
		} else {
			leading = append(leading, name)
		}
	}
	p := &packer{pastDays: civil.Span(1, civil.DayOf(v.Now)-openDays)}
	err := eachIndex(ctx, v.Shard, leading, func(ix *index) error {
		if len(ix.openDays(p.pastDays)) == 0 {
			return nil
		}
		// The others go first, so that a crash cannot leave them unnoticed.
		flag, _ := ix.name.flag()
		if err := eachIndex(ctx, v.Shard, following[flag], func(other *index) error { return p.pack(ctx, other) }); err != nil {
			return err
		}
		delete(following, flag)
		return p.pack(ctx, ix)
	})
	if err != nil {
		return err
	}
	return p.failure
}

type packer struct {
	pastDays civil.Run
	failure  error // one damaged key must not keep the others' memory
}

// pack fails only for an outage.
func (p *packer) pack(ctx context.Context, ix *index) error {
	err := rewrite{days: ix.openDays(p.pastDays), takeOpen: true}.run(ctx, ix.sh, ix.name, nil)
	if fault.CodeOf(err) == fault.Unavailable || ctx.Err() != nil {
		return err
	}
	p.failure = cmp.Or(p.failure, err)
	return nil
}

// Merge adds whole days to a series, and returns how many bits were new. It leaves out erased users.
// A day before floor has expired: it moves first days, and is not stored.
func (n Name) Merge(ctx context.Context, sh *keyspace.Shard, users map[civil.Day]bitset.Set, floor civil.Day) (added int, err error) {
	days, gained := slices.Sorted(maps.Keys(users)), map[civil.Day]int{}
	expired, _ := slices.BinarySearch(days, floor)
	if expired > 0 {
		err := rewrite{editFirsts: func(f *firstDays) {
			for _, day := range days[:expired] {
				f.lower(day, users[day])
			}
		}}.run(ctx, sh, n, nil)
		if err != nil {
			return 0, err
		}
	}
	r := rewrite{days: days[expired:], takeOpen: true, edit: func(day civil.Day, stored *bitset.Set) {
		gained[day] = users[day].Count() - bitset.AndCount(users[day], *stored)
		stored.Merge(users[day])
	}}
	err = r.run(ctx, sh, n, func(days []civil.Day) {
		for _, day := range days {
			added += gained[day]
		}
	})
	return added, err
}
