package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/codec"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/lru"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// Tokens lets a user's own phone or browser call the API. A token is signed, and nothing is stored for it.
type Tokens struct {
	space    *keyspace.Space
	keys     *APIKeys
	limiters *lru.Cache[*rate.Limiter] // by user
}

// Token is a bearer token for one user.
type Token struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

const (
	usualTokenSeconds = 3600
	maxTokenSeconds   = 7 * 24 * 3600
	// Each server takes this many requests a second for one user, and a burst of some more.
	tokenRate, tokenBurst = 5, 30
)

// It has one entry, from the first token on. Without it, a token would let its holder guess at a weak admin token.
var tokenSecretSection = &config.Section[string]{Name: "token-secret", Remembered: true}

type claims struct {
	jwt.RegisteredClaims
	// Erased is when the ID had last been erased, so that a later erasure ends the token whatever the servers' clocks say.
	Erased string `json:"erased,omitempty"`
}

// makerOf names a key in the tokens that it makes, and gives nothing of it away.
func makerOf(secret, keyDigest string) string { return codec.Digest(secret + keyDigest)[:16] }

// IsToken tells a user token from an API key.
func (t *Tokens) IsToken(bearer string) bool {
	return strings.HasPrefix(bearer, "eyJ") && strings.Count(bearer, ".") == 2 && codec.Digest(bearer) != t.keys.adminDigest
}

// Issue makes a token for a user, who need not be known. It lasts some seconds, an hour by default, and ends
// when the API key with this secret is revoked or the user is erased. The key needs the scope checkins.
func (t *Tokens) Issue(ctx context.Context, keySecret, user string, seconds int) (Token, error) {
	seconds = cmp.Or(seconds, usualTokenSeconds)
	if err := valid.User(user); err != nil {
		return Token{}, err
	}
	if err := valid.Range("seconds", "the seconds that a token lasts", seconds, 1, maxTokenSeconds); err != nil {
		return Token{}, err
	}
	c, erased, err := t.read(ctx, user)
	if err != nil {
		return Token{}, err
	}
	if _, err := t.keys.holder(c, keySecret, ScopeCheckins); err != nil {
		return Token{}, err
	}
	secret, err := t.secret(ctx, c)
	if err != nil {
		return Token{}, err
	}
	expires := t.keys.catalog.Clock.Now().Add(time.Duration(seconds) * time.Second).Truncate(time.Second)
	registered := jwt.RegisteredClaims{
		Subject:   user,
		Issuer:    makerOf(secret, codec.Digest(keySecret)),
		ExpiresAt: jwt.NewNumericDate(expires),
	}
	unsigned := jwt.NewWithClaims(jwt.SigningMethodHS256, claims{RegisteredClaims: registered, Erased: erased})
	signed, err := unsigned.SignedString([]byte(secret))
	return Token{Token: signed, ExpiresAt: expires}, err
}

func (t *Tokens) secret(ctx context.Context, c *config.Config) (string, error) {
	secret, exists := tokenSecretSection.Get(c, "")
	if exists {
		return secret, nil
	}
	err := t.keys.catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		secret, exists = tokenSecretSection.Get(c, "")
		if !exists {
			secret = rand.Text() + rand.Text()
			tokenSecretSection.Put(e, "", secret)
		}
		return nil
	})
	return secret, err
}

// read returns the config and a user's latest erasure, in one round trip.
func (t *Tokens) read(ctx context.Context, user string) (c *config.Config, erased string, err error) {
	var reply *redis.StringCmd
	c, err = t.keys.catalog.FreshWith(ctx, func(p redis.Pipeliner) {
		reply = p.HGet(ctx, directory.Erased.In(t.space.ShardOf(user)), codec.Digest(user))
	})
	if err != nil {
		return nil, "", err
	}
	return c, reply.Val(), nil
}

// UncheckedError is the outage that kept a token from being checked to the end. The token is good unless its user has been erased.
type UncheckedError struct {
	User string
	// Since is the first instant at which an erasure ends the token.
	Since  time.Time
	outage error
}

func (e *UncheckedError) Error() string { return e.outage.Error() }
func (e *UncheckedError) Unwrap() error { return e.outage }

func (c claims) unchecked(outage error) error {
	millis, _ := strconv.ParseInt(c.Erased, 10, 64) // 0 if the ID had never been erased
	return &UncheckedError{User: c.Subject, Since: time.UnixMilli(millis + 1).UTC(), outage: outage}
}

// Verify returns the user of a token that is valid now, and within its rate. While Redis is down it fails,
// with an [*UncheckedError] if the token is good as far as this process knows.
func (t *Tokens) Verify(ctx context.Context, token string) (user string, err error) {
	c, now := t.keys.catalog.Last(), t.keys.catalog.Clock.Now
	if !tokenSecretSection.Has(c, "") { // another server may have made the first token just now
		c, err = t.keys.catalog.Fresh(ctx)
		if err != nil {
			return "", err
		}
	}
	var held claims
	secret, hasSecret := tokenSecretSection.Get(c, "")
	_, err = jwt.ParseWithClaims(token, &held, func(*jwt.Token) (any, error) { return []byte(secret), nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithExpirationRequired(), jwt.WithTimeFunc(now))
	switch {
	case hasSecret && errors.Is(err, jwt.ErrTokenExpired):
		return "", fault.New(fault.Unauthorized, "user_token_expired", "this user token has expired; get a new one")
	case !hasSecret || err != nil:
		return "", fault.New(fault.Unauthorized, "user_token_invalid", "this is not a user token of this store")
	case !t.limiter(held.Subject).AllowN(now(), 1):
		return "", fault.New(fault.RateLimited, "user_token_rate", "a user's tokens are limited to %d requests a second", tokenRate)
	}
	c, erased, err := t.read(ctx, held.Subject)
	if fault.CodeOf(err) == fault.Unavailable && t.hasMaker(t.keys.catalog.Last(), secret, held.Issuer) {
		return "", held.unchecked(err)
	}
	if err != nil {
		return "", err
	}
	if erased != held.Erased || !t.hasMaker(c, secret, held.Issuer) {
		return "", fault.New(fault.Unauthorized, "user_token_revoked",
			"this user token has ended, as its key was revoked or its user was erased")
	}
	return held.Subject, nil
}

func (t *Tokens) hasMaker(c *config.Config, secret, maker string) bool {
	digests := apiKeySection.Names(c)
	if t.keys.adminDigest != "" {
		digests = append(digests, t.keys.adminDigest)
	}
	return slices.ContainsFunc(digests, func(digest string) bool { return makerOf(secret, digest) == maker })
}

func (t *Tokens) limiter(user string) *rate.Limiter {
	const limiterBytes = 100
	limiter, found := t.limiters.Get(user, "")
	if !found {
		limiter = rate.NewLimiter(tokenRate, tokenBurst)
		t.limiters.Put(user, "", limiter, limiterBytes)
	}
	return limiter
}
