package directory

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

var (
	retireScript    = Lua.Script("retire")
	eraseScript     = Lua.Script("erase")
	clearBitsScript = Lua.Script("clear_bits")
)

// WithSteps appends keys, and the step of each, to the keys and arguments of a script.
func WithSteps(names []string, args []any, keys []keyspace.Key) ([]string, []any) {
	for _, key := range keys {
		var fill []byte
		if erase := key.Kind.Erase; erase.Fill != nil {
			fill = erase.Fill()
		}
		names = append(names, key.Name)
		args = append(args, key.Kind.Erase.Step, fill)
	}
	return names, args
}

// Retire begins an erasure. In one step it separates an ID from its offset and does the erasures of keys.
// It returns the offsets that remain to be erased, with those of earlier tries that were cut short.
func Retire(ctx context.Context, sh *keyspace.Shard, user string, now time.Time, keys []keyspace.Key) ([]int, error) {
	ownKeys := []string{IDs(sh, user), Names.In(sh), Erased.In(sh), erasingKey.In(sh), Retired.In(sh), Leases.In(sh)}
	names, args := WithSteps(ownKeys, []any{user, codec.Digest(user), now.UnixMilli()}, keys)
	pending, err := sh.DB.Run(ctx, retireScript, names, args...).Text()
	return parseOffsets(pending), err
}

func parseOffsets(text string) (offsets []int) {
	for field := range strings.FieldsSeq(text) {
		offset, _ := strconv.Atoi(field) // the script wrote it
		offsets = append(offsets, offset)
	}
	return offsets
}

const keysPerErasure = 400

// Erase does the erasures of keys for some offsets.
func Erase(ctx context.Context, sh *keyspace.Shard, keys []keyspace.Key, offsets ...int) error {
	var calls []conn.Call
	for chunk := range slices.Chunk(keys, keysPerErasure) {
		for _, offset := range offsets {
			names, args := WithSteps(nil, []any{offset}, chunk)
			calls = append(calls, conn.Call{Script: eraseScript, Keys: names, Args: args})
		}
	}
	_, err := sh.DB.RunAll(ctx, calls)
	return err
}

// FinishErasure ends what [Retire] began.
func FinishErasure(ctx context.Context, sh *keyspace.Shard, user string) error {
	return sh.DB.Pipe(ctx, func(p redis.Pipeliner) { p.HDel(ctx, erasingKey.In(sh), codec.Digest(user)) })
}

// ClearBits clears a user's bit in some bitmaps of their shard.
func ClearBits(ctx context.Context, sh *keyspace.Shard, user string, keys ...string) error {
	offset, err := Offset(ctx, sh, user)
	if offset == NoOffset {
		return err
	}
	return sh.DB.Run(ctx, clearBitsScript, keys, offset).Err()
}

// FullyErased returns the offsets whose erasure has finished. No key should hold anything for them.
func FullyErased(ctx context.Context, sh *keyspace.Shard) (offsets bitset.Set, err error) {
	err = sh.DB.EachItem(ctx, Names.In(sh), func(start int, names []string) error {
		for i, name := range names {
			if name == "" {
				offsets.Add(start + i)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	unfinished, err := UnfinishedErasures(ctx, sh)
	for _, offset := range unfinished {
		offsets.Remove(offset)
	}
	return offsets, err
}

// UnfinishedErasures returns the offsets whose erasure has begun, and may have been cut short.
func UnfinishedErasures(ctx context.Context, sh *keyspace.Shard) (offsets []int, err error) {
	err = sh.DB.EachField(ctx, erasingKey.In(sh), func(pairs []string) error {
		for pair := range slices.Chunk(pairs, 2) {
			offsets = append(offsets, parseOffsets(pair[1])...)
		}
		return nil
	})
	return offsets, err
}
