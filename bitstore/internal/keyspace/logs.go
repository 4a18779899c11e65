package keyspace

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
	"github.com/punchcard-app/punchcard/bitstore/paging"
)

// A log is a sorted set of JSON texts. It is not a stream, so that a resent write adds nothing.

// NewestFirst returns a page of a log, and how many entries the log has.
func NewestFirst[T any](ctx context.Context, db *conn.Client, key string, page paging.Page) ([]T, int, error) {
	page, err := valid.Page(page)
	if err != nil {
		return nil, 0, err
	}
	var texts *redis.StringSliceCmd
	var total *redis.IntCmd
	err = db.Pipe(ctx, func(p redis.Pipeliner) {
		texts = p.ZRangeArgs(ctx, redis.ZRangeArgs{Key: key, Start: page.Offset, Stop: page.Offset + page.Limit - 1, Rev: true})
		total = p.ZCard(ctx, key)
	})
	if err != nil {
		return nil, 0, err
	}
	entries := make([]T, len(texts.Val()))
	for i, text := range texts.Val() {
		entries[i], err = codec.Decode[T](text)
		if err != nil {
			return nil, 0, err
		}
	}
	return entries, int(total.Val()), nil
}

// RewriteLog replaces the entries of a log that change makes different.
func RewriteLog[T any](ctx context.Context, db *conn.Client, key string, change func(T) T) error {
	return db.EachScored(ctx, key, func(entries []redis.Z) error {
		return db.Pipe(ctx, func(p redis.Pipeliner) {
			for _, z := range entries {
				entry, err := codec.Decode[T](z.Member.(string))
				if err != nil {
					continue
				}
				before := codec.Encode(entry)
				if after := codec.Encode(change(entry)); after != before {
					p.ZAdd(ctx, key, redis.Z{Score: z.Score, Member: after})
					p.ZRem(ctx, key, z.Member)
				}
			}
		})
	})
}
