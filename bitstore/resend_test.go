package bitstore_test

import (
	"testing"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// The driver sends a script again when its reply is lost. The caller must get the first run's answer.
func TestAResentScriptPaysOnceAndSaysSo(t *testing.T) {
	proxy := redistest.NewProxy(t, redistest.Start(t).Addr)
	clock := redistest.NewClock("2026-01-05T09:00:00Z")
	w := &world{t: t, clock: clock, Store: redistest.Open(t, bitstore.Options{URL: proxy.URL(), Now: clock.Now})}
	must(w.Webhooks.Set(ctx, "http://127.0.0.1/hook"))
	w.checkIn("loads the scripts")
	w.makeUp("loads the scripts", "2026-01-04")

	proxy.LoseNextReplyTo("board:current")
	same(t, "check-in", w.checkIn("a"), bitstore.Receipt{Date: day("2026-01-05"), First: true, Streak: 1, Points: 10})
	proxy.LoseNextReplyTo("board:current")
	same(t, "make-up", w.makeUp("a", "2026-01-04"), bitstore.Receipt{Date: day("2026-01-04"), First: true, Streak: 2, Points: 10})
	proxy.LoseNextReplyTo("board:current")
	must(w.Checkins.Correct(ctx, bitstore.Correction{User: "a", Kind: bitstore.Adjusted, Points: 5, Reason: "goodwill"}))

	same(t, "replies lost, points and grants", []int{proxy.Lost(), w.user("a").Points, must(w.Webhooks.Backlog(ctx)).Waiting}, []int{3, 25, 4})
}
