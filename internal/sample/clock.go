package sample

import (
	"sync/atomic"
	"time"
)

// clock runs behind the real one, so that the past can be played through the store's usual calls.
type clock struct {
	real   func() time.Time
	behind atomic.Int64
}

func newClock(now func() time.Time) *clock {
	if now == nil {
		now = time.Now
	}
	return &clock{real: now}
}

func (c *clock) now() time.Time          { return c.real().Add(-time.Duration(c.behind.Load())) }
func (c *clock) setBack(d time.Duration) { c.behind.Store(int64(d)) }

func (a *app) goBack(days int) {
	now := a.clock.real().In(a.store.Location())
	a.clock.setBack(now.Sub(now.AddDate(0, 0, -days)))
}
