package bitstore

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
)

// config is everything small that belongs to no user. It is one Redis hash under one version, so a single
// read tells a server whether all that it remembers still holds. A loaded config is never modified.
type config struct {
	version   string
	settings  Settings
	webhook   Webhook
	accounts  map[string]account
	apiKeys   map[string]APIKey // by the digest of the secret
	flags     map[string]Flag
	events    map[string]eventConfig
	marks     map[string]bool
	audiences map[string]Audience
	liveFlags []Flag // those not archived, by key

	confirmed atomic.Pointer[time.Time]
}

// A field of the hash is a section, a colon and a name.
const (
	versionField    = "version"
	settingsSection = "settings"
	webhookSection  = "webhook"
	accountSection  = "account"
	apiKeySection   = "key"
	flagSection     = "flag"
	eventSection    = "event"
	markSection     = "mark"
	audienceSection = "audience"
)

func parseConfig(fields map[string]string) (*config, error) {
	c := &config{
		version:   fields[versionField],
		settings:  defaultSettings(),
		accounts:  map[string]account{},
		apiKeys:   map[string]APIKey{},
		flags:     map[string]Flag{},
		events:    map[string]eventConfig{ActiveEvent: {}, CheckinEvent: {}},
		marks:     map[string]bool{},
		audiences: map[string]Audience{},
	}
	for field, value := range fields {
		var err error
		switch section, name, _ := strings.Cut(field, ":"); section {
		case settingsSection:
			err = json.Unmarshal([]byte(value), &c.settings) // on top of the defaults, for settings added since
		case webhookSection:
			c.webhook, err = decode[Webhook](value)
		case accountSection:
			c.accounts[name], err = decode[account](value)
		case apiKeySection:
			c.apiKeys[name], err = decode[APIKey](value)
		case flagSection:
			c.flags[name], err = decode[Flag](value)
		case eventSection:
			c.events[name], err = decode[eventConfig](value)
		case markSection:
			c.marks[name] = true
		case audienceSection:
			c.audiences[name], err = decode[Audience](value)
		}
		if err != nil {
			return nil, err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.flags)) {
		if !c.flags[key].Archived {
			c.liveFlags = append(c.liveFlags, c.flags[key])
		}
	}
	return c, nil
}

// freshConfig returns a config that includes every change acknowledged before the call.
func (s *Store) freshConfig(ctx context.Context) (*config, error) {
	var version *redis.StringCmd
	if err := s.db.Share(ctx, func(p redis.Pipeliner) { version = p.HGet(ctx, s.meta.config(), versionField) }); err != nil {
		return nil, err
	}
	return s.configAt(ctx, version.Val())
}

// configAt returns the config of a version that was just read, or a later one.
func (s *Store) configAt(ctx context.Context, version string) (*config, error) {
	c := s.config.Load()
	if c == nil || c.version != version {
		return s.loadConfig(ctx, version)
	}
	c.confirmed.Store(new(time.Now()))
	return c, nil
}

func (s *Store) loadConfig(ctx context.Context, version string) (*config, error) {
	s.loading.Lock()
	defer s.loading.Unlock()
	old := s.config.Load()
	if old != nil && old.version == version {
		return old, nil
	}
	if old != nil {
		if err := s.checkStillThere(ctx); err != nil {
			old.confirmed.Store(&time.Time{})
			return nil, fmt.Errorf("%w: %s", conn.ErrUnavailable, err.Error())
		}
	}
	var fields *redis.MapStringStringCmd
	if err := s.db.Pipe(ctx, func(p redis.Pipeliner) { fields = p.HGetAll(ctx, s.meta.config()) }); err != nil {
		return nil, err
	}
	c, err := parseConfig(fields.Val())
	if err != nil {
		return nil, err
	}
	c.confirmed.Store(new(time.Now()))
	s.config.Store(c)
	s.remember(fields.Val())
	return c, nil
}

// recentConfig spares hot writes a round trip, at the price of a config up to a second old.
// Authenticating a request refreshes it, so over HTTP it is always current.
func (s *Store) recentConfig(ctx context.Context) (*config, error) {
	if c := s.config.Load(); time.Since(*c.confirmed.Load()) < time.Second {
		return c, nil
	}
	return s.freshConfig(ctx)
}
