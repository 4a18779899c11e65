package bitstore

import (
	"context"
	"crypto/x509"
	"errors"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/alert"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/notices"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
	"github.com/punchcard-app/punchcard/bitstore/lift"
	"github.com/punchcard-app/punchcard/bitstore/prize"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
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
	// ReplicaPatience is how long a replica may stay away before writes no longer wait for it. The default is a minute.
	ReplicaPatience time.Duration
	// CacheBytes bounds the bitmaps that reports keep in memory. The default is 192 MiB.
	CacheBytes int
	// AdminToken, when set, is an API key with every scope. It needs 16 characters or more.
	AdminToken string
	// PasswordCost is bcrypt's cost for the passwords of staff. The default is 10, and only tests should lower it.
	PasswordCost int
	// CreateOnImport leaves a store that does not exist uncreated until an import is committed, an audience
	// is saved or Marks.SetAll is called, so that a dry run fixes no time zone. Make no other write before that.
	CreateOnImport bool
	// ReadOnly refuses every write, and so does not upgrade a store of an earlier format.
	ReadOnly bool
	// Remember, when set, is given what [Options.Remembered] needs, each time that changes. Open then does not wait for
	// the first seconds of an upgrade, in which the store is unavailable.
	Remember func([]byte)
	// Remembered lets Open succeed while Redis is down, knowing the API keys and flags that it knew before.
	// If Redis has lost that store, Open makes no new one: the store is unavailable until it is restored.
	Remembered []byte
	// NewStore gives up the store of [Options.Remembered], if Redis has lost it.
	NewStore bool
	// Now replaces the clock.
	Now func() time.Time
}

// Store is an open store.
type Store struct {
	Programs    *checkin.Programs
	Checkins    *checkin.Checkins
	Users       *Users
	Boards      *board.Boards
	Activity    *activity.Activity
	Reports     *report.Reports
	Alerts      *alert.Alerts
	Audiences   *audience.Audiences
	Marks       *activity.Marks
	Presence    *activity.Presence
	Properties  *activity.Properties
	Flags       *rollout.Flags
	Tests       *lift.Tests
	WinBacks    *lift.WinBacks
	Prizes      *prize.Prizes
	Points      *wallet.Points
	Webhooks    *wallet.Webhooks
	Accounts    *access.Accounts
	Sessions    *access.Sessions
	Forms       *access.Forms
	APIKeys     *access.APIKeys
	Tokens      *access.Tokens
	Audit       *access.Audit
	Maintenance *upkeep.Maintenance
	// Drops counts what could not be kept, at a limit or through damage. It is for the server, and may change.
	Drops *notices.Drops

	catalog  *catalog.Catalog
	selector *selector.Engine
	tally    *subject.Tally
	closers  []func() error
}

// Users reads, merges and erases individual users.
type Users struct {
	*checkin.Users
	*upkeep.Eraser
	*upkeep.Merger
}

// Close writes the flag exposure and the links that are waiting, and releases the store's connections.
func (s *Store) Close() error {
	err := s.Flags.Flush(context.Background())
	for _, finish := range s.closers {
		err = errors.Join(err, finish())
	}
	notices.CloseDrops(s.Drops)
	return errors.Join(err, s.catalog.Meta.DB.Close())
}

// Ping reports whether Redis answers, runs scripts, and holds a store that this process may use.
func (s *Store) Ping(ctx context.Context) error {
	if _, err := s.catalog.Fresh(ctx); err != nil {
		return err
	}
	return s.catalog.Meta.DB.CheckScripts(ctx, catalog.IdentityKey.In(s.catalog.Meta))
}

// Now returns the time in the store's zone.
func (s *Store) Now() time.Time { return s.catalog.Clock.Now() }

// Today returns the date in the store's zone.
func (s *Store) Today() civil.Day { return s.catalog.Clock.Today() }

// Location returns the store's time zone.
func (s *Store) Location() *time.Location { return s.catalog.Clock.Zone }

// Began returns when the store was made, which a restore keeps. It is zero for a store of the first two releases.
func (s *Store) Began() time.Time {
	if s.catalog.Identity.Began == 0 {
		return time.Time{}
	}
	return time.UnixMilli(s.catalog.Identity.Began)
}

// NewImport starts an import. Nothing is written before its Commit.
func (s *Store) NewImport() *upkeep.Import { return s.Maintenance.NewImport() }

// Counts is what one process has stored.
type Counts = subject.Counts

// SinceStart returns what this process has stored. It does not talk to Redis.
func (s *Store) SinceStart() Counts {
	return s.tally.Counts(member.ProgramSection.Names(s.catalog.Last()))
}
