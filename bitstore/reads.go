package bitstore

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
)

// The each functions read a key of any size in pieces, none of which holds Redis up.

const (
	pieceBytes = 8192 * recordSize // whole records, and whole entries of every other packed string
	pieceItems = 1000
)

func eachPiece(ctx context.Context, db *conn.Client, key string, visit func(start int, piece []byte) error) error {
	for start := 0; ; start += pieceBytes {
		var piece *redis.StringCmd
		if err := db.Pipe(ctx, func(p redis.Pipeliner) { piece = p.GetRange(ctx, key, int64(start), int64(start+pieceBytes-1)) }); err != nil {
			return err
		}
		if err := visit(start, bytesOf(piece)); err != nil || len(piece.Val()) < pieceBytes {
			return err
		}
	}
}

func eachItem(ctx context.Context, db *conn.Client, key string, visit func(start int, items []string) error) error {
	for start := 0; ; start += pieceItems {
		var items *redis.StringSliceCmd
		if err := db.Pipe(ctx, func(p redis.Pipeliner) { items = p.LRange(ctx, key, int64(start), int64(start+pieceItems-1)) }); err != nil {
			return err
		}
		if err := visit(start, items.Val()); err != nil || len(items.Val()) < pieceItems {
			return err
		}
	}
}

// eachField visits a hash's fields and values, in turn.
func eachField(ctx context.Context, db *conn.Client, key string, visit func(pairs []string) error) error {
	for cursor := uint64(0); ; {
		var page *redis.ScanCmd
		if err := db.Pipe(ctx, func(p redis.Pipeliner) { page = p.HScan(ctx, key, cursor, "", pieceItems) }); err != nil {
			return err
		}
		pairs, next := page.Val()
		if err := visit(pairs); err != nil || next == 0 {
			return err
		}
		cursor = next
	}
}

func eachScored(ctx context.Context, db *conn.Client, key string, visit func([]redis.Z) error) error {
	for start := int64(0); ; start += pieceItems {
		var page *redis.ZSliceCmd
		if err := db.Pipe(ctx, func(p redis.Pipeliner) { page = p.ZRangeWithScores(ctx, key, start, start+pieceItems-1) }); err != nil {
			return err
		}
		if err := visit(page.Val()); err != nil || len(page.Val()) < pieceItems {
			return err
		}
	}
}

func eachEntry(ctx context.Context, db *conn.Client, key string, visit func([]redis.XMessage) error) error {
	for from := "-"; ; {
		var page *redis.XMessageSliceCmd
		if err := db.Pipe(ctx, func(p redis.Pipeliner) { page = p.XRangeN(ctx, key, from, "+", pieceItems) }); err != nil {
			return err
		}
		if err := visit(page.Val()); err != nil || len(page.Val()) < pieceItems {
			return err
		}
		from = "(" + page.Val()[pieceItems-1].ID
	}
}

// get reads one string, which is empty if the key is missing.
func (s *Store) get(ctx context.Context, key string) ([]byte, error) {
	var value *redis.StringCmd
	if err := s.db.Pipe(ctx, func(p redis.Pipeliner) { value = p.Get(ctx, key) }); err != nil {
		return nil, err
	}
	return bytesOf(value), nil
}

// bytesOf returns the reply to a command that succeeded or found no key, without copying it.
func bytesOf(cmd *redis.StringCmd) []byte {
	b, _ := cmd.Bytes()
	return b
}
