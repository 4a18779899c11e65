package conn

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// The Each methods read a key of any size in pieces, so that no read blocks Redis for long.

// The sizes of a piece.
const (
	BytesPerRead = 320 << 10
	ItemsPerRead = 1000
)

// EachPiece visits a string's bytes, size at a time.
func (c *Client) EachPiece(ctx context.Context, key string, size int, visit func(start int, piece []byte) error) error {
	for start := 0; ; start += size {
		var piece *redis.StringCmd
		if err := c.Pipe(ctx, func(p redis.Pipeliner) { piece = p.GetRange(ctx, key, int64(start), int64(start+size-1)) }); err != nil {
			return err
		}
		if err := visit(start, Bytes(piece)); err != nil || len(piece.Val()) < size {
			return err
		}
	}
}

// EachItem visits a list's items.
func (c *Client) EachItem(ctx context.Context, key string, visit func(start int, items []string) error) error {
	for start := 0; ; start += ItemsPerRead {
		var items *redis.StringSliceCmd
		err := c.Pipe(ctx, func(p redis.Pipeliner) { items = p.LRange(ctx, key, int64(start), int64(start+ItemsPerRead-1)) })
		if err != nil {
			return err
		}
		if err := visit(start, items.Val()); err != nil || len(items.Val()) < ItemsPerRead {
			return err
		}
	}
}

// EachField visits a hash's fields and values, in turn.
func (c *Client) EachField(ctx context.Context, key string, visit func(pairs []string) error) error {
	for cursor := uint64(0); ; {
		var page *redis.ScanCmd
		if err := c.Pipe(ctx, func(p redis.Pipeliner) { page = p.HScan(ctx, key, cursor, "", ItemsPerRead) }); err != nil {
			return err
		}
		pairs, next := page.Val()
		if err := visit(pairs); err != nil || next == 0 {
			return err
		}
		cursor = next
	}
}

// EachScored visits a log's members from the newest, some perhaps twice. So it misses none when the oldest are removed meanwhile.
func (c *Client) EachScored(ctx context.Context, key string, visit func([]redis.Z) error) error {
	for start := int64(0); ; start += ItemsPerRead {
		var page *redis.ZSliceCmd
		if err := c.Pipe(ctx, func(p redis.Pipeliner) { page = p.ZRevRangeWithScores(ctx, key, start, start+ItemsPerRead-1) }); err != nil {
			return err
		}
		if err := visit(page.Val()); err != nil || len(page.Val()) < ItemsPerRead {
			return err
		}
	}
}

// EachEntry visits a stream's entries.
func (c *Client) EachEntry(ctx context.Context, key string, visit func([]redis.XMessage) error) error {
	for from := "-"; ; {
		var page *redis.XMessageSliceCmd
		if err := c.Pipe(ctx, func(p redis.Pipeliner) { page = p.XRangeN(ctx, key, from, "+", ItemsPerRead) }); err != nil {
			return err
		}
		if err := visit(page.Val()); err != nil || len(page.Val()) < ItemsPerRead {
			return err
		}
		from = "(" + page.Val()[ItemsPerRead-1].ID
	}
}

// Get reads one string, which is empty if the key is missing.
func (c *Client) Get(ctx context.Context, key string) ([]byte, error) {
	var value *redis.StringCmd
	if err := c.Pipe(ctx, func(p redis.Pipeliner) { value = p.Get(ctx, key) }); err != nil {
		return nil, err
	}
	return Bytes(value), nil
}

// Fields reads a small hash in one command, so that it is of one moment.
func (c *Client) Fields(ctx context.Context, key string) (map[string]string, error) {
	var fields *redis.MapStringStringCmd
	if err := c.Pipe(ctx, func(p redis.Pipeliner) { fields = p.HGetAll(ctx, key) }); err != nil {
		return nil, err
	}
	return fields.Val(), nil
}

// Bytes returns the reply to a command that succeeded or found no key, without copying it.
func Bytes(cmd *redis.StringCmd) []byte {
	b, _ := cmd.Bytes()
	return b
}
