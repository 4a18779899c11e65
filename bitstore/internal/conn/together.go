package conn

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// togetherKey finds, in a context, where a client's commands go to share a round trip.
type togetherKey struct{ client *Client }

type sharedTrip struct {
	cmds []redis.Cmder
	done chan struct{}
}

// Together runs reads side by side, and sends the nth round trip of each as one. So it takes as many as the longest of them.
// Each has to use its context for one round trip at a time, and must not wait for another.
func (c *Client) Together(ctx context.Context, reads ...func(context.Context) error) error {
	arrivals, failures := make(chan *sharedTrip), make([]error, len(reads))
	joined := context.WithValue(ctx, togetherKey{c}, arrivals)
	for i, read := range reads {
		go func() {
			failures[i] = fault.Catch(func() error { return read(joined) })
			arrivals <- nil
		}()
	}
	for running := len(reads); running > 0; {
		var trips []*sharedTrip
		p := c.redis.Pipeline()
		for range running {
			if trip := <-arrivals; trip != nil {
				trips = append(trips, trip)
				_ = p.BatchProcess(ctx, trip.cmds...) // only queues
			}
		}
		running = len(trips)
		if running > 0 {
			c.exec(ctx, p)
		}
		for _, trip := range trips {
			close(trip.done)
		}
	}
	for _, err := range failures {
		if err != nil {
			return err
		}
	}
	return nil
}

// send executes a pipeline, with others if the context is from [Client.Together].
func (c *Client) send(ctx context.Context, p redis.Pipeliner) {
	arrivals, isJoined := ctx.Value(togetherKey{c}).(chan *sharedTrip)
	if !isJoined {
		c.exec(ctx, p)
		return
	}
	trip := &sharedTrip{p.Cmds(), make(chan struct{})}
	arrivals <- trip
	<-trip.done
}
