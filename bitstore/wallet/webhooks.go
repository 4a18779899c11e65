// Package wallet tells a webhook of the points that users earn.
package wallet

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/calendar"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/outbox"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

var kinds keyspace.Kinds

// The cause of the latest failed delivery.
var failureKey = kinds.Add(keyspace.Kind{
	Name: "webhook-failure", Meta: true, Type: keyspace.String, Backup: keyspace.NotCopied, Erase: keyspace.HoldsNoUser, Usage: keyspace.StaysSmall,
})

// Declarations is for package bitstore.
func Declarations() subject.Declarations {
	return subject.Declarations{Kinds: slices.Concat(outbox.Kinds, kinds), Sections: []config.AnySection{outbox.Section}}
}

// New is for package bitstore.
func New(space *keyspace.Space, cat *catalog.Catalog) *Webhooks {
	return &Webhooks{space, cat, cat.Clock}
}

// Webhooks holds the address that is told of rewards, and the grants that still have to reach it.
type Webhooks struct {
	space   *keyspace.Space
	catalog *catalog.Catalog
	clock   *calendar.Clock
}

// Webhook says where grants go. With no URL, none are queued, and those already queued wait.
type Webhook struct {
	URL    string `json:"url"`
	Secret string `json:"secret" doc:"The signing secret, as Standard Webhooks writes it."`
}

// Get returns the webhook.
func (w *Webhooks) Get(ctx context.Context) (Webhook, error) {
	c, err := w.catalog.Fresh(ctx)
	if err != nil {
		return Webhook{}, err
	}
	return Webhook(outbox.WebhookOf(c)), nil
}

// Set changes the webhook's URL, or with "" removes it. The secret is made when a URL is first set,
// and is kept until it is removed. Setting any URL ends a pause that the receiver asked for.
func (w *Webhooks) Set(ctx context.Context, address string) (hook Webhook, err error) {
	if err := valid.Text("url", "the URL", address, 2000); err != nil {
		return hook, err
	}
	if u, err := url.Parse(address); address != "" && (err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https")) {
		return hook, fault.Input("url", "webhook_not_http", "the webhook must be an http:// or https:// URL")
	}
	err = w.catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		if hook = Webhook(outbox.WebhookOf(c)); hook.URL == address {
			return nil
		}
		if hook.URL = address; address == "" {
			hook.Secret = ""
		} else if hook.Secret == "" {
			hook.Secret = "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()+rand.Text()[:6]))
		}
		outbox.Section.Put(e, "", outbox.Webhook(hook))
		e.Audit(audit.Entry{Action: "webhook.change", Before: hostOf(outbox.WebhookOf(c).URL), After: hostOf(address)})
		return nil
	})
	if err == nil {
		err = w.space.DB.Pipe(ctx, func(p redis.Pipeliner) { p.Del(ctx, pauseKey.In(w.space.Meta)) })
	}
	return hook, err
}

// hostOf leaves out the parts of a URL that may hold a secret.
func hostOf(address string) []audit.Fact {
	u, err := url.Parse(address)
	if err != nil || address == "" {
		return audit.State("none")
	}
	return audit.Value("webhook_host", u.Scheme+"://"+u.Host)
}

// Backlog describes the grants that have not been delivered.
type Backlog struct {
	Waiting int       `json:"waiting"`
	Oldest  time.Time `json:"oldest,omitzero" required:"false"`
	// LastFailure is the cause of the latest failed delivery, while any grant is waiting.
	LastFailure string `json:"last_failure,omitempty"`
}

// Backlog describes the grants that have not been delivered.
func (w *Webhooks) Backlog(ctx context.Context) (Backlog, error) {
	lengths, heads := make([]*redis.IntCmd, len(w.space.Shards)), make([]*redis.XMessageSliceCmd, len(w.space.Shards))
	var failure, stored *redis.StringCmd
	err := w.space.DB.Pipe(ctx, func(p redis.Pipeliner) {
		failure, stored = p.Get(ctx, failureKey.In(w.space.Meta)), p.Get(ctx, pauseKey.In(w.space.Meta))
		for i, sh := range w.space.Shards {
			lengths[i], heads[i] = p.XLen(ctx, outbox.Grants.In(sh)), p.XRangeN(ctx, outbox.Grants.In(sh), "-", "+", 1)
		}
	})
	if err != nil {
		return Backlog{}, err
	}
	var backlog Backlog
	for i := range w.space.Shards {
		backlog.Waiting += int(lengths[i].Val())
		for _, head := range heads[i].Val() {
			seconds, _ := strconv.ParseInt(fmt.Sprint(head.Values["at"]), 10, 64)
			if at := time.Unix(seconds, 0).In(w.clock.Zone); backlog.Oldest.IsZero() || at.Before(backlog.Oldest) {
				backlog.Oldest, backlog.LastFailure = at, failure.Val()
			}
		}
	}
	if p := w.inForce(stored, Webhook(outbox.WebhookOf(w.catalog.Last()))); p != nil && backlog.Waiting > 0 {
		backlog.LastFailure = p.Cause
	}
	return backlog, nil
}
