package events

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// Dependent is a subject whose own data follows from the days of some events. It is told of all.
type Dependent struct {
	// SetZones gives users of a shard their time zones, by name.
	SetZones func(ctx context.Context, sh *keyspace.Shard, zones map[string]string) error
	// BeforeImport may take users out of the days that are about to be added.
	BeforeImport func(ctx context.Context, sh *keyspace.Shard, event string, days map[civil.Day]bitset.Set) error
	// AfterImport can ask for the IDs of the days' users.
	AfterImport func(ctx context.Context, sh *keyspace.Shard, event string, days map[civil.Day]bitset.Set, users func() []string) error
	// BeforeExpiry is given, in order, the days that are about to be deleted. It may be given them again.
	BeforeExpiry func(ctx context.Context, sh *keyspace.Shard, event string, days []civil.Day) error
	// Pack does the subject's part of packing a shard.
	Pack func(ctx context.Context, sh *keyspace.Shard) error
	// Check compares the subject's data with the days.
	Check func(ctx context.Context, sh *keyspace.Shard, c keyspace.Checker) error
}
