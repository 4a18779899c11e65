package checkin

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
)

// check compares records with the days, and boards with the records.
func (p *program) check(ctx context.Context, sh *keyspace.Shard, found keyspace.Checker) error {
	if note := found.Note; !p.isDefault() {
		found.Note = func(format string, args ...any) { note("program %q: %s", p.Key, fmt.Sprintf(format, args...)) }
	}
	err := p.eachParticipant(ctx, sh, func(users []string) error {
		// A check-in between two reads looks like a fault, so suspects are read once more.
		suspects, err := p.faults(ctx, sh, users)
		if err == nil && len(suspects) > 0 {
			suspects, err = p.faults(ctx, sh, slices.Collect(maps.Keys(suspects)))
		}
		for id, problem := range suspects {
			found.Note("user %q: %s", id, problem)
		}
		if err == nil && found.Repair {
			err = p.rebuild(ctx, sh, slices.Collect(maps.Keys(suspects)))
		}
		return err
	})
	if err != nil {
		return err
	}
	return p.ranks.Check(ctx, sh, p.clock.Today(), found)
}

// eachParticipant visits, some at a time, everyone who may have a day or a record.
func (p *program) eachParticipant(ctx context.Context, sh *keyspace.Shard, visit func([]string) error) error {
	users, err := p.rules.Days.Union(ctx, sh, p.series, civil.AllDays)
	if err != nil {
		return err
	}
	standings, err := member.Standings(ctx, sh, p.Key)
	if err != nil {
		return err
	}
	for offset := range standings {
		if p.isDefault() || standings[offset] != (member.Standing{}) {
			users.Add(offset)
		}
	}
	return directory.EachBatch(ctx, sh, users, visit)
}

// faults says what is wrong with each of users whose record does not follow from their bits.
func (p *program) faults(ctx context.Context, sh *keyspace.Shard, users []string) (map[string]string, error) {
	members, err := p.lookup(ctx, sh, users)
	if err != nil {
		return nil, err
	}
	histories, err := p.readHistories(ctx, sh, members)
	faults := map[string]string{}
	for _, h := range histories {
		if want := h.summary(); want != h.record {
			faults[h.id] = fmt.Sprintf("run, longest and total are %d, %d and %d, and the bits give %d, %d and %d",
				h.record.Run, h.record.Longest, h.record.Total, want.Run, want.Longest, want.Total)
		}
	}
	return faults, err
}
