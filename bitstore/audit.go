package bitstore

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// Audit is the log of what staff changed.
type Audit struct{ s *Store }

// AuditEntry is one change.
type AuditEntry struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Actor   string    `json:"actor"`
	Action  string    `json:"action"`
	Subject string    `json:"subject,omitempty" doc:"The flag, account, key, event or day that it concerned."`
	User    string    `json:"user,omitempty" doc:"The user whom it concerned."`
	Before  string    `json:"before,omitempty"`
	After   string    `json:"after,omitempty"`
	Reason  string    `json:"reason,omitempty"`
}

type actorKey struct{}

// WithActor names the member of staff on whose behalf calls with the returned context are made.
// Check-ins are audited only when they have an actor; other changes always are.
func WithActor(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, actorKey{}, name)
}

func actorOf(ctx context.Context) string {
	name, _ := ctx.Value(actorKey{}).(string)
	return name
}

func actorOrDefault(ctx context.Context) string { return cmp.Or(actorOf(ctx), "library") }

// List returns entries, newest first, and how many there are in all.
func (a *Audit) List(ctx context.Context, page Page) (entries []AuditEntry, total int, err error) {
	return newestFirst[AuditEntry](ctx, a.s, a.s.meta.audit(), page)
}

// auditSequence orders entries that one process makes within a microsecond.
var auditSequence atomic.Uint32

// stamp completes an entry and returns its place and text in the log. The log is a sorted set, not a
// stream, so that a resent write adds nothing.
func (a *Audit) stamp(ctx context.Context, entry AuditEntry) (score int64, text string) {
	entry.ID = fmt.Sprintf("%08x%s", auditSequence.Add(1), newToken())
	entry.At, entry.Actor = a.s.Now(), actorOrDefault(ctx)
	return entry.At.UnixMicro(), encode(entry)
}

// record logs a change that was made in a shard, which is another Cluster slot. The change stands whatever
// happens here, so a failure is not the caller's: the entry is tried again for as long as the store is open.
func (a *Audit) record(ctx context.Context, entry AuditEntry) {
	ctx = context.WithoutCancel(ctx)
	score, text := a.stamp(ctx, entry)
	write := func() error {
		return a.s.db.Pipe(ctx, func(p redis.Pipeliner) {
			p.ZAdd(ctx, a.s.meta.audit(), redis.Z{Score: float64(score), Member: text})
		})
	}
	if write() == nil {
		return
	}
	go func() {
		for err := write(); err != nil; err = write() {
			if CodeOf(err) != Unavailable || a.s.db.Closed() {
				slog.Error("an audit entry was lost", "action", entry.Action, "error", err)
				return
			}
			time.Sleep(time.Second)
		}
	}()
}
