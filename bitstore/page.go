package bitstore

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// Page selects a stretch of a list.
type Page struct {
	Offset int
	Limit  int // 50 by default, 1,000 at most
}

const maxPage = 1000

func (p Page) checked() (Page, error) {
	if p.Limit == 0 {
		p.Limit = 50
	}
	if p.Offset < 0 {
		return p, invalid("offset", "the offset cannot be negative")
	}
	return p, checkRange("limit", "the limit", p.Limit, 1, maxPage)
}

// newestFirst reads a page of a log: a sorted set of JSON texts.
func newestFirst[T any](ctx context.Context, s *Store, key string, page Page) ([]T, int, error) {
	page, err := page.checked()
	if err != nil {
		return nil, 0, err
	}
	var texts *redis.StringSliceCmd
	var total *redis.IntCmd
	err = s.db.Pipe(ctx, func(p redis.Pipeliner) {
		texts = p.ZRangeArgs(ctx, redis.ZRangeArgs{Key: key, Start: page.Offset, Stop: page.Offset + page.Limit - 1, Rev: true})
		total = p.ZCard(ctx, key)
	})
	if err != nil {
		return nil, 0, err
	}
	entries := make([]T, len(texts.Val()))
	for i, text := range texts.Val() {
		if entries[i], err = decode[T](text); err != nil {
			return nil, 0, err
		}
	}
	return entries, int(total.Val()), nil
}
