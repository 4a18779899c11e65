package wallet

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/ledger"
)

// Backlog describes the grants and milestones that have not been delivered.
type Backlog struct {
	Waiting int       `json:"waiting"`
	Oldest  time.Time `json:"oldest,omitzero" required:"false"`
	// LastFailure is the cause of the latest failed delivery, while any grant is waiting.
	LastFailure string `json:"last_failure,omitempty"`
}

// Backlog describes the grants and milestones that have not been delivered.
func (w *Webhooks) Backlog(ctx context.Context) (Backlog, error) { return w.backlog(ctx, rewards) }

// ReminderBacklog describes the messages about streaks that have not been delivered.
func (w *Webhooks) ReminderBacklog(ctx context.Context) (Backlog, error) {
	return w.backlog(ctx, reminders)
}

func (w *Webhooks) backlog(ctx context.Context, l *lane) (Backlog, error) {
	lengths, heads := make([]*redis.IntCmd, len(w.space.Shards)), make([]*redis.XMessageSliceCmd, len(w.space.Shards))
	var failure *redis.StringCmd
	var pauseOf func(Webhook) *pause
	err := w.space.DB.Pipe(ctx, func(p redis.Pipeliner) {
		failure = p.Get(ctx, l.failure.In(w.space.Meta))
		pauseOf = w.queuePause(ctx, p, l)
		for i, sh := range w.space.Shards {
			lengths[i] = p.XLen(ctx, l.Messages.In(sh))
			heads[i] = p.XRangeN(ctx, l.Messages.In(sh), "-", "+", 1)
		}
	})
	if err != nil {
		return Backlog{}, err
	}
	var backlog Backlog
	for i := range w.space.Shards {
		backlog.Waiting += int(lengths[i].Val())
		for _, head := range heads[i].Val() {
			seconds, _ := strconv.ParseInt(fmt.Sprint(head.Values["at"]), 10, 64)
			if at := time.Unix(seconds, 0).In(w.clock.Zone); backlog.Oldest.IsZero() || at.Before(backlog.Oldest) {
				backlog.Oldest = at
				backlog.LastFailure = failure.Val()
			}
		}
	}
	if p := pauseOf(Webhook(ledger.WebhookOf(w.catalog.Last()))); p != nil && backlog.Waiting > 0 {
		backlog.LastFailure = p.Cause
	}
	return backlog, nil
}

var makeDueScript = scripts.Script("make_due")

// RetryNow ends a pause, and makes every waiting message due. One that is being sent at that moment may be sent twice.
func (w *Webhooks) RetryNow(ctx context.Context) error {
	if err := w.endPauses(ctx); err != nil {
		return err
	}
	err := w.space.EachShard(ctx, func(ctx context.Context, sh *keyspace.Shard) error {
		if err := w.makeDue(ctx, sh, rewards); err != nil {
			return err
		}
		return w.makeDue(ctx, sh, reminders)
	})
	if err != nil {
		return err
	}
	return w.log.Record(ctx, audit.Entry{Action: "webhook.retry"})
}

// makeDue takes as many as were waiting when it began, as those that fail again meanwhile wait again.
func (w *Webhooks) makeDue(ctx context.Context, sh *keyspace.Shard, l *lane) error {
	const perScript = 500
	for done, waiting := 0, 1; done < waiting; done += perScript {
		left, err := sh.DB.Run(ctx, makeDueScript, []string{l.Due.In(sh)}, w.clock.Now().UnixMilli(), perScript).Int()
		if err != nil {
			return err
		}
		if done == 0 {
			waiting = left
		}
	}
	return nil
}
