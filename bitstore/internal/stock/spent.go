package stock

import (
	"context"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Spent has a field for each code whose win is gone, as its prize was deleted or the store was restored. See [CodeDigest].
var Spent = Kinds.Add(keyspace.Kind{
	Name: "spent-codes", Meta: true, Type: keyspace.Hash, Backup: keyspace.Copied, Erase: keyspace.HoldsNoUser,
	Usage: keyspace.CountedAs("Prizes"),
})

// CodeDigest stands for a code that is spent. It is a stored format.
func CodeDigest(code string) string { return codec.Digest(code)[:32] }

func withoutSpent(ctx context.Context, meta *keyspace.Shard, codes []string) (unspent []string, err error) {
	for chunk := range slices.Chunk(codes, conn.ItemsPerRead) {
		digests := make([]string, len(chunk))
		for i, code := range chunk {
			digests[i] = CodeDigest(code)
		}
		var found *redis.SliceCmd
		if err := meta.DB.Pipe(ctx, func(p redis.Pipeliner) { found = p.HMGet(ctx, Spent.In(meta), digests...) }); err != nil {
			return nil, err
		}
		for i, code := range chunk {
			if found.Val()[i] == nil {
				unspent = append(unspent, code)
			}
		}
	}
	return unspent, nil
}

func spendWon(ctx context.Context, meta *keyspace.Shard, prize string) error {
	return meta.DB.EachField(ctx, winsKey.Named(meta, prize), func(pairs []string) error {
		var digests []string
		for pair := range slices.Chunk(pairs, 2) {
			if code, _, _ := strings.Cut(pair[1], "\n"); code != "" {
				digests = append(digests, CodeDigest(code))
			}
		}
		return noteSpent(ctx, meta, digests)
	})
}

func noteSpent(ctx context.Context, meta *keyspace.Shard, digests []string) error {
	for chunk := range slices.Chunk(digests, conn.ItemsPerRead) {
		var pairs []string
		for _, digest := range chunk {
			pairs = append(pairs, digest, "1")
		}
		if err := meta.DB.Pipe(ctx, func(p redis.Pipeliner) { p.HSet(ctx, Spent.In(meta), pairs) }); err != nil {
			return err
		}
	}
	return nil
}

// Spend takes some codes out of every prize's stock, for good.
func Spend(ctx context.Context, meta *keyspace.Shard, c *config.Config, digests []string) error {
	if len(digests) == 0 {
		return nil
	}
	digests = slices.Sorted(slices.Values(digests))
	for _, prize := range Section.Names(c) {
		if err := takeOut(ctx, meta, prize, digests); err != nil {
			return err
		}
	}
	return noteSpent(ctx, meta, digests) // last, as it says that the work is done
}

func takeOut(ctx context.Context, meta *keyspace.Shard, prize string, sortedDigests []string) error {
	key := codesKey.Named(meta, prize)
	var left *redis.StringSliceCmd // in one read, as each win moves them up
	if err := meta.DB.Pipe(ctx, func(p redis.Pipeliner) { left = p.LRange(ctx, key, 0, -1) }); err != nil {
		return err
	}
	spent := slices.DeleteFunc(left.Val(), func(code string) bool {
		_, isSpent := slices.BinarySearch(sortedDigests, CodeDigest(code))
		return !isSpent
	})
	for chunk := range slices.Chunk(spent, codesPerScript) {
		err := meta.DB.Pipe(ctx, func(p redis.Pipeliner) {
			for _, code := range chunk {
				p.LRem(ctx, key, 1, code)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
