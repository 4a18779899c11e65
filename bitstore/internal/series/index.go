package series

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// index says, as of one moment, what a series has in a shard.
type index struct {
	name Name
	sh   *keyspace.Shard
	// open has each open part: a list, or the token of a bitmap. The token changes when a user is removed.
	open map[civil.Day]string
	// packs has each pack's version, by its first day. Packing any of its days changes that.
	packs  map[civil.Day]string
	firsts string // the version of the first days

	bitmaps map[civil.Day][]byte // of open days that were read along with it
	heads   heads                // of packs that were
}

const (
	firstsField     = "firsts"
	packFieldPrefix = "p"
)

func openField(day civil.Day) string   { return strconv.Itoa(int(day)) }
func packField(start civil.Day) string { return packFieldPrefix + openField(start) }

func (ix *index) parse(fields map[string]string) {
	ix.open = map[civil.Day]string{}
	ix.packs = map[civil.Day]string{}
	ix.firsts = fields[firstsField]
	for field, value := range fields {
		number, isPack := strings.CutPrefix(field, packFieldPrefix)
		day, err := strconv.Atoi(number)
		if err != nil {
			continue
		}
		if isPack {
			ix.packs[civil.Day(day)] = value
		} else {
			ix.open[civil.Day(day)] = value
		}
	}
}

const indexesPerRoundTrip = 64

// load reads indexes, or reads them again.
func load(ctx context.Context, indexes ...*index) error {
	for chunk := range slices.Chunk(indexes, indexesPerRoundTrip) {
		replies := make([]*redis.MapStringStringCmd, len(chunk))
		err := chunk[0].sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
			for i, ix := range chunk {
				replies[i] = p.HGetAll(ctx, ix.name.index(ix.sh))
			}
		})
		if err != nil {
			return err
		}
		for i, ix := range chunk {
			ix.parse(replies[i].Val())
		}
	}
	return nil
}

// eachOwnedIndex visits the index of every series that the config names.
func eachOwnedIndex(ctx context.Context, v keyspace.View, visit func(*index) error) error {
	return eachIndex(ctx, v.Shard, v.Config.Series(), visit)
}

func eachIndex(ctx context.Context, sh *keyspace.Shard, all []string, visit func(*index) error) error {
	for names := range slices.Chunk(all, indexesPerRoundTrip) {
		indexes := make([]*index, len(names))
		for i, name := range names {
			indexes[i] = &index{name: Name(name), sh: sh}
		}
		if err := load(ctx, indexes...); err != nil {
			return err
		}
		for _, ix := range indexes {
			if err := visit(ix); err != nil {
				return err
			}
		}
	}
	return nil
}

// openDays returns, in order, the days within span that have an open part.
func (ix *index) openDays(span civil.Run) (days []civil.Day) {
	for day := range ix.open {
		if span.Holds(day) {
			days = append(days, day)
		}
	}
	slices.Sort(days)
	return days
}

// packsIn returns, in order, the first days of the packs that reach into span.
func (ix *index) packsIn(span civil.Run) (starts []civil.Day) {
	for start := range ix.packs {
		if start <= span.End && packSpan(start).End >= span.Start {
			starts = append(starts, start)
		}
	}
	slices.Sort(starts)
	return starts
}

// errStale says that something was packed or rewritten after the index was read.
var errStale = errors.New("the index has changed")

// withIndex runs use with the series' index, and again with a newer one for as long as it fails as stale.
func (n Name) withIndex(ctx context.Context, sh *keyspace.Shard, use func(*index) error) error {
	ix, err := n.firstIndex(ctx, sh)
	if err != nil {
		return err
	}
	for {
		if err := use(ix); !errors.Is(err, errStale) {
			return err
		}
		ix, err = n.loadIndex(ctx, sh)
		if err != nil {
			return err
		}
	}
}

func (n Name) loadIndex(ctx context.Context, sh *keyspace.Shard) (*index, error) {
	ix := &index{name: n, sh: sh}
	return ix, load(ctx, ix)
}

// queueConfirmation goes after reads of some days, and returns what tells whether they were as the index says.
func (ix *index) queueConfirmation(ctx context.Context, p redis.Pipeliner, days []civil.Day) func() error {
	fields, versions := []string{firstsField}, []string{ix.firsts}
	for i, day := range days {
		if start := packStart(day); i == 0 || start != packStart(days[i-1]) {
			fields = append(fields, packField(start))
			versions = append(versions, ix.packs[start])
		}
	}
	reply := p.HMGet(ctx, ix.name.index(ix.sh), fields...)
	return func() error {
		for i, value := range reply.Val() {
			if version, _ := value.(string); version != versions[i] {
				return errStale
			}
		}
		return nil
	}
}

// read sends reads of some days, or of the first days, and fails as stale unless they were as the index says.
func (ix *index) read(ctx context.Context, days []civil.Day, fill func(redis.Pipeliner)) error {
	confirm := func() error { return nil }
	err := ix.sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
		fill(p)
		if p.Len() > 0 {
			confirm = ix.queueConfirmation(ctx, p, days)
		}
	})
	if err != nil {
		return err
	}
	return confirm()
}

// queueOpen returns what gives the users of a day's open part.
func (ix *index) queueOpen(ctx context.Context, p redis.Pipeliner, day civil.Day) func() bitset.Set {
	part, isOpen := ix.open[day]
	if !isOpen || directory.IsList(part) {
		return func() bitset.Set { return directory.ParseList(part) }
	}
	if bitmap, isRead := ix.bitmaps[day]; isRead {
		return func() bitset.Set { return bitset.FromBytes(bitmap).Trimmed() }
	}
	bitmap := p.Get(ctx, ix.name.bits(ix.sh, day))
	return func() bitset.Set { return bitset.FromBytes(conn.Bytes(bitmap)).Trimmed() }
}

func queueRange(ctx context.Context, p redis.Pipeliner, key string, at, size int) *redis.StringCmd {
	return p.GetRange(ctx, key, int64(at), int64(at+size-1))
}

// heads is the heads of some packs, by their first days.
type heads map[civil.Day]*pack

func (h heads) day(day civil.Day) packedDay {
	if p := h[packStart(day)]; p != nil {
		return p[day-packStart(day)]
	}
	return packedDay{}
}

// queueHeads returns what adds the heads of some packs to h.
func (ix *index) queueHeads(ctx context.Context, p redis.Pipeliner, starts []civil.Day, h heads) func() error {
	replies := make([]*redis.StringCmd, len(starts))
	for i, start := range starts {
		replies[i] = queueRange(ctx, p, ix.name.pack(ix.sh, start), 0, maxHeadBytes)
	}
	return func() (err error) {
		for i, start := range starts {
			h[start], err = parsePack(conn.Bytes(replies[i]))
			if err != nil {
				return damaged(ix.name.pack(ix.sh, start), err)
			}
		}
		return nil
	}
}

// readHeads adds the heads of some packs to h.
func (ix *index) readHeads(ctx context.Context, starts []civil.Day, h heads) error {
	starts = slices.DeleteFunc(slices.Clone(starts), func(start civil.Day) bool {
		if ix.heads[start] != nil {
			h[start] = ix.heads[start]
		}
		return ix.heads[start] != nil
	})
	var parse func() error
	if err := ix.read(ctx, starts, func(p redis.Pipeliner) { parse = ix.queueHeads(ctx, p, starts, h) }); err != nil {
		return err
	}
	return parse()
}

// days returns, in order, the days within span that are open, or have users in one of h.
func (ix *index) days(span civil.Run, h heads) []civil.Day {
	days := ix.openDays(span)
	for start, p := range h {
		for i := range p {
			if day := start + civil.Day(i); p[i].users > 0 && span.Holds(day) {
				days = append(days, day)
			}
		}
	}
	slices.Sort(days)
	return slices.Compact(days)
}

// Days returns, in order, the days within span that have users in a shard.
func (n Name) Days(ctx context.Context, sh *keyspace.Shard, span civil.Run) (days []civil.Day, err error) {
	err = n.withIndex(ctx, sh, func(ix *index) error {
		h := heads{}
		if err := ix.readHeads(ctx, ix.packsIn(span), h); err != nil {
			return err
		}
		days = ix.days(span, h)
		return nil
	})
	return days, err
}
