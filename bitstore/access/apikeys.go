package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// Scope is something that an API key may do. None implies another.
type Scope string

// The scopes.
const (
	ScopeRead        Scope = "read"        // read users, boards, reports, audiences and flags
	ScopeCheckins    Scope = "checkins"    // check users in, make days up, and make user tokens
	ScopeEvents      Scope = "events"      // send events, heartbeats and marks
	ScopeTrack       Scope = "track"       // send events that earn nothing; a key with only this may be published
	ScopeEvaluate    Scope = "evaluate"    // evaluate flags
	ScopeDefinitions Scope = "definitions" // fetch the rules and lists of flags, to evaluate them in an SDK
	ScopeAudiences   Scope = "audiences"   // save and delete audiences
	ScopeRepairs     Scope = "repairs"     // correct days and points
	ScopePoints      Scope = "points"      // spend, refund and give points
	ScopeFlags       Scope = "flags"       // change flags and their ramps, which admin allows too
	ScopeAdmin       Scope = "admin"       // change flags and settings, and delete data
)

// Scopes lists every scope.
func Scopes() []Scope {
	return []Scope{
		ScopeRead, ScopeCheckins, ScopeEvents, ScopeTrack, ScopeEvaluate, ScopeDefinitions,
		ScopeAudiences, ScopeRepairs, ScopePoints, ScopeFlags, ScopeAdmin,
	}
}

// APIKeys lets programs use the HTTP API. Only a digest of each secret is stored.
type APIKeys struct {
	catalog     *catalog.Catalog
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
	// CreatedBy cannot approve what the key asks for.
	CreatedBy string `json:"created_by,omitempty"`
	// DailyNewIDs is how many IDs that the store has never seen the scope track may send a day.
	DailyNewIDs int `json:"daily_new_ids,omitempty"`
}

// UsualDailyNewIDs is the default of [APIKey.DailyNewIDs].
const UsualDailyNewIDs = 200_000

const maxAPIKeys = 1000

// The keys, by the digests of their secrets.
var apiKeySection = &config.Section[APIKey]{Name: "key", Cached: true, Remembered: true}

func (key APIKey) check() error {
	if err := valid.Required("name", "the name", key.Name, valid.MaxNameBytes); err != nil {
		return err
	}
	if err := valid.Range("rate", "the rate", key.Rate, 0, 1_000_000); err != nil {
		return err
	}
	if err := valid.Range("daily_new_ids", "the new IDs a day", key.DailyNewIDs, 0, 100_000_000); err != nil {
		return err
	}
	if len(key.Scopes) == 0 {
		return fault.Input("scopes", "scopes_empty", "choose at least one scope")
	}
	for _, scope := range key.Scopes {
		if !slices.Contains(Scopes(), scope) {
			return fault.Input("scopes", "scope_unknown", "%.40q is not a scope", scope)
		}
	}
	return nil
}

// Create adds a key with the name, scopes and rate of key, and returns its secret, which cannot be read again.
func (k *APIKeys) Create(ctx context.Context, key APIKey) (secret string, err error) {
	secret = "pc_" + rand.Text() + rand.Text()[:6]
	key.ID = secret[:11]
	key.Name = strings.TrimSpace(key.Name)
	key.Created = k.catalog.Clock.Now().Truncate(time.Second)
	key.CreatedBy = audit.Actor(ctx)
	if slices.Contains(key.Scopes, ScopeTrack) {
		key.DailyNewIDs = cmp.Or(key.DailyNewIDs, UsualDailyNewIDs)
	} else {
		key.DailyNewIDs = 0
	}
	if err := key.check(); err != nil {
		return "", err
	}
	return secret, k.catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		if len(apiKeySection.In(c)) >= maxAPIKeys {
			return fault.Input("name", "too_many_keys", "a store holds at most %d API keys", maxAPIKeys)
		}
		apiKeySection.Put(e, codec.Digest(secret), key)
		e.Audit(audit.Changed("key.create", key.Name, nil, &key))
		return nil
	})
}

// List returns all keys, by name.
func (k *APIKeys) List(ctx context.Context) (keys []APIKey, err error) {
	c, err := k.catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	for _, entry := range apiKeySection.In(c) {
		key := *entry.Value
		key.Scopes = slices.Clone(key.Scopes)
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b APIKey) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return keys, nil
}

// Revoke deletes a key. Every server refuses it from its next request.
func (k *APIKeys) Revoke(ctx context.Context, id string) error {
	return k.catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		for _, entry := range apiKeySection.In(c) {
			if key := entry.Value; key.ID == id {
				apiKeySection.Remove(e, entry.Name)
				e.Audit(audit.Changed("key.revoke", key.Name, key, nil))
				return nil
			}
		}
		return fault.New(fault.NotFound, "key_not_found", "no API key has the ID %.40q", id)
	})
}

// Authorize returns the name of the key with this secret, if it holds scope and is within its rate.
// While Redis is down it goes by the keys that it last saw.
func (k *APIKeys) Authorize(ctx context.Context, secret string, scope Scope) (name string, err error) {
	read := k.catalog.Fresh
	if scope == ScopeCheckins || scope == ScopeEvents {
		read = k.catalog.Cached
	}
	c, outage := read(ctx)
	if fault.CodeOf(outage) == fault.Unavailable {
		c = k.catalog.Last()
	} else if outage != nil {
		return "", outage
	}
	name, err = k.authorize(c, secret, scope)
	if outage != nil && secret != "" && fault.CodeOf(err) == fault.Unauthorized {
		return "", outage // the key may be newer than what is remembered
	}
	return name, err
}

// AuthorizeAny is [APIKeys.Authorize] for the first of some scopes that the key holds. It returns the key and that scope.
func (k *APIKeys) AuthorizeAny(ctx context.Context, secret string, scopes ...Scope) (APIKey, Scope, error) {
	_, err := k.Authorize(ctx, secret, scopes[0])
	if fault.CodeOf(err) != fault.Forbidden {
		key, _ := k.holder(k.catalog.Last(), secret, scopes[0]) // its failure is that of Authorize
		return key, scopes[0], err
	}
	c := k.catalog.Last()
	for _, scope := range scopes[1:] {
		if key, lacks := k.holder(c, secret, scope); lacks == nil {
			_, err := k.authorize(c, secret, scope)
			return key, scope, err
		}
	}
	return APIKey{}, "", err
}

// Holds reports whether a key that has just been authorized has another scope too.
func (k *APIKeys) Holds(secret string, scope Scope) bool {
	_, err := k.holder(k.catalog.Last(), secret, scope)
	return err == nil
}

func (k *APIKeys) authorize(c *config.Config, secret string, scope Scope) (name string, err error) {
	key, err := k.holder(c, secret, scope)
	switch {
	case err != nil:
		return "", err
	case key.ID == "":
		return "admin token", nil
	case key.Rate > 0 && !k.limiter(key).AllowN(k.catalog.Clock.Now(), 1):
		return "", fault.New(fault.RateLimited, "key_rate", "this API key is limited to %d requests a second", key.Rate)
	}
	return key.actor(), nil
}

func (key APIKey) actor() string { return "key " + key.Name }

// creatorsOf returns who has made the keys that go by the name of an actor.
func creatorsOf(c *config.Config, actor string) (names []string) {
	for _, entry := range apiKeySection.In(c) {
		if entry.Value.actor() == actor && entry.Value.CreatedBy != "" {
			names = append(names, entry.Value.CreatedBy)
		}
	}
	return names
}

// holder returns the key with a secret, if it holds scope. That of the admin token is empty.
func (k *APIKeys) holder(c *config.Config, secret string, scope Scope) (APIKey, error) {
	hash := codec.Digest(secret)
	key, exists := apiKeySection.Get(c, hash)
	switch {
	case hash == k.adminDigest:
		return APIKey{}, nil
	case !exists:
		return key, fault.New(fault.Unauthorized, "key_invalid", "send a valid API key as Authorization: Bearer KEY")
	case !slices.Contains(key.Scopes, scope) && (scope != ScopeFlags || !slices.Contains(key.Scopes, ScopeAdmin)):
		return key, fault.New(fault.Forbidden, "scope_missing", "this API key lacks the %s scope", scope)
	}
	return key, nil
}

func (k *APIKeys) limiter(key APIKey) *rate.Limiter {
	limiter, _ := k.limiters.LoadOrStore(key.ID, rate.NewLimiter(rate.Limit(key.Rate), key.Rate))
	return limiter.(*rate.Limiter)
}
