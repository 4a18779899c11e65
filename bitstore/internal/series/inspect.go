package series

import (
	"bytes"
	"context"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Excerpt is the part of a day around one user.
type Excerpt struct {
	Key   string
	Start int    // the offset of the first bit
	Bits  string // as 0s and 1s
}

// Inspect shows where an offset is stored on a day.
func (n Name) Inspect(ctx context.Context, sh *keyspace.Shard, day civil.Day, offset int) (excerpt Excerpt, err error) {
	const shownBits = 256
	err = n.withIndex(ctx, sh, func(ix *index) error {
		h, w := heads{}, window{offset / usersPerBlock, offset/usersPerBlock + 1}
		if err := ix.readHeads(ctx, []civil.Day{packStart(day)}, h); err != nil {
			return err
		}
		parts, err := ix.readWindow(ctx, []civil.Day{day}, h, w)
		if err != nil {
			return err
		}
		excerpt = Excerpt{Key: n.bits(sh, day), Start: offset / shownBits * shownBits}
		if h.day(day).users > 0 {
			excerpt.Key = n.pack(sh, packStart(day))
		} else if directory.IsList(ix.open[day]) {
			excerpt.Key = n.index(sh)
		}
		bits := bytes.Repeat([]byte{'0'}, shownBits)
		for i := range bits {
			if parts[0].Has(excerpt.Start%usersPerBlock + i) {
				bits[i] = '1'
			}
		}
		excerpt.Bits = string(bits)
		return nil
	})
	return excerpt, err
}
