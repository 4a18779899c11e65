// Package conn talks to a single Redis, a Sentinel group or a Cluster in one way: pipelines with a deadline.
package conn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// ErrUnavailable wraps failures that may pass: Redis is down, slow, full or changing its master.
var ErrUnavailable error = unavailable{}

type unavailable struct{}

func (unavailable) Error() string { return "redis is unavailable" }

// Unwrap gives the message that is safe to show. The cause is only for the log.
func (unavailable) Unwrap() error {
	return fault.New(fault.Unavailable, "redis_unavailable", "Redis is unavailable; try again shortly")
}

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
	if err := cmp.Or(c.admit(ctx), c.down()); err != nil {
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

func run(ctx context.Context, send func(context.Context, func(redis.Pipeliner)) error, script *Script, keys []string, args []any) (cmd *redis.Cmd) {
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

func firstFailure(ctx context.Context, cmds []redis.Cmder) error {
	for _, cmd := range cmds {
		if err := cmd.Err(); err != nil && !errors.Is(err, redis.Nil) {
			return classify(ctx, err)
		}
	}
	return nil
}

func isReply(err error) bool {
	_, ok := errors.AsType[redis.Error](err)
	return ok
}

func classify(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if !isReply(err) || mayPass(err) {
		return asOutage(err)
	}
	return fmt.Errorf("redis: %w", err)
}

// Redis before 7.0 buries the code of an error raised inside a script, so the whole text is searched.
var passingCodes = regexp.MustCompile(
	`\b(LOADING|READONLY|CLUSTERDOWN|TRYAGAIN|MASTERDOWN|NOREPLICAS|OOM|MISCONF|BUSY|NOAUTH|WRONGPASS|MOVED|ASK)\b|max number of clients|unauthenticated`)

func mayPass(err error) bool { return passingCodes.MatchString(err.Error()) }

func isLoading(err error) bool { return redis.HasErrorPrefix(err, "LOADING") }

// asOutage is an error of the kind [fault.Unavailable]. It names the cause where waiting alone will not help.
func asOutage(cause error) error {
	var named error
	switch passingCodes.FindString(cause.Error()) {
	case "OOM":
		named = fault.New(fault.Unavailable, "redis_full", "Redis is full; raise its maxmemory (--redis-max-mb for the private one), or delete an event")
	case "MISCONF":
		named = fault.New(fault.Unavailable, "redis_disk_failing", "Redis cannot write to its disk, which may be full")
	default:
		return fmt.Errorf("%w: %w", ErrUnavailable, cause)
	}
	return fmt.Errorf("%w (%w)", named, cause)
}
