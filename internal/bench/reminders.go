package bench

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/internal/webhook"
)

// reminders has a tenth of the users at risk at once, while others check in and wait for their rewards.
func (l *lab) reminders(ctx context.Context) error {
	atRisk, o := l.tenth("reminders")
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	return with(ctx, o, func(store *bitstore.Store) error {
		var idle, busy [2]time.Duration
		var queued, sent time.Duration
		var reminded, user atomic.Int64
		beside := func(work func() error) ([2]time.Duration, error) {
			return rewardsBeside(ctx, store, work, func() string { return userID(atRisk + int(user.Add(1))) })
		}
		err := steps(
			func() error {
				return load(ctx, store, atRisk, func(_ int, did func(string, int)) { did(activity.CheckinEvent, 1) })
			},
			func() (err error) { _, err = store.Webhooks.Set(ctx, receiver.URL); return },
			func() error {
				_, err := store.Webhooks.Subscribe(ctx, func(s *wallet.Subscription) {
					s.Types, s.MinStreak, s.HoursBefore = []string{wallet.RewardGranted, wallet.StreakAtRisk}, 1, 12
				})
				return err
			},
			func() (err error) { idle, err = beside(func() error { return nil }); return },
			func() (err error) {
				busy, err = beside(func() error {
					began := time.Now()
					err := store.Webhooks.QueueReminders(ctx)
					queued = time.Since(began)
					for n := 1; n > 0 && err == nil; reminded.Add(int64(n)) {
						n, err = store.Webhooks.DeliverReminders(ctx, webhook.Post)
					}
					sent = time.Since(began) - queued
					return err
				})
				return cmp.Or(err, agree("the number of reminders", int(reminded.Load()), atRisk))
			},
		)
		if err == nil {
			l.row(fmt.Sprintf("Reminders for %d users, queued and posted", atRisk), perSecond(atRisk, queued), perSecond(atRisk, sent), 0, "")
			l.row("Check-in p99 meanwhile, and idle", ms(busy[0]), ms(idle[0]), over(busy[0], idle[0]), "")
			l.row("Longest wait for a reward meanwhile, and idle", ms(busy[1]), ms(idle[1]), over(busy[1], idle[1]), "")
		}
		return err
	})
}

// rewardsBeside checks new users in until work ends. It returns their p99, and the longest time from a check-in to the post of its reward.
func rewardsBeside(ctx context.Context, store *bitstore.Store, work func() error, newUser func() string) ([2]time.Duration, error) {
	var (
		mu         sync.Mutex
		began      = map[string]time.Time{}
		longest    time.Duration
		done       atomic.Bool
		delivering errgroup.Group
	)
	delivering.Go(func() (err error) {
		for n, isLast := 0, false; err == nil && (n > 0 || !isLast); time.Sleep(10 * time.Millisecond) {
			isLast = done.Load()
			n, err = store.Webhooks.DeliverRewards(ctx, func(ctx context.Context, hook wallet.Webhook, m wallet.Message) error {
				mu.Lock()
				longest = max(longest, time.Since(began[m.User]))
				mu.Unlock()
				return webhook.Post(ctx, hook, m)
			})
		}
		return err
	})
	p99, err := p99Beside(work, func() error {
		user := newUser()
		mu.Lock()
		began[user] = time.Now()
		mu.Unlock()
		_, err := store.Checkins.CheckIn(ctx, checkin.Checkin{User: user})
		return err
	})
	done.Store(true)
	err = cmp.Or(err, delivering.Wait())
	return [2]time.Duration{p99, longest}, err
}
