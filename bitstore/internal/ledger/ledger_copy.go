package ledger

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

var changedPagesScript = Lua.Script("changed_pages")

const (
	membersPerPage = 500
	pagesPerRead   = 10
)

// Copy gets a shard's ledger as of a transaction. A ledger can be too long to read in one, so it is read ahead,
// and the transaction reads only the pages that have changed.
type Copy struct {
	shard      *keyspace.Shard
	writtenOff string
	pages      []page
	changed    *redis.Cmd
}

// page has the members between two bounds, which are written as ZRANGEBYLEX takes them.
type page struct {
	from, to string
	members  []string
}

// StartCopy reads a ledger ahead.
func StartCopy(ctx context.Context, sh *keyspace.Shard) (*Copy, error) {
	writeOffs, err := sh.DB.Fields(ctx, writeOffsKey.In(sh))
	if err != nil {
		return nil, err
	}
	c := &Copy{shard: sh, writtenOff: writeOffs["users"]}
	for from := "-"; ; {
		var read *redis.StringSliceCmd
		err := sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
			read = p.ZRangeByLex(ctx, EntriesKey.In(sh), &redis.ZRangeBy{Min: from, Max: "+", Count: membersPerPage * pagesPerRead})
		})
		if err != nil {
			return nil, err
		}
		for members := range slices.Chunk(read.Val(), membersPerPage) {
			last := members[len(members)-1]
			c.pages = append(c.pages, page{from, "[" + last, members})
			from = "(" + last
		}
		if len(read.Val()) < membersPerPage*pagesPerRead {
			c.pages = append(c.pages, page{from: from, to: "+"})
			return c, nil
		}
	}
}

// CatchUp adds the read of what has changed to a transaction.
func (c *Copy) CatchUp(ctx context.Context, p redis.Pipeliner) {
	args := []any{c.writtenOff}
	for _, page := range c.pages {
		args = append(args, page.from, page.to, len(page.members))
	}
	c.changed = changedPagesScript.QueueSource(ctx, p, []string{EntriesKey.In(c.shard), writeOffsKey.In(c.shard)}, args...)
}

// HasCaughtUp is false if an erasure came after the copy began. A new copy is then needed.
func (c *Copy) HasCaughtUp() bool { return len(c.changed.Val().([]any)) > 0 }

// Members returns the ledger as of the last transaction that has caught up.
func (c *Copy) Members() (members []string) {
	for i, reply := range c.changed.Val().([]any) {
		newer, hasChanged := reply.([]any)
		if !hasChanged {
			members = append(members, c.pages[i].members...)
		}
		for _, member := range newer {
			members = append(members, member.(string))
		}
	}
	return members
}
