package audit

import (
	"context"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// The log is in another Cluster slot than any user. So a script that changes a user commits the entry in that
// user's shard, and a relay moves it to the log.

// Pending returns an entry as a script passes it to commit_audit, with [PendingKey].
func (l *Log) Pending(ctx context.Context, e Entry) string {
	return codec.Encode(Stamp(ctx, l.clock.Now(), e))
}

// PendingIfStaff is [Log.Pending] for what apps also do all day. Without an actor it returns "", for no entry.
func (l *Log) PendingIfStaff(ctx context.Context, e Entry) string {
	if Actor(ctx) == "" {
		return ""
	}
	return l.Pending(ctx, e)
}

// Relay moves a shard's entries to the log. If that fails they stay, for [Log.RelayAll].
func (l *Log) Relay(ctx context.Context, sh *keyspace.Shard) {
	_ = relay(context.WithoutCancel(ctx), l.space, PendingKey.In(sh))
}

// RelayAll moves the entries that a crash or an outage has left in any shard.
func (l *Log) RelayAll(ctx context.Context) error {
	waiting := make([]*redis.IntCmd, len(l.space.Shards))
	err := l.space.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for i, sh := range l.space.Shards {
			waiting[i] = p.Exists(ctx, PendingKey.In(sh))
		}
	})
	if err != nil {
		return err
	}
	for i, sh := range l.space.Shards {
		if waiting[i].Val() == 0 {
			continue
		}
		if err := relay(ctx, l.space, PendingKey.In(sh)); err != nil {
			return err
		}
	}
	return nil
}

func relay(ctx context.Context, space *keyspace.Space, key string) error {
	var texts *redis.StringSliceCmd
	if err := space.DB.Pipe(ctx, func(p redis.Pipeliner) { texts = p.ZRange(ctx, key, 0, -1) }); err != nil {
		return err
	}
	for _, text := range texts.Val() {
		if err := relayOne(ctx, space, key, text); err != nil {
			return err
		}
	}
	return nil
}

// relayOne can be repeated, also by several servers at once: the same entry always has the same text in the log.
func relayOne(ctx context.Context, space *keyspace.Space, key, text string) error {
	entry, err := parsePending(text)
	if err != nil {
		return err
	}
	if err := replace(ctx, space, nil, &entry); err != nil {
		return err
	}
	var removed *redis.IntCmd
	if err := space.DB.Pipe(ctx, func(p redis.Pipeliner) { removed = p.ZRem(ctx, key, text) }); err != nil || removed.Val() == 1 {
		return err
	}
	// Someone else was first. If that was an erasure, the user's ID has just been written back.
	erasures, err := directory.ErasuresOf(ctx, space, entry.User)
	if !erasures.Since(entry.User, entry.At.Add(-directory.ClockSkew)) {
		return err
	}
	return replace(ctx, space, &entry, new(entry.without(entry.User)))
}

// parsePending reads an entry. One that format 2 has left may have more facts on a second line.
func parsePending(text string) (Stored, error) {
	text, added, hasMore := strings.Cut(text, "\n")
	entry, err := codec.Decode[Stored](text)
	if err != nil || !hasMore {
		return entry, err
	}
	facts, err := codec.Decode[[]Fact](added)
	entry.Data.After = append(entry.Data.After, facts...)
	entry.After = english(entry.Data.After)
	return entry, err
}
