package rollout

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/notices"
)

const (
	// A write costs about the same for one user as for many, and that for each flag and shard. So exposure waits a second
	// for every groupsPerSecond groups, within these bounds.
	leastDelay      = time.Second
	maxDelay        = 10 * time.Second
	groupsPerSecond = 100
	// maxPending users bound memory when Redis cannot keep up. What is dropped does not depend on the value served.
	maxPending = 250_000
)

// exposureGroup is what the users of one write have in common.
type exposureGroup struct {
	flag string
	arm
	assigned bool // by the hash
}

// exposures holds who was served what, until it is written. Evaluations never wait for that.
type exposures struct {
	space   *keyspace.Space
	catalog *catalog.Catalog
	dropped *notices.Drops

	writing   sync.Mutex
	hasFailed bool // an outage ended the last write
	isClosed  bool

	mu      sync.Mutex
	pending map[civil.Day]*exposedDay
	users   int
	timer   *time.Timer
}

// exposedDay is the exposure of one day that is waiting.
type exposedDay struct {
	day       civil.Day
	users     []exposedUser
	positions map[string]int
	groups    map[exposureGroup]*bitset.Set // of positions in users
	example   string                        // a flag
}

type exposedUser struct {
	id string
	at int64 // when they were first served, in Unix milliseconds. Someone erased since then is not written.
}

func (x *exposures) add(flags []*Flag, decisions []Decision, user string, now time.Time) {
	if len(flags) == 0 {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.pending == nil {
		x.schedule(map[civil.Day]*exposedDay{})
	}
	day := civil.DayOf(now)
	if x.pending[day] == nil {
		x.pending[day] = newExposedDay(day, flags[0].Key)
	}
	d := x.pending[day]
	position, seen := d.positions[user]
	if !seen && x.users >= maxPending {
		x.dropped.Note(notices.DroppedExposureBacklog, len(flags), flags[0].Key)
		return
	}
	if !seen {
		position = d.place(user, now.UnixMilli())
		x.users++
	}
	for i, flag := range flags {
		d.add(groupOf(flag, decisions[i]), position)
	}
}

// schedule begins a batch. The caller holds mu.
func (x *exposures) schedule(days map[civil.Day]*exposedDay) {
	x.pending = days
	x.timer = time.AfterFunc(leastDelay, func() { x.flushWhenDue(leastDelay) })
}

func groupOf(flag *Flag, decided Decision) exposureGroup {
	g := exposureGroup{
		flag:     flag.Key,
		arm:      arm{phase: flag.Phase, rule: decided.Rule, on: decided.On},
		assigned: decided.Reason == ReasonPercent && flag.splits(decided.Rule),
	}
	if !g.assigned {
		g.rule = 0
	} else if g.on {
		g.variant = decided.Variant
	}
	return g
}

func (x *exposures) flushWhenDue(waited time.Duration) {
	x.mu.Lock()
	groups := 0
	for _, d := range x.pending {
		groups += len(d.groups)
	}
	due := min(time.Duration(groups/groupsPerSecond)*time.Second, maxDelay)
	mayWait := waited < due && x.users < maxPending/4
	if mayWait {
		x.timer.Stop() // this may be the timer of what has been written since
		x.timer = time.AfterFunc(leastDelay, func() { x.flushWhenDue(waited + leastDelay) })
	}
	x.mu.Unlock()
	if mayWait {
		return
	}
	err := fault.Catch(func() error { return x.flush(context.Background()) })
	if err != nil && fault.CodeOf(err) != fault.Unavailable {
		slog.Warn("some flag exposure was lost", "error", err)
	}
}

// flush keeps for another try what an outage has left unwritten. After any other failure, it notes the rest as dropped.
func (x *exposures) flush(ctx context.Context) error {
	x.writing.Lock()
	defer x.writing.Unlock()
	days := x.take()
	if len(days) == 0 {
		return nil
	}
	err := x.writeDays(ctx, days)
	x.hasFailed = err != nil && (fault.CodeOf(err) == fault.Unavailable || ctx.Err() != nil)
	if x.hasFailed && !x.isClosed {
		x.putBack(days)
		return err
	}
	x.drop(days)
	return err
}

// close gives up what is still waiting.
func (x *exposures) close() error {
	x.writing.Lock()
	defer x.writing.Unlock()
	x.isClosed = true
	x.drop(x.take())
	return nil
}

func (x *exposures) take() map[civil.Day]*exposedDay {
	x.mu.Lock()
	defer x.mu.Unlock()
	days := x.pending
	x.pending = nil
	x.users = 0
	if days != nil {
		x.timer.Stop()
	}
	return days
}

func (x *exposures) drop(days map[civil.Day]*exposedDay) {
	for _, d := range days {
		for g, users := range d.groups {
			x.dropped.Note(notices.DroppedExposureBacklog, users.Count(), g.flag)
		}
	}
}

// putBack lets some days wait again, together with what has been served since they were taken.
func (x *exposures) putBack(days map[civil.Day]*exposedDay) {
	x.mu.Lock()
	defer x.mu.Unlock()
	newer := x.pending
	if newer != nil {
		x.timer.Stop()
	}
	x.schedule(days)
	x.users = 0
	for _, d := range days {
		x.users += len(d.users)
	}
	for day, d := range newer {
		if days[day] == nil {
			days[day] = newExposedDay(day, d.example)
		}
		x.join(days[day], d)
	}
}

// join adds the users of a newer batch, as far as there is room. The caller holds mu.
func (x *exposures) join(d, newer *exposedDay) {
	var refused bitset.Set
	for old, user := range newer.users {
		_, seen := d.positions[user.id]
		if !seen && x.users >= maxPending {
			refused.Add(old)
			continue
		}
		if !seen {
			x.users++
		}
		d.copyUser(newer, old, user.id)
	}
	x.dropped.Note(notices.DroppedExposureBacklog, newer.count(refused), newer.example)
}

// writeDays removes from days each one that it has written whole. Writing a day again changes nothing.
func (x *exposures) writeDays(ctx context.Context, days map[civil.Day]*exposedDay) error {
	if x.hasFailed {
		// Redis may have come back empty, or may be in a restore. Then this fails, and nothing is written.
		c, err := x.catalog.Fresh(ctx)
		if err != nil {
			return err
		}
		for _, d := range days {
			maps.DeleteFunc(d.groups, func(g exposureGroup, _ *bitset.Set) bool { return g.isGoneIn(c) })
		}
	}
	// Earlier days go first, so that a first exposure is put on its own day.
	for _, day := range slices.Sorted(maps.Keys(days)) {
		for len(days[day].users) > 0 && len(days[day].groups) > 0 {
			rest, err := x.writeDay(ctx, days[day])
			if err != nil {
				return err
			}
			days[day] = rest
		}
		delete(days, day)
	}
	return nil
}

// isGoneIn reports whether a restore has undone the group's phase, or its flag is deleted or may be in a deletion.
func (g exposureGroup) isGoneIn(c *config.Config) bool {
	flag, exists := flagSection.Get(c, g.flag)
	return !exists || flag.Archived || flag.Phase < g.phase
}

// writeDay returns the exposure of those IDs that mean other users, with those users.
func (x *exposures) writeDay(ctx context.Context, d *exposedDay) (*exposedDay, error) {
	for n, positions := range d.byShard(x.space) {
		if len(positions) == 0 {
			continue
		}
		if err := x.write(ctx, x.space.Shards[n], d, positions); err != nil {
			return nil, err
		}
	}
	again := newExposedDay(d.day, d.example)
	meant, err := directory.Resolve(ctx, x.space, directory.LinksToo, slices.Collect(maps.Keys(d.positions))...)
	for id, user := range meant {
		again.copyUser(d, d.positions[id], user)
	}
	return again, err
}

func newExposedDay(day civil.Day, example string) *exposedDay {
	return &exposedDay{day: day, positions: map[string]int{}, groups: map[exposureGroup]*bitset.Set{}, example: example}
}

// place returns a user's position, and gives them one if they are new.
func (d *exposedDay) place(user string, at int64) int {
	position, isPlaced := d.positions[user]
	if !isPlaced {
		position = len(d.users)
		user = strings.Clone(user)
		d.positions[user] = position
		d.users = append(d.users, exposedUser{id: user, at: at})
	}
	return position
}

// copyUser gives a user the exposure that is at a position in another batch.
func (d *exposedDay) copyUser(from *exposedDay, old int, user string) {
	position := d.place(user, from.users[old].at)
	for g, users := range from.groups {
		if users.Has(old) {
			d.add(g, position)
		}
	}
}

func (d *exposedDay) add(g exposureGroup, position int) {
	users := d.groups[g]
	if users == nil {
		users = new(bitset.Set)
		d.groups[g] = users
	}
	users.Add(position)
}

func (d *exposedDay) byShard(space *keyspace.Space) []bitset.Set {
	positions := make([]bitset.Set, len(space.Shards))
	for position, user := range d.users {
		positions[space.ShardOf(user.id).Number].Add(position)
	}
	return positions
}

// count counts each of some users once for each value that they were served.
func (d *exposedDay) count(positions bitset.Set) (total int) {
	for _, users := range d.groups {
		total += bitset.AndCount(*users, positions)
	}
	return total
}

// Flush writes the exposure that is waiting. That happens by itself within a second, or ten if hundreds of flags are served,
// and when the store is closed. In an outage it fails, and the exposure goes on waiting.
func (f *Flags) Flush(ctx context.Context) error { return f.exposures.flush(ctx) }
