package series

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
)

// A pack is one string for some consecutive days of a series in a shard, as a key costs more than a rare event's day.
// It is a stored format:
//   - Four bytes, with a bit for each day that has users.
//   - For each such day three uvarints: its users, its bytes and its blocks.
//   - The days. One without blocks is a packed set. A large one has a packed set for each block of offsets, after a
//     table of where each begins and the last ends, so that one user's part can be read alone.
type pack [daysPerPack]packedDay

type packedDay struct {
	users, blocks int
	at, size      int    // of its bytes in the pack
	bytes         []byte // nil if they were not read
}

const (
	daysPerPack    = 32
	maskBytes      = daysPerPack / 8
	maxHeadBytes   = maskBytes + daysPerPack*3*binary.MaxVarintLen32
	wordsPerBlock  = 64
	usersPerBlock  = wordsPerBlock * 64
	tableEntrySize = 4
	// maxPlainBytes is what a block takes at most, so a day without blocks is no more to read than one of them.
	maxPlainBytes = 1 + wordsPerBlock*8
)

// packStart returns the first day of the pack that holds day.
func packStart(day civil.Day) civil.Day { return day - (day-1)%daysPerPack }

func packSpan(start civil.Day) civil.Run { return civil.Span(start, start+daysPerPack-1) }

var errDamaged = errors.New("its days do not match its head")

func damaged(key string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("the key %q is damaged: %w", key, cause)
}

func packDay(users bitset.Set) packedDay {
	users = users.Trimmed()
	day := packedDay{users: users.Count()}
	if day.users <= maxPlainBytes || len(users) <= wordsPerBlock {
		day.bytes = users.AppendPacked(nil)
	}
	if len(users) > 0 && (day.bytes == nil || len(day.bytes) > maxPlainBytes) {
		day.blocks = (len(users) + wordsPerBlock - 1) / wordsPerBlock
		day.bytes = make([]byte, (day.blocks+1)*tableEntrySize)
		for block := range day.blocks + 1 {
			binary.BigEndian.PutUint32(day.bytes[block*tableEntrySize:], uint32(len(day.bytes)))
			day.bytes = users.Part(block*wordsPerBlock, (block+1)*wordsPerBlock).AppendPacked(day.bytes)
		}
	}
	day.size = len(day.bytes)
	return day
}

// unpack returns the users of a day whose bytes were read.
func (d packedDay) unpack() (bitset.Set, error) {
	tableSize := (d.blocks + 1) * tableEntrySize
	switch {
	case len(d.bytes) != d.size || d.blocks > 0 && d.size < tableSize:
		return nil, errDamaged
	case d.blocks == 0:
		return bitset.Set(nil).AppendUnpacked(d.bytes)
	}
	return unpackBlocks(d.bytes[:tableSize], d.bytes[tableSize:])
}

func tableEntry(table []byte, n int) int {
	return int(binary.BigEndian.Uint32(table[n*tableEntrySize:]))
}

// unpackBlocks reads some consecutive blocks, from their part of the table and their bytes.
func unpackBlocks(table, bytes []byte) (users bitset.Set, err error) {
	blocks, base := len(table)/tableEntrySize-1, tableEntry(table, 0)
	users = make(bitset.Set, 0, blocks*wordsPerBlock)
	for block := range blocks {
		from, to := tableEntry(table, block)-base, tableEntry(table, block+1)-base
		if from > to || to > len(bytes) || len(users) > block*wordsPerBlock {
			return nil, errDamaged
		}
		users, err = users[:block*wordsPerBlock].AppendUnpacked(bytes[from:to])
		if err != nil {
			return nil, err
		}
	}
	return users, nil
}

// parsePack reads a pack's head, and takes the bytes of those days that are in b too. An empty b is an empty pack.
func parsePack(b []byte) (*pack, error) {
	p := new(pack)
	if len(b) == 0 {
		return p, nil
	}
	if len(b) < maskBytes {
		return nil, errDamaged
	}
	mask, at := binary.BigEndian.Uint32(b), maskBytes
	for i := range p {
		if mask&(1<<i) == 0 {
			continue
		}
		for _, field := range []*int{&p[i].users, &p[i].size, &p[i].blocks} {
			n, width := binary.Uvarint(b[at:])
			if width <= 0 || n > math.MaxInt32 {
				return nil, errDamaged
			}
			*field = int(n)
			at += width
		}
	}
	for i := range p {
		day := &p[i]
		day.at = at
		at += day.size
		if at <= len(b) {
			day.bytes = b[day.at:at]
		}
	}
	return p, nil
}

// encode returns a pack whose days were all read, or nothing if it has no users.
func (p *pack) encode() []byte {
	b, mask := make([]byte, maskBytes), uint32(0)
	for i, day := range p {
		if day.users > 0 {
			mask |= 1 << i
			for _, n := range []int{day.users, day.size, day.blocks} {
				b = binary.AppendUvarint(b, uint64(n))
			}
		}
	}
	if mask == 0 {
		return nil
	}
	binary.BigEndian.PutUint32(b, mask)
	for _, day := range p {
		b = append(b, day.bytes...)
	}
	return b
}

// PlannedBytes calculates the memory of one series in a shard, if a share of its users do it each day.
// A key costs keyBytes apart from its value.
func PlannedBytes(users, share, days, keyBytes float64) float64 {
	const dayHeadBytes, indexEntryBytes = 4, 20
	gapBytes := 1 + math.Pow(1-share, 128) // a second one for a gap of 128 or more
	day := dayHeadBytes + min(users/8, users*share*gapBytes)*(1+float64(tableEntrySize+1)/maxPlainBytes)
	packs := days / daysPerPack
	everyone := users * (1 - math.Pow(1-share, days))
	return packs*(directory.Allocation(day*daysPerPack)+keyBytes+indexEntryBytes) + 3*keyBytes +
		directory.Allocation(min(users*2, everyone*3)) + openDays*(keyBytes+min(users/8*1.5, users*share*7))
}
