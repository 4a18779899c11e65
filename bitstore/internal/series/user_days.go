package series

import (
	"context"
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// DaysOf returns, by offset, the sorted days within span that some users have. It reads only their parts of each day.
func (n Name) DaysOf(ctx context.Context, sh *keyspace.Shard, span civil.Run, offsets []int) (days map[int][]civil.Day, err error) {
	if len(offsets) == 0 {
		return map[int][]civil.Day{}, nil
	}
	err = n.withIndex(ctx, sh, func(ix *index) (err error) {
		days, err = ix.daysOf(ctx, span, offsets)
		return err
	})
	return days, err
}

// Prepared is a series in a shard, with what can be read of some days before the user is known.
type Prepared struct{ ix *index }

// Prepare takes one round trip. After it, reading a user's days within span takes only one more.
func (n Name) Prepare(ctx context.Context, sh *keyspace.Shard, span civil.Run) (Prepared, error) {
	ix := &index{name: n, sh: sh, heads: heads{}}
	var starts []civil.Day
	for start := packStart(span.Start); start <= span.End; start += daysPerPack {
		starts = append(starts, start)
	}
	var fields *redis.MapStringStringCmd
	var parseHeads func() error
	// If the days are packed between the two, the next round trip finds the index out of date.
	err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
		fields = p.HGetAll(ctx, n.index(sh))
		parseHeads = ix.queueHeads(ctx, p, starts, ix.heads)
	})
	if err != nil {
		return Prepared{}, err
	}
	ix.parse(fields.Val())
	return Prepared{ix: ix}, parseHeads()
}

// DaysOf is [Name.DaysOf] for one user.
func (p Prepared) DaysOf(ctx context.Context, span civil.Run, offset int) ([]civil.Day, error) {
	days, err := p.ix.daysOf(ctx, span, []int{offset})
	if errors.Is(err, errStale) {
		days, err = p.ix.name.DaysOf(ctx, p.ix.sh, span, []int{offset})
	}
	return days[offset], err
}

func (ix *index) daysOf(ctx context.Context, span civil.Run, offsets []int) (map[int][]civil.Day, error) {
	h, days := heads{}, make(map[int][]civil.Day, len(offsets))
	if err := ix.readHeads(ctx, ix.packsIn(span), h); err != nil {
		return nil, err
	}
	stored := ix.days(span, h)
	for _, group := range directory.Nearby(slices.Compact(slices.Sorted(slices.Values(offsets))), usersPerBlock, 4*usersPerBlock) {
		w := window{group[0] / usersPerBlock, group[len(group)-1]/usersPerBlock + 1}
		for chunk := range slices.Chunk(stored, readsPerRoundTrip/2/(w.to-w.from)) {
			parts, err := ix.readWindow(ctx, chunk, h, w)
			if err != nil {
				return nil, err
			}
			done := make([]civil.Day, 0, len(chunk))
			for _, offset := range group {
				done = done[:0]
				for i, part := range parts {
					if part.Has(offset - w.from*usersPerBlock) {
						done = append(done, chunk[i])
					}
				}
				days[offset] = append(days[offset], done...)
			}
		}
	}
	return days, nil
}

// window is the blocks of offsets from one up to another.
type window struct{ from, to int }

func (w window) of(users bitset.Set) bitset.Set {
	return users.Part(w.from*wordsPerBlock, w.to*wordsPerBlock)
}

var readBlocksScript = Lua.Script("read_blocks")

// readWindow returns a window of each of some days, counted from its first offset, in one round trip.
func (ix *index) readWindow(ctx context.Context, days []civil.Day, h heads, w window) ([]bitset.Set, error) {
	open, packed := make([]*redis.StringCmd, len(days)), make([]*redis.StringCmd, len(days))
	var blocks *redis.Cmd
	err := ix.read(ctx, days, func(p redis.Pipeliner) {
		var keys []string
		var tables []any
		for i, day := range days {
			if part, isOpen := ix.open[day]; isOpen && !directory.IsList(part) {
				open[i] = queueRange(ctx, p, ix.name.bits(ix.sh, day), w.from*usersPerBlock/8, (w.to-w.from)*usersPerBlock/8)
			}
			if d := h.day(day); d.blocks > w.from {
				if key := ix.name.pack(ix.sh, packStart(day)); len(keys) == 0 || keys[len(keys)-1] != key {
					keys = append(keys, key)
				}
				tables = append(tables, len(keys), d.at, d.at+w.from*tableEntrySize, d.at+(min(w.to, d.blocks)+1)*tableEntrySize-1)
			} else if d.blocks == 0 && d.users > 0 && d.bytes == nil {
				packed[i] = queueRange(ctx, p, ix.name.pack(ix.sh, packStart(day)), d.at, d.size)
			}
		}
		if keys != nil {
			blocks = readBlocksScript.Queue(ctx, p, keys, tables...)
		}
	})
	if err != nil {
		return nil, err
	}
	var texts []string
	if blocks != nil {
		texts, err = blocks.StringSlice()
		if err != nil {
			return nil, err
		}
	}
	parts := make([]bitset.Set, len(days))
	for i, day := range days {
		if d := h.day(day); d.blocks > w.from {
			parts[i], err = unpackTexts(texts[0], texts[1])
			texts = texts[2:]
		} else if d.blocks == 0 {
			parts[i], err = w.unpack(d, packed[i])
		}
		if err != nil {
			return nil, damaged(ix.name.pack(ix.sh, packStart(day)), err)
		}
		if open[i] != nil {
			parts[i].Merge(bitset.FromBytes(conn.Bytes(open[i])))
		} else if list := ix.open[day]; list != "" {
			parts[i].Merge(w.of(directory.ParseList(list)))
		}
	}
	return parts, nil
}

func unpackTexts(table, blocks string) (bitset.Set, error) {
	if len(table) < 2*tableEntrySize {
		return nil, errDamaged
	}
	return unpackBlocks([]byte(table), []byte(blocks))
}

// unpack reads the window of a day without blocks, from its bytes if they had to be fetched.
func (w window) unpack(d packedDay, bytes *redis.StringCmd) (bitset.Set, error) {
	if bytes != nil {
		d.bytes = conn.Bytes(bytes)
	}
	users, err := d.unpack()
	return w.of(users), err
}
