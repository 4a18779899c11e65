package checkin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// check compares records and boards with the days.
func (c *Checkins) check(ctx context.Context, sh *keyspace.Shard, found keyspace.Checker) error {
	named := map[string]bool{}
	err := sh.DB.EachItem(ctx, directory.Names.In(sh), func(_ int, users []string) error {
		users = slices.DeleteFunc(users, func(id string) bool { return id == "" })
		for _, id := range users {
			named[id] = true
		}
		// A check-in between two reads looks like a fault, so suspects are read once more.
		suspects, err := c.faults(ctx, sh, users)
		if err == nil {
			suspects, err = c.faults(ctx, sh, slices.Collect(maps.Keys(suspects)))
		}
		for id, problem := range suspects {
			found.Note("user %q: %s", id, problem)
		}
		if err == nil && found.Repair {
			rewrite := amendment{action: keepDay, decide: func(*history) (*verdict, error) { return &verdict{}, nil }}
			_, err = c.amend(ctx, sh, rewrite, slices.Collect(maps.Keys(suspects)))
		}
		return err
	})
	for i := 0; i < len(allBoards) && err == nil; i++ {
		err = checkStrays(ctx, sh, found, allBoards[i], named)
	}
	return err
}

// faults says what is wrong with each of users whose record or scores do not follow from their bits.
func (c *Checkins) faults(ctx context.Context, sh *keyspace.Shard, users []string) (map[string]string, error) {
	members, err := lookup(ctx, sh, users)
	if err != nil {
		return nil, err
	}
	histories, err := readHistories(ctx, sh, members)
	if err != nil {
		return nil, err
	}
	var scores []*redis.FloatCmd
	err = sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for _, id := range users {
			for _, b := range allBoards {
				scores = append(scores, p.ZScore(ctx, b.key(sh), id))
			}
		}
	})
	if err != nil {
		return nil, err
	}
	faults, today := map[string]string{}, c.clock.Today()
	for i, h := range histories {
		want := h.summary()
		for n, score := range boardScores(want, today) {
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
				h.record.Run, h.record.Longest, h.record.Total, want.Run, want.Longest, want.Total)
		}
	}
	return faults, nil
}

// checkStrays finds members of a board whose IDs the shard does not have.
func checkStrays(ctx context.Context, sh *keyspace.Shard, found keyspace.Checker, b Board, named map[string]bool) error {
	var unnamed []string
	err := sh.DB.EachScored(ctx, b.key(sh), func(entries []redis.Z) error {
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
	members, err := lookup(ctx, sh, unnamed) // they may have just arrived
	if err != nil {
		return err
	}
	return sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for _, m := range members {
			if m.offset != directory.NoOffset {
				continue
			}
			if found.Note("%q is on the %s board, and is no user", m.id, b); found.Repair {
				p.ZRem(ctx, b.key(sh), m.id)
			}
		}
	})
}
