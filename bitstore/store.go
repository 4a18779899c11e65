package bitstore

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"regexp"
	"sync"
	"sync/atomic"
	"time"
	_ "time/tzdata" // days must not depend on the host's zone database

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
	"github.com/punchcard-app/punchcard/bitstore/internal/lru"
)

// Options say which store to open. Only URL is required.
type Options struct {
	// URL is redis://, rediss://, unix://, redis+cluster:// or redis+sentinel://.
	URL string
	// RootCAs verifies Redis's certificate. The default is the system's pool.
	RootCAs *x509.CertPool
	// Prefix begins every key, so that stores can share a Redis. The default is "pc".
	Prefix string
	// TimeZone is an IANA name. A new store defaults to UTC, and an existing one refuses any but its own.
	TimeZone string
	// Shards defaults to 64 for a new store. An existing one refuses any number but its own.
	Shards int
	// Timeout bounds each round trip to Redis. The default is 1.5 seconds.
	Timeout time.Duration
	// CacheBytes bounds the bitmaps that reports keep in memory. The default is 192 MiB.
	CacheBytes int
	// AdminToken, when set, is an API key with every scope. It needs 16 characters or more.
	AdminToken string
	// CreateOnImport leaves a store that does not exist uncreated until an import is committed, an audience
	// is saved or [Marks.SetAll] is called, so that a dry run fixes no time zone. Make no other write before that.
	CreateOnImport bool
	// Remember, when set, is given what [Options.Remembered] needs, each time that changes.
	Remember func([]byte)
	// Remembered lets Open succeed while Redis is down, knowing the API keys and flags that it knew before.
	Remembered []byte
	// Now replaces the clock.
	Now func() time.Time
}

// Store is an open store.
type Store struct {
	Checkins    *Checkins
	Users       *Users
	Boards      *Boards
	Activity    *Activity
	Reports     *Reports
	Audiences   *Audiences
	Marks       *Marks
	Presence    *Presence
	Flags       *Flags
	Webhooks    *Webhooks
	Accounts    *Accounts
	Sessions    *Sessions
	APIKeys     *APIKeys
	Audit       *Audit
	Maintenance *Maintenance

	db       *conn.Client
	id       identity
	prefix   string
	meta     metaKeys
	shards   []*shard
	zone     *time.Location
	clock    func() time.Time
	bitmaps  *lru.Cache[bitset.Set]
	config   atomic.Pointer[config]
	loading  sync.Mutex // one reload of the config at a time, so that an older one cannot come last
	onChange func([]byte)
	reports  chan struct{} // a slot for each that may run at once
}

var prefixPattern = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,32}$`)

const minAdminToken = 16

// Open connects to a store, and creates it if it does not exist.
func Open(ctx context.Context, o Options) (*Store, error) {
	s, err := newStore(o)
	if err != nil {
		return nil, err
	}
	id, err := s.identify(ctx, o)
	if err == nil {
		err = s.assume(id)
	}
	if err == nil {
		_, err = s.freshConfig(ctx)
	}
	if CodeOf(err) == Unavailable && o.Remembered != nil {
		err = s.recall(o)
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func newStore(o Options) (*Store, error) {
	o.Prefix = cmp.Or(o.Prefix, "pc")
	if !prefixPattern.MatchString(o.Prefix) {
		return nil, invalid("prefix", "the prefix must be 1 to 32 letters, digits, '.', '_' or '-', not %q", o.Prefix)
	}
	if o.AdminToken != "" && len(o.AdminToken) < minAdminToken {
		return nil, invalid("admin_token", "the admin token needs %d characters or more", minAdminToken)
	}
	db, err := conn.Dial(conn.Options{URL: o.URL, RootCAs: o.RootCAs, Timeout: cmp.Or(o.Timeout, 1500*time.Millisecond)})
	if err != nil {
		return nil, invalid("redis", "the Redis URL cannot be used: %v", err)
	}
	s := &Store{
		db:       db,
		prefix:   o.Prefix,
		meta:     newMetaKeys(o.Prefix),
		clock:    o.Now,
		onChange: o.Remember,
		reports:  make(chan struct{}, concurrentReports),
		bitmaps:  lru.New[bitset.Set](cmp.Or(o.CacheBytes, 192<<20)),
	}
	if s.clock == nil {
		s.clock = time.Now
	}
	s.Checkins = &Checkins{s}
	s.Users = &Users{s}
	s.Boards = &Boards{s}
	s.Activity = &Activity{s}
	s.Reports = &Reports{s}
	s.Audiences = &Audiences{s}
	s.Marks = &Marks{s}
	s.Presence = &Presence{s}
	s.Flags = &Flags{s: s, exposures: exposures{s: s}}
	s.Webhooks = &Webhooks{s}
	s.Accounts = &Accounts{s}
	s.Sessions = &Sessions{s}
	s.APIKeys = newAPIKeys(s, o.AdminToken)
	s.Audit = &Audit{s}
	s.Maintenance = &Maintenance{s}
	return s, nil
}

// Close writes the flag exposure that is waiting, and releases the store's connections.
func (s *Store) Close() error { return errors.Join(s.Flags.Flush(context.Background()), s.db.Close()) }

// Ping reports whether Redis answers.
func (s *Store) Ping(ctx context.Context) error {
	_, err := s.freshConfig(ctx)
	return err
}

// Now returns the time in the store's zone.
func (s *Store) Now() time.Time { return s.clock().In(s.zone) }

// Today returns the date in the store's zone.
func (s *Store) Today() Day { return DayOf(s.Now()) }

// Location returns the store's time zone.
func (s *Store) Location() *time.Location { return s.zone }

// Maintenance looks after the store as a whole.
type Maintenance struct{ s *Store }
