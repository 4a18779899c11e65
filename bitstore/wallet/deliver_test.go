package wallet_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
)

func TestGrantsAreRetriedWithBackOffUnderOneID(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.CheckIn("before the webhook")
	Must(w.Webhooks.Set(ctx, "http://127.0.0.1/hook"))
	w.Rewards(bitstore.Milestone{Days: 1, Points: 5})
	w.CheckIn("a")
	began, outcome := w.Now(), errors.New("refused")
	var tries []time.Duration
	var grants []wallet.Grant
	deliver := func() int {
		return Must(w.Webhooks.Deliver(ctx, func(_ context.Context, _ wallet.Webhook, g wallet.Grant) error {
			tries, grants = append(tries, w.Now().Sub(began)/time.Second), append(grants, g)
			return outcome
		}))
	}
	for range 75 {
		if len(tries) < 4 {
			deliver()
		}
		w.Clock.Advance(time.Second)
	}
	Same(t, "backlog", Must(w.Webhooks.Backlog(ctx)), wallet.Backlog{Waiting: 1, Oldest: began, LastFailure: "refused"})
	outcome = nil
	Same(t, "delivered", deliver(), 1)
	for i, longest := range []time.Duration{5, 10, 20} {
		if waited := tries[i+1] - tries[i]; waited > longest || waited < longest/2 {
			t.Errorf("the tries were at the seconds %d", tries)
		}
	}
	Same(t, "grant", grants[4],
		wallet.Grant{ID: grants[0].ID, User: "a", Date: Day("2026-01-05"), At: began, Points: 15, Bonus: 5, Streak: 1})
	Same(t, "backlog", Must(w.Webhooks.Backlog(ctx)), wallet.Backlog{})

	w.MakeUp("a", "2026-01-04")
	Same(t, "a make-up's grant", []int{deliver(), grants[5].Points, grants[5].Streak}, []int{1, 10, 2})
}

func TestGrantsThatFailTogetherComeBackApart(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	Must(w.Webhooks.Set(ctx, "http://127.0.0.1/hook"))
	for n := range 30 {
		w.CheckIn(fmt.Sprint(n))
	}
	for range 4 { // one call takes only some of a shard's grants
		Must(w.Webhooks.Deliver(ctx, func(context.Context, wallet.Webhook, wallet.Grant) error { return errors.New("refused") }))
	}
	w.Clock.Advance(3750 * time.Millisecond)
	early := 0
	for range 4 {
		early += Must(w.Webhooks.Deliver(ctx, func(context.Context, wallet.Webhook, wallet.Grant) error { return nil }))
	}
	if early == 0 || early == 30 {
		t.Errorf("%d of 30 were due half way through their range of waits", early)
	}
}
