package wallet_test

import (
	"context"
	"testing"

	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
)

func TestASenderThatPanicsFailsOnlyThatTry(t *testing.T) {
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	Must(w.Webhooks.Set(ctx, "http://127.0.0.1/hook"))
	w.CheckIn("good")
	w.CheckIn("bad")
	Same(t, "delivered", Must(w.Webhooks.Deliver(ctx, func(_ context.Context, _ wallet.Webhook, g wallet.Grant) error {
		if g.User == "bad" {
			panic("a bug")
		}
		return nil
	})), 1)
	Same(t, "waiting", Must(w.Webhooks.Backlog(ctx)).Waiting, 1)
}
