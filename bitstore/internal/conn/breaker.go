package conn

import (
	"context"
	"fmt"
	"time"
)

// down fails at once after a round trip has got no answer, until Redis answers again. Otherwise every
// request would wait out the timeout and the retries of each of its trips.
func (c *Client) down() error {
	if err := c.outage.Load(); err != nil {
		return *err
	}
	return nil
}

func (c *Client) noteFailure(cause error) {
	if c.clustered || !c.outage.CompareAndSwap(nil, new(fmt.Errorf("%w: %w", ErrUnavailable, cause))) {
		return
	}
	go func() {
		defer c.outage.Store(nil)
		for !c.closed.Load() {
			ctx, cancel := context.WithTimeout(context.Background(), c.timeout)
			err := c.redis.Ping(ctx).Err()
			cancel()
			if err == nil || isReply(err) && !isLoading(err) {
				return
			}
			time.Sleep(50 * time.Millisecond)
		}
	}()
}
