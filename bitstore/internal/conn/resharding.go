package conn

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

const slotPause = 20 * time.Millisecond

// awaitMovingSlots returns, after a pause, the commands that a Cluster refused because their slot is half moved.
// It returns nil if there are none, or if ctx ends.
// The driver retries only if a pipeline's first command was refused, and after a redirect that command is its own ASKING.
func (c *Client) awaitMovingSlots(ctx context.Context, cmds []redis.Cmder) redis.Pipeliner {
	if !slices.ContainsFunc(cmds, metMovingSlot) {
		return nil
	}
	select {
	case <-ctx.Done():
		return nil
	case <-time.After(slotPause):
	}
	p := c.redis.Pipeline()
	for _, cmd := range cmds {
		if metMovingSlot(cmd) {
			_ = p.Process(ctx, cmd) // only queues
		}
	}
	return p
}

func metMovingSlot(cmd redis.Cmder) bool { return redis.IsTryAgainError(cmd.Err()) }
