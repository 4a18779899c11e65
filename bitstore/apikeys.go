package bitstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Scope is something that an API key may do. None implies another.
type Scope string

// The scopes.
const (
	ScopeRead      Scope = "read"      // read users, boards, reports, audiences and flags
	ScopeCheckins  Scope = "checkins"  // check users in, and make days up
	ScopeEvents    Scope = "events"    // send events, heartbeats and marks
	ScopeEvaluate  Scope = "evaluate"  // evaluate flags
	ScopeAudiences Scope = "audiences" // save and delete audiences
	ScopeRepairs   Scope = "repairs"   // correct days and points
	ScopeAdmin     Scope = "admin"     // change flags and settings, and delete data
)

// Scopes lists every scope.
func Scopes() []Scope {
	return []Scope{ScopeRead, ScopeCheckins, ScopeEvents, ScopeEvaluate, ScopeAudiences, ScopeRepairs, ScopeAdmin}
}

// APIKeys lets programs use the HTTP API. Only a digest of each secret is stored.
type APIKeys struct {
	s           *Store
	adminDigest string
	limiters    sync.Map // by key ID, of *rate.Limiter
}

// APIKey describes a key.
type APIKey struct {
	ID     string  `json:"id"` // the secret's first characters, to recognise it by
	Name   string  `json:"name"`
	Scopes []Scope `json:"scopes"`
	// Rate is the requests a second that each server takes with this key; 0 is no limit.
	Rate    int       `json:"rate"`
	Created time.Time `json:"created"`
}

const maxAPIKeys = 1000

func newAPIKeys(s *Store, adminToken string) *APIKeys {
	k := &APIKeys{s: s}
	if adminToken != "" {
		k.adminDigest = digest(adminToken)
	}
	return k
}

// Create adds a key with the name, scopes and rate of key, and returns its secret, which cannot be read again.
func (k *APIKeys) Create(ctx context.Context, key APIKey) (secret string, err error) {
	secret = "pc_" + rand.Text() + rand.Text()[:6]
	key.ID, key.Name, key.Created = secret[:11], strings.TrimSpace(key.Name), k.s.Now().Truncate(time.Second)
	err = cmp.Or(checkRequired("name", "the name", key.Name, maxNameBytes), checkRange("rate", "the rate", key.Rate, 0, 1_000_000))
	if len(key.Scopes) == 0 {
		err = cmp.Or(err, invalid("scopes", "choose at least one scope"))
	}
	for _, scope := range key.Scopes {
		if !slices.Contains(Scopes(), scope) {
			err = cmp.Or(err, invalid("scopes", "%.40q is not a scope", scope))
		}
	}
	if err != nil {
		return "", err
	}
	return secret, k.s.configure(ctx, func(c *config, e *edit) error {
		if len(c.apiKeys) >= maxAPIKeys {
			return invalid("name", "a store holds at most %d API keys", maxAPIKeys)
		}
		put(e, apiKeySection, digest(secret), key)
		e.audit(changed("key.create", key.Name, nil, &key))
		return nil
	})
}

// List returns all keys, by name.
func (k *APIKeys) List(ctx context.Context) ([]APIKey, error) {
	c, err := k.s.freshConfig(ctx)
	if err != nil {
		return nil, err
	}
	keys := slices.SortedFunc(maps.Values(c.apiKeys), func(a, b APIKey) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	for i := range keys {
		keys[i].Scopes = slices.Clone(keys[i].Scopes)
	}
	return keys, nil
}

// Revoke deletes a key. Every server refuses it from its next request.
func (k *APIKeys) Revoke(ctx context.Context, id string) error {
	return k.s.configure(ctx, func(c *config, e *edit) error {
		for field, key := range c.apiKeys {
			if key.ID == id {
				e.remove(apiKeySection, field)
				e.audit(changed("key.revoke", key.Name, &key, nil))
				return nil
			}
		}
		return fail(NotFound, "no API key has the ID %.40q", id)
	})
}

// Authorize returns the name of the key with this secret, if it holds scope and is within its rate.
// While Redis is down it goes by the keys that it last saw.
func (k *APIKeys) Authorize(ctx context.Context, secret string, scope Scope) (name string, err error) {
	c, outage := k.s.freshConfig(ctx)
	if CodeOf(outage) == Unavailable {
		c = k.s.config.Load()
	} else if outage != nil {
		return "", outage
	}
	name, err = k.authorize(c, secret, scope)
	if outage != nil && secret != "" && CodeOf(err) == Unauthorized {
		return "", outage // the key may be newer than what is remembered
	}
	return name, err
}

func (k *APIKeys) authorize(c *config, secret string, scope Scope) (name string, err error) {
	hash := digest(secret)
	if hash == k.adminDigest {
		return "admin token", nil
	}
	key, exists := c.apiKeys[hash]
	switch {
	case !exists:
		return "", fail(Unauthorized, "send a valid API key as Authorization: Bearer KEY")
	case !slices.Contains(key.Scopes, scope):
		return "", fail(Forbidden, "this API key lacks the %s scope", scope)
	case key.Rate > 0 && !k.limiter(key).AllowN(k.s.clock(), 1):
		return "", fail(RateLimited, "this API key is limited to %d requests a second", key.Rate)
	}
	return "key " + key.Name, nil
}

func (k *APIKeys) limiter(key APIKey) *rate.Limiter {
	limiter, _ := k.limiters.LoadOrStore(key.ID, rate.NewLimiter(rate.Limit(key.Rate), key.Rate))
	return limiter.(*rate.Limiter)
}
