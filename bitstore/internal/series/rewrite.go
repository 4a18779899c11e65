package series

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

var rewriteScript = Lua.Script("rewrite")

// rewrite is a change to packs and first days. Go reads and decides, and a script commits if nothing that was read has changed.
// It leaves erased users out of what it writes.
type rewrite struct {
	days []civil.Day // sorted
	// takeOpen moves the days' open parts in too.
	takeOpen bool
	// drop deletes the days, once they have counted for first days.
	drop bool
	edit func(day civil.Day, users *bitset.Set)
	// editFirsts runs after the days have counted.
	editFirsts func(*firstDays)
}

// A commit takes about a millisecond at either bound.
const (
	bytesPerCommit    = 256 << 10
	maxPacksPerCommit = 8
)

// run commits the rewrite some packs at a time, and calls committed after each, unless that is nil.
func (r rewrite) run(ctx context.Context, sh *keyspace.Shard, n Name, committed func(days []civil.Day)) error {
	packs, perCommit := byPack(r.days), 1
	if len(packs) > 1 {
		var users *redis.IntCmd
		if err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) { users = p.LLen(ctx, directory.Names.In(sh)) }); err != nil {
			return err
		}
		perCommit = min(1+bytesPerCommit/(1+int(users.Val())*daysPerPack/8), maxPacksPerCommit)
	} else if len(packs) == 0 && r.editFirsts != nil {
		packs = append(packs, nil)
	}
	for chunk := range slices.Chunk(packs, perCommit) {
		r.days = slices.Concat(chunk...)
		if err := n.withIndex(ctx, sh, func(ix *index) error { return r.commit(ctx, ix) }); err != nil {
			return err
		}
		if committed != nil {
			committed(r.days)
		}
	}
	return nil
}

func (r rewrite) commit(ctx context.Context, ix *index) error {
	call, err := r.prepare(ctx, ix)
	if err != nil {
		return err
	}
	written, err := ix.sh.DB.Run(ctx, rewriteScript, call.Keys, call.Args...).Bool()
	if err != nil {
		return err
	}
	if !written {
		return errStale
	}
	return nil
}

// Change is what a script has to pass to commit_rewrite, of the library "rewrite_days".
type Change struct {
	Keys []string
	Args []any
}

// rewriteInput is what a rewrite starts from.
type rewriteInput struct {
	packs   heads
	open    map[civil.Day]bitset.Set
	firsts  *firstDays
	retired bitset.Set
}

func (r rewrite) read(ctx context.Context, ix *index) (s rewriteInput, err error) {
	var firsts, retired *redis.StringCmd
	packs, open := map[civil.Day]*redis.StringCmd{}, map[civil.Day]func() bitset.Set{}
	err = ix.read(ctx, r.days, func(p redis.Pipeliner) {
		firsts = p.Get(ctx, ix.name.firsts(ix.sh))
		retired = p.Get(ctx, directory.Retired.In(ix.sh))
		for _, day := range r.days {
			if start := packStart(day); packs[start] == nil {
				packs[start] = p.Get(ctx, ix.name.pack(ix.sh, start))
			}
			if _, isOpen := ix.open[day]; isOpen && r.takeOpen {
				open[day] = ix.queueOpen(ctx, p, day)
			}
		}
	})
	if err != nil {
		return s, err
	}
	s = rewriteInput{packs: heads{}, open: map[civil.Day]bitset.Set{}, retired: bitset.FromBytes(conn.Bytes(retired))}
	for day, users := range open {
		s.open[day] = users()
	}
	for start, reply := range packs {
		p, err := parsePack(conn.Bytes(reply))
		if err != nil {
			return s, damaged(ix.name.pack(ix.sh, start), err)
		}
		if slices.ContainsFunc(p[:], func(d packedDay) bool { return len(d.bytes) != d.size }) {
			return s, damaged(ix.name.pack(ix.sh, start), errDamaged)
		}
		s.packs[start] = p
	}
	s.firsts, err = parseFirstDays(conn.Bytes(firsts))
	return s, damaged(ix.name.firsts(ix.sh), err)
}

func (r rewrite) prepare(ctx context.Context, ix *index) (Change, error) {
	s, err := r.read(ctx, ix)
	if err != nil {
		return Change{}, err
	}
	_, isEvent := ix.name.Event()
	var counted bitset.Set
	for _, day := range r.days {
		users, err := s.packs.day(day).unpack()
		if err != nil {
			return Change{}, damaged(ix.name.pack(ix.sh, packStart(day)), err)
		}
		users.Merge(s.open[day])
		if r.edit != nil {
			r.edit(day, &users)
		}
		users = bitset.AndNot(users, s.retired)
		if isEvent {
			s.firsts.lower(day, bitset.AndNot(users, counted))
			counted.Merge(users)
		}
		if r.drop {
			users = nil
		}
		s.packs[packStart(day)][day-packStart(day)] = packDay(users)
	}
	if r.editFirsts != nil {
		r.editFirsts(s.firsts)
	}
	for offset := range bitset.And(s.firsts.everyone, s.retired).All() {
		s.firsts.set(offset, 0)
	}
	return s.change(ix), nil
}

func (s rewriteInput) change(ix *index) Change {
	var firsts []byte
	if s.firsts.changed {
		firsts = s.firsts.encode()
	}
	c := Change{
		Keys: []string{ix.name.index(ix.sh), directory.Retired.In(ix.sh), ix.name.firsts(ix.sh)},
		Args: []any{codec.NewToken(), s.retired.Count(), ix.firsts, s.firsts.changed, firsts, len(s.packs), len(s.open)},
	}
	for start, p := range s.packs {
		c.Keys = append(c.Keys, ix.name.pack(ix.sh, start))
		c.Args = append(c.Args, packField(start), ix.packs[start], p.encode())
	}
	for day, users := range s.open {
		c.Keys = append(c.Keys, ix.name.bits(ix.sh, day))
		c.Args = append(c.Args, openField(day), ix.open[day], users.Count())
	}
	return c
}
