package bitstore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

var (
	mergeDaysScript   = script("merge_days")
	mergeFirstsScript = script("merge_firsts")
)

// Import gathers history as bitmaps in memory, and writes them in bulk. It is not safe for concurrent use.
type Import struct {
	s      *Store
	today  Day
	users  map[string]importedUser
	events map[string]int // each name's position in a shard's days
	shards []importedShard

	last   importedUser
	lastID string
}

// importedUser is a user's place in the import, which is translated to their offset on commit.
type importedUser struct{ shard, position int32 }

type importedShard struct {
	users []string
	days  []map[Day]*bitset.Set // by event, of positions in users
}

// ImportSummary describes what an import holds.
type ImportSummary struct {
	Users    int
	Events   []string
	From, To Day
	UserDays int // distinct rows of user, event and day
	New      int // those that the store did not have; known only after a commit
}

// NewImport starts an import. Nothing is written before [Import.Commit].
func (s *Store) NewImport() *Import {
	return &Import{
		s: s, today: s.Today(), users: map[string]importedUser{}, events: map[string]int{},
		shards: make([]importedShard, len(s.shards)),
	}
}

// Add notes that a user did an event on a day. If it fails, the import is as it was.
func (im *Import) Add(user, event string, day Day) error {
	if err := checkHappened("date", day, im.today); err != nil {
		return err
	}
	u, seenUser := im.last, im.lastID == user && user != "" // files are often sorted by user
	if !seenUser {
		u, seenUser = im.users[user]
	}
	e, seenEvent := im.events[event]
	if !seenUser || !seenEvent {
		if err := cmp.Or(checkUser(user), checkEventName(event)); err != nil {
			return err
		}
	}
	if !seenEvent {
		if e = len(im.events); e == MaxEventNames {
			return invalid("event", "event %q would pass the limit of %d event names", event, MaxEventNames)
		}
		im.events[strings.Clone(event)] = e // a clone does not keep the caller's whole line alive
	}
	if !seenUser {
		user, u.shard = strings.Clone(user), int32(shardNumber(user, len(im.shards)))
		u.position = int32(len(im.shards[u.shard].users))
		im.users[user], im.shards[u.shard].users = u, append(im.shards[u.shard].users, user)
	}
	im.last, im.lastID = u, user
	part := &im.shards[u.shard]
	for len(part.days) <= e {
		part.days = append(part.days, map[Day]*bitset.Set{})
	}
	users := part.days[e][day]
	if users == nil {
		users = new(bitset.Set)
		part.days[e][day] = users
	}
	users.Add(int(u.position))
	return nil
}

// Summary describes what has been added.
func (im *Import) Summary() ImportSummary {
	summary := ImportSummary{Users: len(im.users), Events: slices.Sorted(maps.Keys(im.events))}
	for _, part := range im.shards {
		for _, days := range part.days {
			for day, users := range days {
				summary.From, summary.To = min(cmp.Or(summary.From, day), day), max(summary.To, day)
				summary.UserDays += users.Count()
			}
		}
	}
	return summary
}

// Commit adds the import to the store, and rebuilds the streaks and boards of its users. It grants no points.
// It is safe beside live writes, and committing the same rows again completes a commit that was cut short.
// If progress is not nil, it is called, one call at a time, as each shard is done.
func (im *Import) Commit(ctx context.Context, progress func(done, total int)) (ImportSummary, error) {
	summary, names := im.Summary(), map[string]bool{}
	for name := range im.events {
		names[name] = true
	}
	if err := im.s.ensureCreated(ctx); err != nil {
		return summary, err
	}
	if err := im.s.Activity.register(ctx, names); err != nil {
		return summary, err
	}
	var mu sync.Mutex
	done := 0
	err := im.s.eachShard(ctx, func(ctx context.Context, sh *shard) error {
		added, err := im.commitShard(ctx, sh)
		mu.Lock()
		defer mu.Unlock()
		summary.New += added
		if done++; err == nil && progress != nil {
			progress(done, len(im.shards))
		}
		return err
	})
	if err == nil && actorOf(ctx) != "" {
		im.s.Audit.record(ctx, changed("import", strings.Join(summary.Events, ", "), nil, &summary))
	}
	return summary, err
}

func (im *Import) commitShard(ctx context.Context, sh *shard) (added int, err error) {
	part := im.shards[sh.number]
	offsets, err := sh.allocate(ctx, part.users)
	if err != nil {
		return 0, err
	}
	active := map[Day]bitset.Set{}
	var checkedIn []string
	for name, e := range im.events {
		if e >= len(part.days) {
			continue
		}
		days := map[Day]bitset.Set{}
		for day, positions := range part.days[e] {
			var users bitset.Set
			for position := range positions.All() {
				users.Add(offsets[position])
			}
			days[day], active[day] = users, bitset.Or(active[day], users)
		}
		if name == CheckinEvent {
			checkedIn = part.usersOf(e)
			if err := sh.leaveOutRevoked(ctx, checkedIn, days); err != nil {
				return added, err
			}
		}
		n, err := sh.merge(ctx, eventSeries(name), days)
		if added += n; err != nil {
			return added, err
		}
	}
	if _, err := sh.merge(ctx, activeSeries, active); err != nil {
		return added, err
	}
	return added, sh.rebuild(ctx, checkedIn)
}

func (part importedShard) usersOf(event int) (users []string) {
	var positions bitset.Set
	for _, day := range part.days[event] {
		positions.Merge(*day)
	}
	for position := range positions.All() {
		users = append(users, part.users[position])
	}
	return users
}

// leaveOutRevoked keeps an import from undoing what staff decided, as importing a file twice otherwise would.
func (sh *shard) leaveOutRevoked(ctx context.Context, users []string, days map[Day]bitset.Set) error {
	var changed *redis.IntCmd
	if err := sh.s.db.Pipe(ctx, func(p redis.Pipeliner) { changed = p.HLen(ctx, sh.keys.changes()) }); err != nil || changed.Val() == 0 {
		return err
	}
	members, err := sh.lookup(ctx, users)
	for _, m := range members {
		for _, c := range m.changes {
			if m.lastChange(c.Date) == Revoked {
				days[c.Date].Remove(m.offset)
			}
		}
	}
	return err
}
