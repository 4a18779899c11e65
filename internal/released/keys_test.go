package released_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// rawKey is one Redis key, as plain Redis commands read it.
type rawKey struct {
	Name    string            `json:"name"` // without the store's prefix
	Expires bool              `json:"expires,omitempty"`
	Bytes   []byte            `json:"bytes,omitempty"`
	List    []string          `json:"list,omitempty"`
	Hash    map[string]string `json:"hash,omitempty"`
	Sorted  []redis.Z         `json:"sorted,omitempty"`
	Stream  []streamEntry     `json:"stream,omitempty"`
}

type streamEntry struct {
	ID     string   `json:"id"`
	Fields []string `json:"fields"`
}

func readKeys(t *testing.T, o bitstore.Options) (keys []rawKey) {
	client := redistest.Client(t, o.URL)
	for _, name := range slices.Sorted(slices.Values(redistest.Keys(t, o))) {
		key := rawKey{Name: strings.TrimPrefix(name, o.Prefix), Expires: client.TTL(ctx, name).Val() > 0}
		switch kind := client.Type(ctx, name).Val(); kind {
		case "string":
			key.Bytes = must(client.Get(ctx, name).Bytes())
		case "list":
			key.List = must(client.LRange(ctx, name, 0, -1).Result())
		case "hash":
			key.Hash = must(client.HGetAll(ctx, name).Result())
		case "zset":
			key.Sorted = must(client.ZRangeWithScores(ctx, name, 0, -1).Result())
		case "stream":
			for _, message := range must(client.XRange(ctx, name, "-", "+").Result()) {
				entry := streamEntry{ID: message.ID}
				for _, field := range slices.Sorted(maps.Keys(message.Values)) {
					entry.Fields = append(entry.Fields, field, message.Values[field].(string))
				}
				key.Stream = append(key.Stream, entry)
			}
		default:
			t.Fatalf("%s is a %s", name, kind)
		}
		keys = append(keys, key)
	}
	return keys
}

func writeKeys(t *testing.T, o bitstore.Options, keys []rawKey) {
	must(redistest.Client(t, o.URL).Pipelined(ctx, func(p redis.Pipeliner) error {
		for _, key := range keys {
			name := o.Prefix + key.Name
			switch {
			case key.Bytes != nil:
				p.Set(ctx, name, key.Bytes, 0)
			case key.List != nil:
				p.RPush(ctx, name, key.List)
			case key.Hash != nil:
				p.HSet(ctx, name, key.Hash)
			case key.Sorted != nil:
				p.ZAdd(ctx, name, key.Sorted...)
			}
			for _, entry := range key.Stream {
				p.XAdd(ctx, &redis.XAddArgs{Stream: name, ID: entry.ID, Values: entry.Fields})
			}
			if key.Expires {
				p.Expire(ctx, name, time.Hour)
			}
		}
		return nil
	}))
}
