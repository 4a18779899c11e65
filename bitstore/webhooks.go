package bitstore

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// Webhooks holds the address that is told of rewards, and the grants that still have to reach it.
type Webhooks struct{ s *Store }

// Webhook says where grants go. With no URL, none are queued, and those already queued wait.
type Webhook struct {
	URL    string `json:"url"`
	Secret string `json:"secret" doc:"The signing secret, as Standard Webhooks writes it."`
}

// Get returns the webhook.
func (w *Webhooks) Get(ctx context.Context) (Webhook, error) {
	c, err := w.s.freshConfig(ctx)
	if err != nil {
		return Webhook{}, err
	}
	return c.webhook, nil
}

// Set changes the webhook's URL, or with "" removes it. The secret is made when a URL is first set,
// and is kept until it is removed.
func (w *Webhooks) Set(ctx context.Context, address string) (hook Webhook, err error) {
	if err := checkText("url", "the URL", address, 2000); err != nil {
		return hook, err
	}
	if u, err := url.Parse(address); address != "" && (err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https")) {
		return hook, invalid("url", "the webhook must be an http:// or https:// URL")
	}
	err = w.s.configure(ctx, func(c *config, e *edit) error {
		if hook = c.webhook; hook.URL == address {
			return nil
		}
		if hook.URL = address; address == "" {
			hook.Secret = ""
		} else if hook.Secret == "" {
			hook.Secret = "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()+rand.Text()[:6]))
		}
		put(e, webhookSection, "", hook)
		e.audit(AuditEntry{Action: "webhook.change", Before: hostOf(c.webhook.URL), After: hostOf(address)})
		return nil
	})
	return hook, err
}

// hostOf leaves out the parts of a URL that may hold a secret.
func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil || address == "" {
		return "none"
	}
	return u.Scheme + "://" + u.Host + "/…"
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
	lengths, heads := make([]*redis.IntCmd, len(w.s.shards)), make([]*redis.XMessageSliceCmd, len(w.s.shards))
	var failure *redis.StringCmd
	err := w.s.db.Pipe(ctx, func(p redis.Pipeliner) {
		failure = p.Get(ctx, w.s.meta.webhookFailure())
		for i, sh := range w.s.shards {
			lengths[i], heads[i] = p.XLen(ctx, sh.keys.outbox()), p.XRangeN(ctx, sh.keys.outbox(), "-", "+", 1)
		}
	})
	if err != nil {
		return Backlog{}, err
	}
	var backlog Backlog
	for i := range w.s.shards {
		backlog.Waiting += int(lengths[i].Val())
		for _, head := range heads[i].Val() {
			seconds, _ := strconv.ParseInt(fmt.Sprint(head.Values["at"]), 10, 64)
			if at := time.Unix(seconds, 0).In(w.s.zone); backlog.Oldest.IsZero() || at.Before(backlog.Oldest) {
				backlog.Oldest, backlog.LastFailure = at, failure.Val()
			}
		}
	}
	return backlog, nil
}
