package wallet

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Delivery is one try at posting a message.
type Delivery struct {
	At      time.Time `json:"at"`
	Type    string    `json:"type"`
	ID      string    `json:"id"`
	User    string    `json:"user,omitempty"`
	Try     int       `json:"try"`
	Millis  int       `json:"milliseconds" doc:"How long the receiver took."`
	Failure string    `json:"failure,omitempty"`
}

// Deliveries are the latest tries, newest first. Failures are kept apart, so that successes do not push them out.
type Deliveries struct {
	Delivered []Delivery `json:"delivered"`
	Failed    []Delivery `json:"failed"`
}

const (
	deliveriesKept    = 50
	deliveriesKeptFor = 7 * 24 * time.Hour
)

var deliveriesKey = kinds.Add(keyspace.Kind{
	Name:   "deliveries",
	Meta:   true,
	Type:   keyspace.List,
	Backup: keyspace.NotCopied,
	Erase:  keyspace.EraseByID(eraseDeliveries),
	Usage:  keyspace.StaysSmall,
	List:   keyspace.Known(func(keyspace.View) []string { return []string{"delivered", "failed"} }),
})

func (w *Webhooks) postOnce(ctx context.Context, hook Webhook, post Poster, m Message, try int) (*Delivery, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, deliveryTimeout, fmt.Errorf("no answer within %.0f seconds", deliveryTimeout.Seconds()))
	defer cancel()
	began := time.Now()
	failure := fault.Catch(func() error { return post(ctx, hook, m) })
	d := &Delivery{
		At:     w.clock.Now().Truncate(time.Second),
		Type:   m.Type,
		ID:     m.ID,
		User:   m.User,
		Try:    try,
		Millis: int(time.Since(began).Milliseconds()),
	}
	if failure != nil {
		d.Failure = fmt.Sprintf("%.300s", failure)
	}
	return d, failure
}

func (w *Webhooks) remember(ctx context.Context, p redis.Pipeliner, d *Delivery) {
	key := deliveriesKey.Named(w.space.Meta, "delivered")
	if d.Failure != "" {
		key = deliveriesKey.Named(w.space.Meta, "failed")
	}
	p.LPush(ctx, key, codec.Encode(d))
	p.LTrim(ctx, key, 0, deliveriesKept-1)
	p.Expire(ctx, key, deliveriesKeptFor)
}

func eraseDeliveries(ctx context.Context, v keyspace.View, key keyspace.Key, user string) error {
	return v.DB.EachItem(ctx, key.Name, func(_ int, texts []string) error {
		return v.DB.Pipe(ctx, func(p redis.Pipeliner) {
			for _, text := range texts {
				if d, _ := codec.Decode[Delivery](text); d.User == user {
					p.LRem(ctx, key.Name, 0, text)
				}
			}
		})
	})
}

// Deliveries returns the latest 50 that succeeded, and the latest 50 that failed.
func (w *Webhooks) Deliveries(ctx context.Context) (Deliveries, error) {
	delivered, err := w.readDeliveries(ctx, "delivered")
	if err != nil {
		return Deliveries{}, err
	}
	failed, err := w.readDeliveries(ctx, "failed")
	return Deliveries{Delivered: delivered, Failed: failed}, err
}

func (w *Webhooks) readDeliveries(ctx context.Context, name string) ([]Delivery, error) {
	list := []Delivery{}
	err := w.space.DB.EachItem(ctx, deliveriesKey.Named(w.space.Meta, name), func(_ int, texts []string) error {
		for _, text := range texts {
			d, err := codec.Decode[Delivery](text)
			if err != nil {
				return err
			}
			list = append(list, d)
		}
		return nil
	})
	return list, err
}

// SendTest posts a message of the type "test" once, now. If the receiver refuses it, the result says why.
func (w *Webhooks) SendTest(ctx context.Context, post Poster) (Delivery, error) {
	hook, err := w.Get(ctx)
	if err != nil {
		return Delivery{}, err
	}
	if hook.URL == "" {
		return Delivery{}, fault.Input("url", "webhook_missing", "no webhook is set; save its URL first")
	}
	id := messageID("test", rand.Text())
	data := struct {
		ID string `json:"id"`
	}{ID: id}
	d, _ := w.postOnce(ctx, hook, post, newMessage(Test, id, "", w.clock.Now().Truncate(time.Second), data), 1)
	return *d, w.space.DB.Pipe(ctx, func(p redis.Pipeliner) { w.remember(ctx, p, d) })
}
