package bitstore

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
)

var claimGrantsScript = script("claim_grants")

// Grant is a reward that was paid.
type Grant struct {
	ID     string    `json:"id"` // the same at every try
	User   string    `json:"user"`
	Date   Day       `json:"date"`
	At     time.Time `json:"at"`
	Points int       `json:"points"` // the bonus included
	Bonus  int       `json:"bonus"`
	Streak int       `json:"streak"`
}

const (
	// deliveryTimeout bounds one try.
	deliveryTimeout = 15 * time.Second

	concurrentDeliveries = 16
	grantsAClaim         = 8
	// The lease outlasts a claim whose every try times out, so another server takes over only from a dead one.
	grantLease = (grantsAClaim + 1) * deliveryTimeout
	firstRetry = 5 * time.Second
	lastRetry  = time.Hour
)

// Sender delivers one grant.
type Sender func(context.Context, Webhook, Grant) error

// Deliver hands some of the grants that are due to send, from several goroutines, and returns how many were
// delivered. A try has 15 seconds. A grant that fails is due again after 5 seconds, then after twice as long
// each time, up to an hour. Each is delivered at least once, however many processes call this.
func (w *Webhooks) Deliver(ctx context.Context, send Sender) (int, error) {
	hook, err := w.Get(ctx)
	if err != nil || hook.URL == "" {
		return 0, err
	}
	due := make([]*redis.IntCmd, len(w.s.shards))
	err = w.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		for i, sh := range w.s.shards {
			due[i] = p.ZCount(ctx, sh.keys.outboxDue(), "-inf", strconv.FormatInt(w.s.Now().UnixMilli(), 10))
		}
	})
	if err != nil {
		return 0, err
	}
	var delivered atomic.Int64
	var group errgroup.Group
	group.SetLimit(concurrentDeliveries)
	for i, sh := range w.s.shards {
		if due[i].Val() > 0 {
			group.Go(func() error {
				return w.deliverShard(ctx, sh, func(ctx context.Context, g Grant) error {
					err := send(ctx, hook, g)
					if err == nil {
						delivered.Add(1)
					}
					return err
				})
			})
		}
	}
	err = group.Wait()
	return int(delivered.Load()), err
}

func (w *Webhooks) deliverShard(ctx context.Context, sh *shard, send func(context.Context, Grant) error) error {
	k, now := sh.keys, w.s.Now()
	claims, err := w.s.db.Run(ctx, claimGrantsScript, []string{k.outbox(), k.outboxDue(), k.outboxTries()},
		now.UnixMilli(), now.Add(grantLease).UnixMilli(), grantsAClaim).Slice()
	for _, claim := range claims {
		reply := claim.([]any)
		id, fields := reply[0].(string), map[string]string{}
		tries, _ := strconv.Atoi(reply[1].(string))
		for pair := range slices.Chunk(reply[2:], 2) {
			fields[pair[0].(string)] = pair[1].(string)
		}
		try, cancel := context.WithTimeout(ctx, deliveryTimeout)
		failure := send(try, w.parseGrant(fields))
		cancel()
		// Settled even while shutting down, so that a restart neither waits for the lease nor sends it again.
		err = cmp.Or(err, w.settle(context.WithoutCancel(ctx), k, id, tries, failure))
	}
	return err
}

func (w *Webhooks) settle(ctx context.Context, k shardKeys, id string, tries int, failure error) error {
	return w.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		if failure == nil {
			k.forgetGrant(ctx, p, id)
			return
		}
		wait := min(firstRetry<<min(tries-1, 20), lastRetry)
		p.ZAddXX(ctx, k.outboxDue(), redis.Z{Score: float64(w.s.Now().Add(wait).UnixMilli()), Member: id})
		p.Set(ctx, w.s.meta.webhookFailure(), failure.Error(), 2*lastRetry)
	})
}

func (k shardKeys) forgetGrant(ctx context.Context, p redis.Pipeliner, id string) {
	p.XDel(ctx, k.outbox(), id)
	p.ZRem(ctx, k.outboxDue(), id)
	p.HDel(ctx, k.outboxTries(), id)
}

// parseGrant reads the fields of a stream entry.
func (w *Webhooks) parseGrant(fields map[string]string) Grant {
	number := func(name string) int { n, _ := strconv.Atoi(fields[name]); return n }
	return Grant{
		ID: "grant_" + digest(fields["token"] + fields["day"] + fields["user"])[:24], User: fields["user"], Date: Day(number("day")),
		At: time.Unix(int64(number("at")), 0).In(w.s.zone), Points: number("points"), Bonus: number("bonus"), Streak: number("streak"),
	}
}
