package wallet

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
)

// A pause is the receiver's wish that nothing be sent, for a while or at all. Every server follows it.
type pause struct {
	Webhook string    `json:"webhook"` // a digest of the URL that asked for it
	Until   time.Time `json:"until"`   // zero for ever
	Cause   string    `json:"cause"`
}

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
		return &pause{
			Webhook: codec.Digest(hook.URL),
			Cause:   failure.Error() + ", so delivery has stopped; save the webhook again to send what is waiting",
		}
	case ok && asked.RetryAfter() > 0:
		until := w.clock.Now().Add(min(asked.RetryAfter(), longestPause))
		return &pause{
			Webhook: codec.Digest(hook.URL),
			Until:   until,
			Cause:   failure.Error() + ", and asked to wait until " + until.Format("2006-01-02 15:04:05 MST"),
		}
	}
	return nil
}

// beginPause stops everything if the receiver is gone. Too many reminders must not hold rewards back, so those pause alone.
func (w *Webhooks) beginPause(ctx context.Context, l *lane, p *pause) error {
	slog.Warn("the webhook is paused", "cause", p.Cause)
	if p.Until.IsZero() {
		l = rewards
	}
	return w.space.DB.Pipe(ctx, func(pipe redis.Pipeliner) { pipe.Set(ctx, l.pause.In(w.space.Meta), codec.Encode(p), 0) })
}

func (w *Webhooks) endPauses(ctx context.Context) error {
	return w.space.DB.Pipe(ctx, func(p redis.Pipeliner) { p.Del(ctx, rewards.pause.In(w.space.Meta), reminders.pause.In(w.space.Meta)) })
}

// queuePause returns what gives the pause that holds now, or nil. That of the rewards holds for reminders too.
func (w *Webhooks) queuePause(ctx context.Context, pipe redis.Pipeliner, l *lane) func(Webhook) *pause {
	stored := pipe.MGet(ctx, rewards.pause.In(w.space.Meta), l.pause.In(w.space.Meta))
	return func(hook Webhook) *pause {
		for _, value := range stored.Val() {
			text, _ := value.(string)
			p, err := codec.Decode[pause](text)
			if err != nil {
				continue // no pause is stored
			}
			if p.Webhook == codec.Digest(hook.URL) && (p.Until.IsZero() || w.clock.Now().Before(p.Until)) {
				return &p
			}
		}
		return nil
	}
}
