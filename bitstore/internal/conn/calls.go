package conn

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"
)

// Call is one run of a script.
type Call struct {
	Script *Script
	Keys   []string
	Args   []any
}

// callsPerRoundTrip keeps a pipeline short enough for check-ins to get their turn between two of them.
const callsPerRoundTrip = 64

// RunAll runs calls in no particular order, and returns their replies in the order of calls.
// After a failure it returns the replies that it has.
func (c *Client) RunAll(ctx context.Context, calls []Call) (replies []*redis.Cmd, err error) {
	for chunk := range slices.Chunk(calls, callsPerRoundTrip) {
		err := c.Pipe(ctx, func(p redis.Pipeliner) {
			for _, call := range chunk {
				replies = append(replies, call.Script.Queue(ctx, p, call.Keys, call.Args...))
			}
		})
		if err != nil {
			return replies, err
		}
	}
	return replies, nil
}

// AddKeys adds keys to a call that is built step by step.
func (c *Call) AddKeys(keys ...string) { c.Keys = append(c.Keys, keys...) }

// AddArgs adds arguments to a call that is built step by step.
func (c *Call) AddArgs(args ...any) { c.Args = append(c.Args, args...) }
