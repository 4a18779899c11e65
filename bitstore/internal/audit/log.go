package audit

import (
	"context"
	"embed"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/paging"
)

// Kinds are the audit log's keys.
var Kinds keyspace.Kinds

var (
	// LogKey has every entry, by its time in microseconds.
	LogKey = Kinds.Add(keyspace.Kind{
		Name: "audit", Meta: true, Type: keyspace.SortedSet, Backup: keyspace.Copied, Usage: keyspace.SettingsAndLogs,
		Erase: keyspace.EraseByID(func(ctx context.Context, v keyspace.View, key keyspace.Key, user string) error {
			return keyspace.RewriteLog(ctx, v.DB, key.Name, func(s Stored) Stored { return s.without(user) })
		}),
	})
	// PendingKey has the entries that were committed in a shard with their change, until they are relayed to the log.
	// A backup copies the shards before the log, so an entry that moves meanwhile is not missed.
	PendingKey = Kinds.Add(keyspace.Kind{
		Name: "audit-pending", Type: keyspace.SortedSet, Backup: keyspace.Copied, Usage: keyspace.StaysSmall,
		Erase: keyspace.EraseByID(func(ctx context.Context, v keyspace.View, key keyspace.Key, _ string) error {
			return relay(ctx, v.Space, key.Name)
		}),
	})
)

//go:embed lua
var luaFiles embed.FS

// Lua has the library "audit".
var Lua = conn.LoadScripts(luaFiles)

// Log is a store's audit log. A change of the config does not use it: the catalog commits its entries.
type Log struct {
	space *keyspace.Space
	clock *civil.Clock
}

// NewLog returns the log of a store.
func NewLog(space *keyspace.Space, clock *civil.Clock) *Log { return &Log{space, clock} }

// Page returns entries, newest first, and how many there are in all.
func (l *Log) Page(ctx context.Context, page paging.Page) ([]Stored, int, error) {
	_ = l.RelayAll(ctx) // a Redis that is full can still show the rest
	return keyspace.NewestFirst[Stored](ctx, l.space.DB, LogKey.In(l.space.Meta), page)
}

func before(t time.Time) string { return "(" + strconv.FormatInt(t.UnixMicro(), 10) }

// CountBefore counts the entries that are older than t.
func (l *Log) CountBefore(ctx context.Context, t time.Time) (int, error) {
	var count *redis.IntCmd
	err := l.space.DB.Pipe(ctx, func(p redis.Pipeliner) { count = p.ZCount(ctx, LogKey.In(l.space.Meta), "-inf", before(t)) })
	if err != nil {
		return 0, err
	}
	return int(count.Val()), nil
}

// RemoveBefore removes the entries that are older than t, a few at a time so that Redis is never blocked for long.
func (l *Log) RemoveBefore(ctx context.Context, t time.Time) error {
	key := LogKey.In(l.space.Meta)
	for {
		var oldest *redis.StringSliceCmd
		err := l.space.DB.Pipe(ctx, func(p redis.Pipeliner) {
			oldest = p.ZRangeArgs(ctx, redis.ZRangeArgs{Key: key, Start: "-inf", Stop: before(t), ByScore: true, Count: conn.ItemsPerRead})
		})
		if err != nil || len(oldest.Val()) == 0 {
			return err
		}
		// By member and not by rank, so that a resend removes nothing more.
		if err := l.space.DB.Pipe(ctx, func(p redis.Pipeliner) { p.ZRem(ctx, key, oldest.Val()) }); err != nil {
			return err
		}
	}
}

// Record logs a step of work that is repeated if it fails.
func (l *Log) Record(ctx context.Context, e Entry) error {
	return replace(ctx, l.space, nil, new(Stamp(ctx, l.clock.Now(), e)))
}

// Draft is the entry of a change across many shards. It is written first, so that a crash cannot hide the change.
type Draft struct {
	log    *Log
	stored Stored
}

// Begin logs that a change has begun.
func (l *Log) Begin(ctx context.Context, e Entry) (*Draft, error) {
	e.After = slices.Concat(e.After, Value("complete", false))
	d := &Draft{l, Stamp(ctx, l.clock.Now(), e)}
	return d, replace(ctx, l.space, nil, &d.stored)
}

// Finish puts the outcome in place of the draft, or with nil removes it because nothing changed.
// The change stands whatever happens here, so a failure only leaves the draft in the log.
func (d *Draft) Finish(ctx context.Context, outcome *Entry) {
	var final *Stored
	if outcome != nil {
		final = new(Stamp(ctx, d.log.clock.Now(), *outcome))
	}
	if err := replace(context.WithoutCancel(ctx), d.log.space, &d.stored, final); err != nil {
		slog.Warn("an audit entry still says that its change is not complete", "action", d.stored.Action, "error", err)
	}
}

// replace adds one entry and removes another. Either may be nil.
func replace(ctx context.Context, space *keyspace.Space, old, next *Stored) error {
	return space.DB.Pipe(ctx, func(p redis.Pipeliner) {
		if next != nil {
			p.ZAdd(ctx, LogKey.In(space.Meta), next.Member())
		}
		if old != nil {
			p.ZRem(ctx, LogKey.In(space.Meta), old.Member().Member)
		}
	})
}
