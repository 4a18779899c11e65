package series

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// How the keys of series are listed, backed up and restored.

func listBitmaps(ctx context.Context, v keyspace.View) (suffixes []string, err error) {
	err = eachOwnedIndex(ctx, v, func(ix *index) error {
		for day, part := range ix.open {
			if !directory.IsList(part) {
				suffixes = append(suffixes, daySuffix(ix.name, day))
			}
		}
		return nil
	})
	return suffixes, err
}

func listPacks(ctx context.Context, v keyspace.View) (suffixes []string, err error) {
	err = eachOwnedIndex(ctx, v, func(ix *index) error {
		for start := range ix.packs {
			suffixes = append(suffixes, daySuffix(ix.name, start))
		}
		return nil
	})
	return suffixes, err
}

// isListedDay leaves out the rest of an index, which follows from the other keys.
func isListedDay(_, value string) bool { return directory.IsList(value) }

func partsOf(key keyspace.Key, fields map[string]string) (parts []keyspace.Part) {
	ix := &index{name: Name(key.Suffix), sh: key.Shard}
	ix.parse(fields)
	for day, part := range ix.open {
		if !directory.IsList(part) {
			parts = append(parts, keyspace.Part{Key: bitsKey.Key(ix.sh, daySuffix(ix.name, day))})
		}
	}
	for start, version := range ix.packs {
		parts = append(parts, keyspace.Part{Key: packKey.Key(ix.sh, daySuffix(ix.name, start)), Version: version})
	}
	return parts
}

func indexBitmap(ctx context.Context, p redis.Pipeliner, key keyspace.Key, _ keyspace.Piece) {
	name, day := parseDaySuffix(key.Suffix)
	p.HSet(ctx, name.index(key.Shard), openField(day), codec.NewToken())
}

func indexPack(ctx context.Context, p redis.Pipeliner, key keyspace.Key, _ keyspace.Piece) {
	name, start := parseDaySuffix(key.Suffix)
	p.HSet(ctx, name.index(key.Shard), packField(start), codec.NewToken())
}

func indexFirsts(ctx context.Context, p redis.Pipeliner, key keyspace.Key, _ keyspace.Piece) {
	p.HSet(ctx, Name(key.Suffix).index(key.Shard), firstsField, codec.NewToken())
}
