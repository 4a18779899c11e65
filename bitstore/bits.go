package bitstore

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

var clearBitsScript = script("clear_bits")

// testBits reads a user's bit in some plain bitmaps of their shard.
func (s *Store) testBits(ctx context.Context, user string, keys []string) ([]bool, error) {
	m, err := s.member(ctx, user)
	set := make([]bool, len(keys))
	if err != nil || m.offset == noOffset {
		return set, err
	}
	bits := make([]*redis.IntCmd, len(keys))
	err = s.db.Pipe(ctx, func(p redis.Pipeliner) {
		for i, key := range keys {
			bits[i] = p.GetBit(ctx, key, int64(m.offset))
		}
	})
	for i, bit := range bits {
		set[i] = err == nil && bit.Val() == 1
	}
	return set, err
}

// clearBits clears a user's bit in some plain bitmaps of their shard, and reports whether any was set.
func (s *Store) clearBits(ctx context.Context, user string, keys []string) (bool, error) {
	m, err := s.member(ctx, user)
	if err != nil || m.offset == noOffset {
		return false, err
	}
	return s.db.Run(ctx, clearBitsScript, keys, m.offset).Bool()
}

// countEverywhere counts the bits of one bitmap in every shard.
func (s *Store) countEverywhere(ctx context.Context, key func(shardKeys) string) (total int, err error) {
	var counts []*redis.IntCmd
	err = s.db.Pipe(ctx, func(p redis.Pipeliner) {
		for _, sh := range s.shards {
			counts = append(counts, p.BitCount(ctx, key(sh.keys), nil))
		}
	})
	for _, count := range counts {
		total += int(count.Val())
	}
	return total, err
}

// unlinkEverywhere deletes one key in every shard.
func (s *Store) unlinkEverywhere(ctx context.Context, key func(shardKeys) string) error {
	return s.db.Pipe(ctx, func(p redis.Pipeliner) {
		for _, sh := range s.shards {
			p.Unlink(ctx, key(sh.keys))
		}
	})
}

// set reads the union of some plain bitmaps.
func (sh *shard) set(ctx context.Context, keys ...string) (union bitset.Set, err error) {
	var bitmaps []*redis.StringCmd
	err = sh.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		for _, key := range keys {
			bitmaps = append(bitmaps, p.Get(ctx, key))
		}
	})
	for _, bitmap := range bitmaps {
		union.Merge(bitset.FromBytes(bytesOf(bitmap)))
	}
	return union, err
}
