package conn

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// A round trip costs far more than a small command, so callers at the same moment share one. A lone caller never waits.
// Others queue up while pipelines are under way, and go when all are back or when they are enough to be worth another:
// then Redis works while Go does.
const (
	worthATrip  = 16
	maxGathered = 128
	maxUnderWay = 8
	// After this long, callers wait no more, so that a dead connection does not hold up everyone.
	patience = 10 * time.Millisecond
)

// request has either commands of its own, or a call that is merged with others.
type request struct {
	fill  func(redis.Pipeliner)
	call  Call
	place int // of the call's result in the reply

	cmds []redis.Cmder
	err  error
	done sync.WaitGroup
}

type queue struct {
	sync.Mutex
	waiting  []*request
	underWay int
	lastSent time.Time
	hasAlarm bool
}

// takeDue changes the queue, and returns the requests that its caller has to send now, if any.
func (c *Client) takeDue(change func(*queue)) (batch []*request) {
	q := &c.queue
	q.Lock()
	defer q.Unlock()
	change(q)
	n := min(len(q.waiting), maxGathered)
	if n > 0 && q.underWay < maxUnderWay && (q.underWay == 0 || n >= worthATrip || time.Since(q.lastSent) > patience) {
		batch = q.waiting[:n:n]
		q.waiting = q.waiting[n:]
		q.underWay++
		q.lastSent = time.Now()
	}
	if len(q.waiting) > 0 && !q.hasAlarm {
		q.hasAlarm = true
		time.AfterFunc(patience, c.sendOverdue)
	}
	return batch
}

func (c *Client) sendOverdue() {
	if batch := c.takeDue(func(q *queue) { q.hasAlarm = false }); batch != nil {
		c.sendGathered(batch)
	}
}

// Share is [Client.Pipe] for a few quick commands on a hot path. Once queued, they are sent even if ctx ends.
func (c *Client) Share(ctx context.Context, fill func(redis.Pipeliner)) error {
	if !c.shares() {
		return c.Pipe(ctx, fill)
	}
	return c.share(ctx, &request{fill: fill})
}

// In a Cluster, one node that hangs must not hold up the others.
func (c *Client) shares() bool { return !c.clustered && !c.readOnly }

func (c *Client) share(ctx context.Context, r *request) error {
	if err := c.admit(ctx); err != nil {
		return err
	}
	r.done.Add(1)
	if batch := c.takeDue(func(q *queue) { q.waiting = append(q.waiting, r) }); batch != nil {
		c.sendGathered(batch)
	}
	r.done.Wait()
	if r.err != nil {
		return r.err
	}
	return firstFailure(context.WithoutCancel(ctx), r.cmds)
}

func (c *Client) sendGathered(batch []*request) {
	err := c.execGathered(batch)
	for _, r := range batch {
		r.err = cmp.Or(r.err, err)
		r.done.Done()
	}
	if next := c.takeDue(func(q *queue) { q.underWay-- }); next != nil {
		go c.sendGathered(next)
	}
}

func (c *Client) execGathered(batch []*request) error {
	if err := c.down(); err != nil {
		return err
	}
	return fault.Catch(func() error {
		c.exec(context.Background(), c.pipelineOf(batch))
		return nil
	})
}

func (c *Client) pipelineOf(batch []*request) redis.Pipeliner {
	p, merging := c.redis.Pipeline(), mergers{}
	for _, r := range batch {
		if r.fill == nil {
			merging.add(p, r)
			continue
		}
		from := p.Len()
		r.err = fault.Catch(func() error {
			r.fill(p)
			return nil
		})
		r.cmds = p.Cmds()[from:]
	}
	for _, alike := range merging {
		queueMerged(p, alike)
	}
	return p
}
