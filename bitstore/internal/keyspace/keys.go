package keyspace

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// Key is a key's name, taken apart. Its Kind is nil if no kind of this version has such a name.
type Key struct {
	Name   string
	Kind   *Kind
	Shard  *Shard
	Suffix string
}

// Parse takes apart the name of one of the store's keys.
func (s *Space) Parse(kinds Kinds, name string) Key {
	key := Key{Name: name}
	tag, rest, _ := strings.Cut(strings.TrimPrefix(name, s.Prefix+":{"), "}:")
	if n, err := strconv.Atoi(tag); err == nil && n >= 0 && n < len(s.Shards) {
		key.Shard = s.Shards[n]
	} else if tag == metaTag {
		key.Shard = s.Meta
	}
	kind, suffix, hasSuffix := strings.Cut(rest, ":")
	for _, k := range kinds {
		if k.Name == kind && key.Shard != nil && k.Meta == (key.Shard == s.Meta) && hasSuffix == (k.List != nil) {
			key.Kind = k
			key.Suffix = suffix
		}
	}
	return key
}

// Scan returns the store's keys for which keep is true, sorted by name.
// It reads Redis's whole key space, so it is for commands, never for requests.
func (s *Space) Scan(ctx context.Context, kinds Kinds, keep func(Key) bool) (keys []Key, err error) {
	err = s.DB.Scan(ctx, s.Prefix+":{*", func(names []string) error {
		for _, name := range names {
			if key := s.Parse(kinds, name); keep(key) {
				keys = append(keys, key)
			}
		}
		return nil
	})
	slices.SortFunc(keys, func(a, b Key) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(keys), err
}

// Where returns the kinds for which keep is true.
func (ks Kinds) Where(keep func(*Kind) bool) Kinds {
	return slices.DeleteFunc(slices.Clone(ks), func(k *Kind) bool { return !keep(k) })
}

// Keys lists the keys of these kinds that a shard can have.
func (ks Kinds) Keys(ctx context.Context, v View) (keys []Key, err error) {
	for _, k := range ks {
		if k.Meta != (v.Number == metaNumber) {
			continue
		}
		if k.List == nil {
			keys = append(keys, Key{k.In(v.Shard), k, v.Shard, ""})
			continue
		}
		suffixes, err := k.List(ctx, v)
		if err != nil {
			return nil, err
		}
		for _, suffix := range suffixes {
			keys = append(keys, k.Key(v.Shard, suffix))
		}
	}
	return keys, nil
}
