package conn

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

// toResend returns the commands that Redis refused without running them. If there are some and nothing writes,
// it returns all commands, as a later read may be there to confirm an earlier one.
func toResend(cmds []redis.Cmder, wasRefused func(redis.Cmder) bool) (again []redis.Cmder) {
	for _, cmd := range cmds {
		if wasRefused(cmd) {
			again = append(again, cmd)
		}
	}
	if again != nil && checkReadsOnly(cmds) == nil {
		return cmds
	}
	return again
}

func wasForgotten(cmd redis.Cmder) bool {
	return cmd.Err() != nil && redis.HasErrorPrefix(cmd.Err(), "NOSCRIPT")
}

// resendForgotten repeats, with their text, the scripts that Redis answered with NOSCRIPT.
func (c *Client) resendForgotten(ctx context.Context, cmds []redis.Cmder) {
	cmds = toResend(cmds, wasForgotten)
	p, withText := c.redis.Pipeline(), map[*redis.Cmd]*redis.Cmd{}
	for _, cmd := range cmds {
		if script, isScript := cmd.(*redis.Cmd); isScript && wasForgotten(cmd) {
			args := slices.Clone(script.Args())
			args[0] = "eval"
			args[1], _ = sources.Load(args[1])
			withText[script] = redis.NewCmd(ctx, args...)
			cmd = withText[script]
			cmd.SetFirstKeyPos(3)
		}
		_ = p.Process(ctx, cmd) // only queues
	}
	_, err := p.Exec(ctx)
	for script, again := range withText {
		script.SetVal(again.Val())
		script.SetErr(again.Err())
	}
	if err != nil && !isReply(err) {
		failAll(cmds, err)
	}
}

// failAll is for commands behind a broken connection, which may carry neither a reply nor an error.
func failAll(cmds []redis.Cmder, err error) {
	for _, cmd := range cmds {
		cmd.SetErr(err)
	}
}

func wasInAMovingSlot(cmd redis.Cmder) bool { return redis.IsTryAgainError(cmd.Err()) }

const slotPause = 20 * time.Millisecond

// awaitMovingSlots returns, after a pause, what to send again if a Cluster refused commands because their slot is half moved.
// It returns nil if there is nothing, or if ctx ends.
// The driver retries only if a pipeline's first command was refused, and after a redirect that command is its own ASKING.
func (c *Client) awaitMovingSlots(ctx context.Context, cmds []redis.Cmder) redis.Pipeliner {
	cmds = toResend(cmds, wasInAMovingSlot)
	if cmds == nil {
		return nil
	}
	select {
	case <-ctx.Done():
		return nil
	case <-time.After(slotPause):
	}
	p := c.redis.Pipeline()
	_ = p.BatchProcess(ctx, cmds...) // only queues
	return p
}
