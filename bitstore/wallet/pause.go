package wallet

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// A pause is the receiver's wish that nothing be sent, for a while or at all. Every server follows it.
type pause struct {
	Webhook string    `json:"webhook"` // a digest of the URL that asked for it
	Until   time.Time `json:"until"`   // zero for ever
	Cause   string    `json:"cause"`
}

var pauseKey = kinds.Add(keyspace.Kind{
	Name: "webhook-pause", Meta: true, Type: keyspace.String, Backup: keyspace.NotCopied, Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
})

// longestPause keeps a receiver's mistake from holding rewards back for years.
const longestPause = 24 * time.Hour

// refusal is a [Sender]'s failure that says more than "try again".
type refusal interface {
	error
	// RetryAfter is how long the receiver asked to be left alone, or 0.
	RetryAfter() time.Duration
	// Gone says that the receiver wants nothing more.
	Gone() bool
}

// pauseFor returns the pause that a failure asks for, or nil.
func (w *Webhooks) pauseFor(hook Webhook, failure error) *pause {
	asked, ok := errors.AsType[refusal](failure)
	switch {
	case ok && asked.Gone():
		return &pause{codec.Digest(hook.URL), time.Time{}, failure.Error() + ", so delivery has stopped; save the webhook again to send what is waiting"}
	case ok && asked.RetryAfter() > 0:
		until := w.clock.Now().Add(min(asked.RetryAfter(), longestPause))
		return &pause{codec.Digest(hook.URL), until, failure.Error() + ", and asked to wait until " + until.Format("2006-01-02 15:04:05 MST")}
	}
	return nil
}

func (w *Webhooks) beginPause(ctx context.Context, p *pause) error {
	slog.Warn("the webhook is paused", "cause", p.Cause)
	return w.space.DB.Pipe(ctx, func(pipe redis.Pipeliner) { pipe.Set(ctx, pauseKey.In(w.space.Meta), codec.Encode(p), 0) })
}

// inForce returns the stored pause if it holds now, or else nil.
func (w *Webhooks) inForce(stored *redis.StringCmd, hook Webhook) *pause {
	p, err := codec.Decode[pause](cmp.Or(stored.Val(), "{}"))
	if err != nil || p.Webhook != codec.Digest(hook.URL) || !p.Until.IsZero() && !w.clock.Now().Before(p.Until) {
		return nil
	}
	return &p
}
