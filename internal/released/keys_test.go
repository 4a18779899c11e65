package released_test

import (
	"encoding/base64"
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
	List    []binary          `json:"list,omitempty"`
	Hash    map[string]binary `json:"hash,omitempty"`
	Sorted  []redis.Z         `json:"sorted,omitempty"`
	Stream  []streamEntry     `json:"stream,omitempty"`
}

// binary is written as it is if it is text, as JSON would change other bytes.
type binary string

const base64Mark = "base64:"

func (b *binary) UnmarshalText(text []byte) (err error) {
	if encoded, isEncoded := strings.CutPrefix(string(text), base64Mark); isEncoded {
		text, err = base64.StdEncoding.DecodeString(encoded)
	}
	*b = binary(text)
	return err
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
			for _, item := range must(client.LRange(ctx, name, 0, -1).Result()) {
				key.List = append(key.List, binary(item))
			}
		case "hash":
			key.Hash = map[string]binary{}
			for field, value := range must(client.HGetAll(ctx, name).Result()) {
				key.Hash[field] = binary(value)
			}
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
			if key.Bytes != nil {
				p.Set(ctx, name, key.Bytes, 0)
			}
			for _, item := range key.List {
				p.RPush(ctx, name, string(item))
			}
			for field, value := range key.Hash {
				p.HSet(ctx, name, field, string(value))
			}
			for _, member := range key.Sorted {
				p.ZAdd(ctx, name, member)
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
