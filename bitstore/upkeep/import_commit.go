package upkeep

import (
	"context"
	"maps"
	"strings"
	"sync"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
)

// Commit adds the import to the store, and rebuilds the streaks and boards of its users. It grants no points.
// It leaves out what is from before a user was erased.
// It is safe beside live writes, and committing the same rows again completes a commit that was cut short.
// If progress is not nil, it is called, one call at a time, as each shard is done.
func (im *Import) Commit(ctx context.Context, progress func(done, total int)) (summary ImportSummary, err error) {
	m := im.m
	summary = im.Summary()
	if err := m.catalog.EnsureCreated(ctx); err != nil {
		return summary, err
	}
	_, err = events.AddSplitValues(ctx, m.catalog, events.Server, events.SplitValuesAmong(m.catalog.Last(), summary.Events))
	if err != nil {
		return summary, err
	}
	if err := events.Names.Register(ctx, m.catalog, summary.Events...); err != nil {
		return summary, err
	}
	if err := im.declareProperties(ctx); err != nil {
		return summary, err
	}
	if audit.Actor(ctx) != "" {
		subject := strings.Join(summary.Events, ", ")
		draft, failure := m.log.Begin(ctx, audit.Entry{Action: "import", Subject: subject})
		if failure != nil {
			return summary, failure
		}
		defer func() {
			if err != nil {
				return
			}
			draft.Finish(ctx, new(audit.Changed("import", subject, nil, &summary)))
		}()
	}
	if summary.To != 0 {
		if err := m.env.Selector.Recorded.NoteImport(ctx, summary.To); err != nil {
			return summary, err
		}
	}
	summary.NotLinked, err = im.writeLinks(ctx)
	if err != nil {
		return summary, err
	}
	err = events.Names.WriteWhole(ctx, m.catalog, m.space, summary.Events, func() error {
		added, err := im.writeAndFollow(ctx, progress)
		summary.New = max(summary.New, added)
		progress = nil // a second pass is not reported
		if err != nil {
			return err
		}
		return im.settleValues(ctx)
	})
	if im.hasMetErasures() {
		written := summary
		summary = im.Summary()
		summary.New = written.New
		summary.NotLinked = written.NotLinked
	}
	if err != nil || len(im.links) == 0 {
		return summary, err
	}
	return summary, m.FinishMoves(ctx)
}

// writeAndFollow is [Import.write], and then again for the users whom some IDs mean.
func (im *Import) writeAndFollow(ctx context.Context, progress func(done, total int)) (added int, err error) {
	added, err = im.write(ctx, progress)
	if err != nil {
		return added, err
	}
	next, err := im.followAliases(ctx)
	if err != nil || len(next.users) == 0 {
		return added, err
	}
	more, err := next.writeAndFollow(ctx, nil)
	return added + more, err
}

// write returns how many bits were new.
func (im *Import) write(ctx context.Context, progress func(done, total int)) (added int, err error) {
	var mu sync.Mutex
	done := 0
	err = im.m.space.EachShard(ctx, func(ctx context.Context, sh *keyspace.Shard) error {
		n, err := im.writeShard(ctx, sh)
		mu.Lock()
		defer mu.Unlock()
		added += n
		done++
		if err != nil {
			return err
		}
		if progress != nil {
			progress(done, len(im.shards))
		}
		return nil
	})
	return added, err
}

func (im *Import) writeShard(ctx context.Context, sh *keyspace.Shard) (added int, err error) {
	part := im.shards[sh.Number]
	offsets, err := im.allocate(ctx, sh)
	if err != nil {
		return 0, err
	}
	var everyone bitset.Set
	for _, offset := range offsets {
		if offset != directory.NoOffset {
			everyone.Add(offset)
		}
	}
	if err := directory.MakeKnown(ctx, sh, everyone); err != nil {
		return 0, err
	}
	maps.DeleteFunc(part.zones, func(user, _ string) bool {
		_, hasRows := im.users[user]
		return !hasRows
	})
	if err := im.m.env.Dependent.SetZones(ctx, sh, part.zones); err != nil {
		return 0, err
	}
	if err := im.writeProperties(ctx, sh, offsets); err != nil {
		return 0, err
	}
	active := map[civil.Day]bitset.Set{}
	for event, e := range im.events {
		if e >= len(part.days) {
			continue
		}
		days := map[civil.Day]bitset.Set{}
		for day, positions := range part.days[e] {
			users, all := make(bitset.Set, len(everyone)), active[day]
			for position := range positions.All() {
				if offsets[position] != directory.NoOffset {
					users.Add(offsets[position])
				}
			}
			days[day] = users
			// A user's own date may be ahead of the store's.
			if day <= im.today && !events.IsPassive(im.m.catalog.Last(), event) {
				all.Merge(users)
				active[day] = all
			}
		}
		n, err := im.writeEvent(ctx, sh, event, days)
		added += n
		if err != nil {
			return added, err
		}
	}
	if _, hasOwnRows := im.events[events.Active]; !hasOwnRows || len(im.events) > 1 {
		_, err = im.merge(ctx, sh, events.Active, active)
	}
	return added, err
}

func (im *Import) writeEvent(ctx context.Context, sh *keyspace.Shard, event string, days map[civil.Day]bitset.Set) (added int, err error) {
	if err := im.m.env.Dependent.BeforeImport(ctx, sh, event, days); err != nil {
		return 0, err
	}
	added, err = im.merge(ctx, sh, event, days)
	if err != nil {
		return added, err
	}
	users := func() []string { return im.shards[sh.Number].usersOf(im.events[event]) }
	return added, im.m.env.Dependent.AfterImport(ctx, sh, event, days, users)
}

func (im *Import) merge(ctx context.Context, sh *keyspace.Shard, event string, days map[civil.Day]bitset.Set) (added int, err error) {
	return series.Event(event).Merge(ctx, sh, days, events.Floor(im.m.catalog.Last(), event, im.m.catalog.Clock.Today()))
}
