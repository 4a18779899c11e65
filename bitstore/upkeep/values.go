package upkeep

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// value is the whole of one key, as Redis has sent it.
type value struct {
	key   keyspace.Key
	reply redis.Cmder
}

func queueRead(ctx context.Context, p redis.Pipeliner, key keyspace.Key) value {
	switch key.Kind.Type {
	case keyspace.Hash:
		return value{key, p.HGetAll(ctx, key.Name)}
	case keyspace.List:
		return value{key, p.LRange(ctx, key.Name, 0, -1)}
	case keyspace.SortedSet:
		return value{key, p.ZRangeWithScores(ctx, key.Name, 0, -1)}
	case keyspace.Stream:
		return value{key, p.XRange(ctx, key.Name, "-", "+")}
	default:
		return value{key, p.Get(ctx, key.Name)}
	}
}

func queueReads(ctx context.Context, p redis.Pipeliner, keys []keyspace.Key) []value {
	values := make([]value, len(keys))
	for i, key := range keys {
		values[i] = queueRead(ctx, p, key)
	}
	return values
}

// unscored is the value of a sorted set whose scores are all 0.
func unscored(ctx context.Context, key keyspace.Key, members []string) value {
	scored := make([]redis.Z, len(members))
	for i, member := range members {
		scored[i].Member = member
	}
	reply := redis.NewZSliceCmd(ctx)
	reply.SetVal(scored)
	return value{key, reply}
}

func (v value) fields() map[string]string { return v.reply.(*redis.MapStringStringCmd).Val() }

// pieces cuts the value, so that a restore sends no long command.
func (v value) pieces() (pieces []keyspace.Piece) {
	switch reply := v.reply.(type) {
	case *redis.MapStringStringCmd:
		for pairs := range slices.Chunk(v.copiedPairs(), 2*conn.ItemsPerRead) {
			pieces = append(pieces, hashPiece(pairs, v.key.Kind.Binary))
		}
	case *redis.StringSliceCmd:
		for items := range slices.Chunk(reply.Val(), conn.ItemsPerRead) {
			pieces = append(pieces, keyspace.Piece{At: len(pieces) * conn.ItemsPerRead, Items: items})
		}
	case *redis.ZSliceCmd:
		for members := range slices.Chunk(reply.Val(), conn.ItemsPerRead) {
			pieces = append(pieces, scoredPiece(members))
		}
	case *redis.XMessageSliceCmd:
		for messages := range slices.Chunk(reply.Val(), conn.ItemsPerRead) {
			pieces = append(pieces, streamPiece(messages))
		}
	case *redis.StringCmd: // it stays whole, as Redis would double a string that grows
		pieces = append(pieces, keyspace.Piece{Bytes: conn.Bytes(reply)})
	}
	return pieces
}

func (v value) copiedPairs() (pairs []string) {
	isCopied := v.key.Kind.CopiesField
	for field, text := range v.fields() {
		if isCopied == nil || isCopied(field, text) {
			pairs = append(pairs, field, text)
		}
	}
	return pairs
}

func hashPiece(pairs []string, isBinary bool) (piece keyspace.Piece) {
	if !isBinary {
		return keyspace.Piece{Fields: pairs}
	}
	for _, text := range pairs {
		piece.Binary = append(piece.Binary, []byte(text))
	}
	return piece
}

func scoredPiece(members []redis.Z) (piece keyspace.Piece) {
	for _, z := range members {
		piece.Scored = append(piece.Scored, keyspace.Scored{Score: z.Score, Member: z.Member.(string)})
	}
	return piece
}

func streamPiece(messages []redis.XMessage) (piece keyspace.Piece) {
	for _, message := range messages {
		entry := keyspace.StreamEntry{ID: message.ID}
		for field, value := range message.Values {
			entry.Fields = append(entry.Fields, field, value.(string))
		}
		piece.Entries = append(piece.Entries, entry)
	}
	return piece
}
