package wallet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/ledger"
)

// A lane is a queue with its own senders, so that neither waits for the other.
type lane struct {
	*ledger.Queue
	pause, failure *keyspace.Kind // the latter has the cause of the latest failed delivery
	senders        int
}

var (
	rewards   = newLane("webhook", ledger.Rewards, 16)
	reminders = newLane("reminders", ledger.Reminders, 32)
)

func newLane(name string, queue *ledger.Queue, senders int) *lane {
	key := func(suffix string) *keyspace.Kind {
		return kinds.Add(keyspace.Kind{
			Name:   name + suffix,
			Meta:   true,
			Type:   keyspace.String,
			Backup: keyspace.NotCopied,
			Erase:  keyspace.HoldsNoUser,
			Usage:  keyspace.StaysSmall,
		})
	}
	return &lane{Queue: queue, pause: key("-pause"), failure: key("-failure"), senders: senders}
}

const (
	// deliveryTimeout bounds one try.
	deliveryTimeout = 15 * time.Second

	messagesPerClaim = 8
	// The lease outlasts a claim whose every try times out, so another server takes over only from a dead one.
	claimLease = (messagesPerClaim + 1) * deliveryTimeout
	firstRetry = 5 * time.Second
	lastRetry  = time.Hour
)

// Poster delivers one message.
//
// A failure with the methods RetryAfter() time.Duration and Gone() bool pauses delivery: for that long,
// or until the webhook is set again.
type Poster func(context.Context, Webhook, Message) error

// Sender delivers one grant. Its failures are those of a [Poster].
type Sender func(context.Context, Webhook, Grant) error

// Deliver is [Webhooks.DeliverRewards] for a webhook that gets only grants.
func (w *Webhooks) Deliver(ctx context.Context, send Sender) (int, error) {
	return w.DeliverRewards(ctx, func(ctx context.Context, hook Webhook, m Message) error {
		if m.Type != RewardGranted {
			return fmt.Errorf("a program that sends only grants took a %s", m.Type)
		}
		grant, err := codec.Decode[Grant](string(m.Data))
		if err != nil {
			return err
		}
		grant.At = m.At
		return send(ctx, hook, grant)
	})
}

// DeliverRewards hands some of the grants and milestones that are due to post, from several goroutines, and returns how many
// were delivered. A try has 15 seconds. A message that fails is due again within 5 seconds, then within twice as long
// each time, up to an hour. Each is delivered at least once, however many processes call this.
func (w *Webhooks) DeliverRewards(ctx context.Context, post Poster) (int, error) {
	return w.deliver(ctx, rewards, post, func(_ context.Context, _ *keyspace.Shard, f fields) (Message, bool, error) {
		return w.rewardMessage(f), true, nil
	})
}

// prepare makes a queued message ready to post, and says whether it is still wanted.
type prepare func(context.Context, *keyspace.Shard, fields) (m Message, isWanted bool, err error)

// round is one call's work on a lane.
type round struct {
	*Webhooks
	lane    *lane
	hook    Webhook
	post    Poster
	prepare prepare
	done    atomic.Int64
	paused  atomic.Pointer[pause]
}

func (w *Webhooks) deliver(ctx context.Context, l *lane, post Poster, prepare prepare) (int, error) {
	hook, err := w.Get(ctx)
	if err != nil || hook.URL == "" {
		return 0, err
	}
	due := make([]*redis.IntCmd, len(w.space.Shards))
	var pauseOf func(Webhook) *pause
	err = w.space.DB.Pipe(ctx, func(p redis.Pipeliner) {
		pauseOf = w.queuePause(ctx, p, l)
		for i, sh := range w.space.Shards {
			due[i] = p.ZCount(ctx, l.Due.In(sh), "-inf", strconv.FormatInt(w.clock.Now().UnixMilli(), 10))
		}
	})
	if err != nil || pauseOf(hook) != nil {
		return 0, err
	}
	r := &round{Webhooks: w, lane: l, hook: hook, post: post, prepare: prepare}
	var group errgroup.Group
	group.SetLimit(l.senders)
	for i, sh := range w.space.Shards {
		if due[i].Val() > 0 {
			group.Go(func() error { return fault.Catch(func() error { return r.deliverShard(ctx, sh) }) })
		}
	}
	err = group.Wait()
	delivered := int(r.done.Load())
	var pauseErr error
	if p := r.paused.Load(); p != nil { // the receiver's wish holds even if a shard has failed
		pauseErr = w.beginPause(context.WithoutCancel(ctx), l, p)
	}
	if err != nil {
		return delivered, err
	}
	return delivered, pauseErr
}

var claimScript = scripts.Script("claim")

func (r *round) deliverShard(ctx context.Context, sh *keyspace.Shard) error {
	now := r.clock.Now()
	keys := append(r.lane.Keys(sh), r.lane.Tries.In(sh))
	claims, err := sh.DB.Run(ctx, claimScript, keys, now.UnixMilli(), now.Add(claimLease).UnixMilli(), messagesPerClaim).Slice()
	if err != nil {
		return err
	}
	var failures []error // one message must not hold the others back until the lease ends
	for _, claim := range claims {
		reply, f := claim.([]any), fields{}
		tries, _ := strconv.Atoi(reply[1].(string))
		for pair := range slices.Chunk(reply[2:], 2) {
			f[pair[0].(string)] = pair[1].(string)
		}
		failures = append(failures, r.try(ctx, sh, reply[0].(string), tries, f))
	}
	return cmp.Or(failures...)
}

func (r *round) try(ctx context.Context, sh *keyspace.Shard, id string, tries int, f fields) error {
	m, isWanted, err := r.prepare(ctx, sh, f)
	if err != nil {
		return err // it is due again when the lease ends
	}
	var failure error
	var tried *Delivery
	if p := r.paused.Load(); p != nil {
		failure = errors.New(p.Cause)
	} else if isWanted {
		tried, failure = r.postOnce(ctx, r.hook, r.post, m, tries)
		if failure != nil {
			r.paused.CompareAndSwap(nil, r.pauseFor(r.hook, failure))
		}
	}
	if failure == nil {
		r.done.Add(1)
	}
	// Settled even while shutting down, so that a restart neither waits for the lease nor sends it again.
	ctx = context.WithoutCancel(ctx)
	return sh.DB.Pipe(ctx, func(p redis.Pipeliner) {
		if failure == nil {
			r.lane.Remove(ctx, p, sh, id)
		} else {
			wait := min(firstRetry<<min(tries-1, 20), lastRetry)
			wait -= rand.N(wait / 2) // so that messages which failed together do not all come back together
			p.ZAddXX(ctx, r.lane.Due.In(sh), redis.Z{Score: float64(r.clock.Now().Add(wait).UnixMilli()), Member: id})
			p.Set(ctx, r.lane.failure.In(r.space.Meta), failure.Error(), 2*lastRetry)
		}
		if tried != nil {
			r.remember(ctx, p, tried)
		}
	})
}
