package cli

import (
	"context"
	"log/slog"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/chat"
	"github.com/punchcard-app/punchcard/internal/spool"
	"github.com/punchcard-app/punchcard/internal/webhook"
	"github.com/punchcard-app/punchcard/web"
)

// job is work that every server does in the background: for its own spool, or under the leases of single messages.
// Its run returns how much it got done.
type job struct {
	name  string
	every time.Duration
	run   func(context.Context) (int, error)
}

func jobs(config web.Config) []job {
	store := config.Store
	all := []job{
		{"delivering rewards", time.Second, func(ctx context.Context) (int, error) { return store.Webhooks.DeliverRewards(ctx, webhook.Post) }},
		{"delivering reminders", time.Second, func(ctx context.Context) (int, error) { return store.Webhooks.DeliverReminders(ctx, webhook.Post) }},
		{"delivering alerts", 2 * time.Second, func(ctx context.Context) (int, error) {
			return store.Alerts.Deliver(ctx, chat.Poster(config.PublicURL))
		}},
	}
	if config.Spool != nil {
		all = append(all, job{"replaying the spool", 250 * time.Millisecond, spool.Intake{Store: store, Spool: config.Spool}.Replay})
	}
	return all
}

// repeat runs the job until ctx ends, without a pause while it finds work.
func (j job) repeat(ctx context.Context) {
	for ctx.Err() == nil {
		var done int
		err := fault.Catch(func() (err error) {
			done, err = j.run(ctx)
			return err
		})
		if err != nil && ctx.Err() == nil {
			slog.Warn(j.name+" failed, and will be tried again", "error", err)
		}
		if err != nil || done == 0 {
			select {
			case <-ctx.Done():
			case <-time.After(j.every):
			}
		}
	}
}
