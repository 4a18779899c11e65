package series

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
)

// unpacked is the packed parts of days that need not be read again.
type unpacked interface {
	get(day civil.Day) bitset.Set
	put(day civil.Day, users bitset.Set)
}

// These bound the replies that Redis has to buffer for one pipeline. An open day's size is not known before it is read.
const (
	bytesPerRoundTrip = 640 << 10
	openDayBytes      = bytesPerRoundTrip / 32
)

// eachDay visits the users of some sorted days, whose packs are in h. It fills known, which may be nil.
func (ix *index) eachDay(ctx context.Context, days []civil.Day, h heads, known unpacked, visit func(civil.Day, bitset.Set)) error {
	for len(days) > 0 {
		var packed []bitset.Set
		var missing []civil.Day
		for size := 0; len(packed) < len(days) && size < bytesPerRoundTrip; {
			day, users := days[len(packed)], bitset.Set(nil)
			if known != nil {
				users = known.get(day)
			}
			packed = append(packed, users)
			if users == nil && h.day(day).users > 0 {
				missing = append(missing, day)
				size += h.day(day).size
			}
			if _, isOpen := ix.open[day]; isOpen {
				size += openDayBytes
			}
		}
		chunk := days[:len(packed)]
		fetched, open, err := ix.fetch(ctx, chunk, missing, h)
		if err != nil {
			return err
		}
		for i, day := range chunk {
			users := packed[i]
			if part := fetched[day]; part != nil {
				users = part
				if known != nil {
					known.put(day, part)
				}
			}
			if part := open[day]; part != nil {
				part.Merge(users)
				users = part
			}
			if len(users) > 0 {
				visit(day, users)
			}
		}
		days = days[len(chunk):]
	}
	return nil
}

// fetch reads the open parts of days, and the packed parts of those of them that are missing.
func (ix *index) fetch(ctx context.Context, days, missing []civil.Day, h heads) (packed, open map[civil.Day]bitset.Set, err error) {
	if len(missing) == 0 && len(ix.open) == 0 {
		return nil, nil, nil
	}
	var packedParts []func() error
	packed = map[civil.Day]bitset.Set{}
	open = map[civil.Day]bitset.Set{}
	openParts := map[civil.Day]func() bitset.Set{}
	err = ix.read(ctx, days, func(p redis.Pipeliner) {
		for _, day := range days {
			if _, isOpen := ix.open[day]; isOpen {
				openParts[day] = ix.queueOpen(ctx, p, day)
			}
		}
		for _, together := range byPack(missing) {
			packedParts = append(packedParts, ix.queuePacked(ctx, p, together, h, packed))
		}
	})
	if err != nil {
		return nil, nil, err
	}
	for _, unpack := range packedParts {
		if err := unpack(); err != nil {
			return nil, nil, err
		}
	}
	for day, users := range openParts {
		open[day] = users()
	}
	return packed, open, nil
}

// byPack splits sorted days by their packs.
func byPack(days []civil.Day) (groups [][]civil.Day) {
	for len(days) > 0 {
		n, _ := slices.BinarySearch(days, packStart(days[0])+daysPerPack)
		groups = append(groups, days[:n])
		days = days[n:]
	}
	return groups
}

// queuePacked reads some sorted days of one pack as one range, and returns what puts their users into sets.
func (ix *index) queuePacked(
	ctx context.Context, p redis.Pipeliner, days []civil.Day, h heads, sets map[civil.Day]bitset.Set,
) func() error {
	key := ix.name.pack(ix.sh, packStart(days[0]))
	first := h.day(days[0])
	last := h.day(days[len(days)-1])
	size := last.at + last.size - first.at
	reply := queueRange(ctx, p, key, first.at, size)
	return func() error {
		bytes := conn.Bytes(reply)
		if len(bytes) != size {
			return damaged(key, errDamaged)
		}
		for _, day := range days {
			part := h.day(day)
			part.bytes = bytes[part.at-first.at:][:part.size]
			users, err := part.unpack()
			if err != nil {
				return damaged(key, err)
			}
			sets[day] = users
		}
		return nil
	}
}
