// Package conn talks to a single Redis, a Sentinel group or a Cluster in one way: pipelines with a deadline.
package conn

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// Client is safe for concurrent use.
type Client struct {
	*link
	guard func(context.Context) error
}

// Guarded returns a client on the same connections that asks guard before every round trip.
func (c *Client) Guarded(guard func(context.Context) error) *Client { return &Client{c.link, guard} }

func (c *Client) admit(ctx context.Context) error {
	if err := ctx.Err(); err != nil || c.guard == nil {
		return err
	}
	return c.guard(ctx)
}

type link struct {
	redis       redis.UniversalClient
	timeout     time.Duration
	clustered   bool
	readOnly    bool
	outage      atomic.Pointer[error]
	queue       queue
	checksSlots atomic.Bool // although it is no Cluster to the driver
	closed      atomic.Bool
	confirmers  sync.Map // of *confirmer, by the client of its node
}

// Close releases the connections.
func (c *Client) Close() error {
	if c.closed.Swap(true) {
		return nil
	}
	return c.redis.Close()
}

// Pipe sends what fill queues in one round trip and returns the first failure; a missing key is none.
// Commands may be sent twice. Beside a write, a script that Redis has forgotten or a command whose slot is moving runs after the rest.
func (c *Client) Pipe(ctx context.Context, fill func(redis.Pipeliner)) error {
	if err := c.admit(ctx); err != nil {
		return err
	}
	if err := c.down(); err != nil {
		return err
	}
	p := c.redis.Pipeline()
	fill(p)
	cmds := p.Cmds()
	if len(cmds) == 0 {
		return nil
	}
	if c.readOnly {
		if err := checkReadsOnly(cmds); err != nil {
			return err
		}
	}
	c.send(ctx, p)
	return firstFailure(ctx, cmds)
}

// Run runs one script. Its failure, if any, is the returned command's.
func (c *Client) Run(ctx context.Context, script *Script, keys []string, args ...any) *redis.Cmd {
	return run(ctx, c.Pipe, script, keys, args)
}

// RunShared is [Client.Run] through [Client.Share].
func (c *Client) RunShared(ctx context.Context, script *Script, keys []string, args ...any) *redis.Cmd {
	return run(ctx, c.Share, script, keys, args)
}

// sender is [Client.Pipe] or [Client.Share].
type sender func(context.Context, func(redis.Pipeliner)) error

func run(ctx context.Context, send sender, script *Script, keys []string, args []any) (cmd *redis.Cmd) {
	if err := send(ctx, func(p redis.Pipeliner) { cmd = script.Queue(ctx, p, keys, args...) }); err != nil {
		cmd = redis.NewCmd(ctx)
		cmd.SetErr(err)
	}
	return cmd
}

// exec leaves each command's outcome in the command.
func (c *Client) exec(caller context.Context, p redis.Pipeliner) {
	ctx, cancel := context.WithTimeout(caller, c.timeout)
	defer cancel()
	for p != nil {
		cmds, err := p.Exec(ctx)
		if err == nil {
			return
		}
		if !isReply(err) {
			failAll(cmds, err)
			if caller.Err() == nil {
				c.noteFailure(err)
			}
			return
		}
		if isLoading(err) { // the driver would try each request again, with pauses
			c.noteFailure(err)
		}
		c.resendForgotten(ctx, cmds)
		p = c.awaitMovingSlots(ctx, cmds)
	}
}
