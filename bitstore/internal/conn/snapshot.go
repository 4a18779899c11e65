package conn

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

// AtOneMoment sends reads of one slot in a transaction, so no write comes between them.
// It may call fill again. A script has to be queued with [Script.QueueSource].
func (c *Client) AtOneMoment(ctx context.Context, fill func(redis.Pipeliner)) error {
	if err := c.admit(ctx); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	for {
		cmds, err := c.readAtOnce(limited, fill)
		if err != nil && !errors.Is(err, redis.TxFailedErr) {
			return classify(ctx, err)
		}
		if err == nil && !slices.ContainsFunc(cmds, wasInAMovingSlot) {
			return firstFailure(ctx, cmds)
		}
		time.Sleep(slotPause)
	}
}

// readAtOnce leaves what Redis has refused in the commands.
func (c *Client) readAtOnce(ctx context.Context, fill func(redis.Pipeliner)) ([]redis.Cmder, error) {
	p := c.redis.TxPipeline()
	fill(p)
	cmds, err := p.Exec(ctx)
	if err != nil && !isReply(err) {
		return nil, err
	}
	if slices.ContainsFunc(cmds, wasRefusedAsFull) && !slices.ContainsFunc(cmds, wasInAMovingSlot) {
		return c.readWatched(ctx, keysOf(cmds), fill)
	}
	return cmds, nil
}

func wasRefusedAsFull(cmd redis.Cmder) bool {
	return redis.IsOOMError(cmd.Err()) || redis.IsExecAbortError(cmd.Err())
}

func keysOf(cmds []redis.Cmder) (keys []string) {
	for _, cmd := range cmds {
		keys = append(keys, firstKey(cmd))
	}
	return keys
}

// readWatched is for a full Redis 7, which queues nothing in a transaction. It takes few writes too, so the reads
// go without one. An empty transaction then fails with [redis.TxFailedErr] if a key has changed.
func (c *Client) readWatched(ctx context.Context, keys []string, fill func(redis.Pipeliner)) (cmds []redis.Cmder, err error) {
	var verdict *redis.Cmd
	err = c.redis.Watch(ctx, func(tx *redis.Tx) error {
		p := tx.Pipeline()
		fill(p)
		p.Do(ctx, "multi")
		verdict = p.Do(ctx, "exec")
		cmds, _ = p.Exec(ctx) // each has its own outcome
		return nil
	}, keys...)
	if err != nil {
		return nil, err
	}
	if errors.Is(verdict.Err(), redis.Nil) {
		return nil, redis.TxFailedErr
	}
	return cmds, nil
}
