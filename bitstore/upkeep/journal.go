package upkeep

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/moves"
	"github.com/punchcard-app/punchcard/bitstore/internal/stock"
)

// The lines of a journal are a stored format.
const (
	erasureLine = "erased %d of %d %s %d" // the shard, the number of shards, the ID's digest, and Unix milliseconds
	codeLine    = "code "                 // and its digest
)

// JournalReader follows a store's journal: what no restore may undo, as lines of text in any order. That is the erasures, and
// the prize codes that were won. The lines have only digests. Keep them outside Redis, and give them to [WithJournal].
type JournalReader struct {
	m       *Maintenance
	hasRead bool
	counts  journalCounts
	winners map[string]lastWin // by prize
}

// journalCounts change whenever a line is added that is not of a prize's winner.
type journalCounts struct{ erased, erasedHere, spent int64 }

// lastWin is how far a list of winners has been read.
type lastWin struct {
	position int
	id       string
}

// JournalReader returns one that has read nothing yet.
func (m *Maintenance) JournalReader() *JournalReader { return &JournalReader{m: m} }

// Next returns the lines that are new since its last call, and perhaps some others.
// With isAll it returns all lines: at first, after a failure, and when the store has lost some.
func (r *JournalReader) Next(ctx context.Context) (lines []string, isAll bool, err error) {
	if r.hasRead {
		lines, r.hasRead, err = r.read(ctx)
	}
	if r.hasRead || err != nil {
		return lines, false, err
	}
	r.counts = journalCounts{}
	r.winners = map[string]lastWin{}
	lines, r.hasRead, err = r.read(ctx)
	return lines, true, err
}

// read reports whether the store continues what was read before.
func (r *JournalReader) read(ctx context.Context) (lines []string, continues bool, err error) {
	c, err := r.m.catalog.Fresh(ctx)
	if err != nil {
		return nil, false, err
	}
	counts, err := r.m.countJournal(ctx)
	if err != nil || counts.erased < r.counts.erased || counts.spent < r.counts.spent {
		return nil, false, err
	}
	if counts != r.counts {
		lines, err = r.m.countedLines(ctx)
		if err != nil {
			return nil, false, err
		}
	}
	r.counts = counts
	for _, prize := range stock.Section.In(c) {
		if !prize.Value.HasCodes {
			continue
		}
		won, continues, err := r.newWins(ctx, prize.Name)
		if !continues {
			return nil, false, err
		}
		lines = append(lines, won...)
	}
	return lines, true, nil
}

func (m *Maintenance) countJournal(ctx context.Context) (journalCounts, error) {
	counts := journalCounts{erasedHere: m.erasures.Load()} // an ID that is erased again adds no field
	var erased []*redis.IntCmd
	var spent *redis.IntCmd
	err := m.space.DB.Pipe(ctx, func(p redis.Pipeliner) {
		erased = nil
		for _, sh := range m.space.Shards {
			erased = append(erased, p.HLen(ctx, directory.Erased.In(sh)))
		}
		spent = p.HLen(ctx, stock.Spent.In(m.space.Meta))
	})
	if err != nil {
		return counts, err
	}
	for _, n := range erased {
		counts.erased += n.Val()
	}
	counts.spent = spent.Val()
	return counts, nil
}

func (m *Maintenance) countedLines(ctx context.Context) (lines []string, err error) {
	for _, sh := range m.space.Shards {
		erasures, err := erasuresIn(ctx, sh)
		if err != nil {
			return nil, err
		}
		for digest, at := range erasures {
			lines = append(lines, fmt.Sprintf(erasureLine, sh.Number, len(m.space.Shards), digest, at))
		}
	}
	err = m.space.DB.EachField(ctx, stock.Spent.In(m.space.Meta), func(pairs []string) error {
		for pair := range slices.Chunk(pairs, 2) {
			lines = append(lines, codeLine+pair[0])
		}
		return nil
	})
	return lines, err
}

// erasureTimes are Unix milliseconds, by the digest of an ID.
type erasureTimes map[string]int64

func erasuresIn(ctx context.Context, sh *keyspace.Shard) (erasureTimes, error) {
	times := erasureTimes{}
	err := sh.DB.EachField(ctx, directory.Erased.In(sh), func(pairs []string) error {
		for pair := range slices.Chunk(pairs, 2) {
			times[pair[0]], _ = strconv.ParseInt(pair[1], 10, 64) // a script wrote it
		}
		return nil
	})
	return times, err
}

// newWins reads the last win that it knows again, to see that the list is still the same one.
func (r *JournalReader) newWins(ctx context.Context, prize string) (lines []string, continues bool, err error) {
	for {
		last := r.winners[prize]
		wins, _, err := stock.Winners(ctx, r.m.space.Meta, prize, last.position, conn.ItemsPerRead)
		if err != nil {
			return nil, false, err
		}
		if len(wins) == 0 {
			return lines, last.id == "", nil
		}
		if last.id != "" && wins[0].ID != last.id {
			return nil, false, nil
		}
		for _, win := range wins {
			if win.Code != "" {
				lines = append(lines, codeLine+stock.CodeDigest(win.Code))
			}
		}
		r.winners[prize] = lastWin{position: last.position + len(wins) - 1, id: wins[len(wins)-1].ID}
		if len(wins) < conn.ItemsPerRead {
			return lines, true, nil
		}
	}
}

type journalKey struct{}

// WithJournal makes a restore do [Maintenance.CatchUp] with some lines of a [JournalReader], before the store can be used.
func WithJournal(ctx context.Context, lines []string) context.Context {
	return context.WithValue(ctx, journalKey{}, lines)
}

// CatchUp does what some lines of a [JournalReader] say, as far as the store lacks it: it erases those users again, and no prize
// gives those codes any more. Of an erasure from before the store began, it only keeps the time.
// Lines that cannot be read are left out.
func (m *Maintenance) CatchUp(ctx context.Context, lines []string) error {
	if len(lines) == 0 {
		return nil
	}
	stored, _, err := m.JournalReader().Next(ctx)
	if err != nil {
		return err
	}
	slices.Sort(stored)
	var codes []string
	erasures := make([]erasureTimes, len(m.space.Shards))
	for n := range erasures {
		erasures[n] = erasureTimes{}
	}
	for _, line := range lines {
		if _, isStored := slices.BinarySearch(stored, line); isStored {
			continue
		}
		if digest, isCode := strings.CutPrefix(line, codeLine); isCode {
			codes = append(codes, digest)
			continue
		}
		var shard, shards int
		var digest string
		var at int64
		if _, unreadable := fmt.Sscanf(line, erasureLine, &shard, &shards, &digest, &at); unreadable != nil {
			continue
		}
		for n, times := range erasures {
			if n == shard || shards != len(erasures) { // a digest does not tell its shard among another number of them
				times[digest] = max(times[digest], at)
			}
		}
	}
	if err := stock.Spend(ctx, m.space.Meta, m.catalog.Last(), codes); err != nil {
		return err
	}
	return m.eraseAgain(ctx, erasures)
}

// eraseAgain takes erasures by shard. It finds all users first, as erasing one also marks their other IDs as erased.
func (m *Maintenance) eraseAgain(ctx context.Context, erasures []erasureTimes) error {
	id, _, err := catalog.ReadIdentity(ctx, m.space.Meta)
	if err != nil {
		return err
	}
	var users []string
	for _, sh := range m.space.Shards {
		if err := erasures[sh.Number].dropDone(ctx, sh); err != nil {
			return err
		}
		found, err := erasures[sh.Number].since(id.Began).usersIn(ctx, sh)
		if err != nil {
			return err
		}
		users = append(users, found...)
	}
	for _, user := range users {
		// With the true time, what this ID has sent since then still counts.
		at := time.UnixMilli(erasures[m.space.ShardOf(user).Number][codec.Digest(user)])
		err := m.erase(context.WithoutCancel(ctx), user, func() time.Time { return at })
		if err != nil && fault.CodeOf(err) != fault.NotFound { // another server may have been first
			return err
		}
	}
	if len(users) > 0 {
		slog.Info("erased users again whom a backup had brought back", "users", len(users))
	}
	return m.space.EachShard(ctx, func(ctx context.Context, sh *keyspace.Shard) error { return erasures[sh.Number].store(ctx, sh) })
}

// dropDone leaves those that a shard lacks. A user with the ID of any other is a new one.
func (e erasureTimes) dropDone(ctx context.Context, sh *keyspace.Shard) error {
	if len(e) == 0 {
		return nil
	}
	done, err := erasuresIn(ctx, sh)
	for digest, at := range done {
		if at >= e[digest] {
			delete(e, digest)
		}
	}
	return err
}

func (e erasureTimes) since(began int64) erasureTimes {
	later := maps.Clone(e)
	maps.DeleteFunc(later, func(_ string, at int64) bool { return at < began })
	return later
}

func (e erasureTimes) usersIn(ctx context.Context, sh *keyspace.Shard) (users []string, err error) {
	if len(e) == 0 {
		return nil, nil
	}
	look := func(id string) {
		if e[codec.Digest(id)] != 0 {
			users = append(users, id)
		}
	}
	err = sh.DB.EachItem(ctx, directory.Names.In(sh), func(_ int, ids []string) error {
		for _, id := range ids {
			look(id)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = moves.EachListed(ctx, sh, func(listed []moves.Move) error { // a user may have only other IDs
		for _, move := range listed {
			look(move.To)
		}
		return nil
	})
	return slices.Compact(slices.Sorted(slices.Values(users))), err
}

// store makes no time earlier. Another server may have put the later one into its journal, and would erase a new user for it.
func (e erasureTimes) store(ctx context.Context, sh *keyspace.Shard) error {
	if err := e.dropDone(ctx, sh); err != nil {
		return err
	}
	var pairs []any
	for digest, at := range e {
		pairs = append(pairs, digest, at)
	}
	for chunk := range slices.Chunk(pairs, 2*conn.ItemsPerRead) {
		if err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) { p.HSet(ctx, directory.Erased.In(sh), chunk...) }); err != nil {
			return err
		}
	}
	return nil
}
