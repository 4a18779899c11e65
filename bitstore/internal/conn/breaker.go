package conn

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"
)

var errHung = fmt.Errorf("%w: it has stopped answering", ErrUnavailable)

// hung fails at once after a round trip has timed out, until Redis answers again. Otherwise a request that
// needs two trips would wait for each.
func (c *Client) hung() error {
	if c.timedOut.Load() {
		return errHung
	}
	return nil
}

func (c *Client) noteFailure(err error) {
	timeout, ok := errors.AsType[net.Error](err)
	if !ok || !timeout.Timeout() || c.clustered || c.timedOut.Swap(true) {
		return
	}
	go func() {
		defer c.timedOut.Store(false)
		for !c.closed.Load() {
			ctx, cancel := context.WithTimeout(context.Background(), c.timeout)
			err := c.redis.Ping(ctx).Err()
			cancel()
			if err == nil || isReply(err) {
				return
			}
			time.Sleep(50 * time.Millisecond)
		}
	}()
}
