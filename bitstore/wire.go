package bitstore

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/alert"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/jobs"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/ledger"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/notices"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
	"github.com/punchcard-app/punchcard/bitstore/lift"
	"github.com/punchcard-app/punchcard/bitstore/prize"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
)

// The subjects have registered themselves by now. This adds what belongs to none of them.
func init() {
	subject.Register(subject.Declarations{
		Kinds: slices.Concat(
			keyspace.MarkerKinds, catalog.Kinds, jobs.Kinds, directory.Kinds, series.Kinds, events.NameKinds, notices.DropKinds,
		),
		Sections: []config.AnySection{catalog.SettingsSection},
		Ops:      selector.Logic,
	}, func(env *subject.Env) {
		env.Jobs = append(env.Jobs, jobs.Job{Name: "audit-relay", Every: time.Minute, Run: env.Log.RelayAll})
	})
}

// Ops lists every operation of a [rule.Rule].
func Ops() []rule.Op {
	var names []rule.Op
	for _, op := range subject.Declared().Ops {
		names = append(names, op.Name)
	}
	return names
}

// wire returns a store. It does not talk to Redis.
func wire(meta *keyspace.Shard, id catalog.Identity, o Options) (*Store, error) {
	env, err := newEnv(meta, id, o)
	if err != nil {
		return nil, err
	}
	users := &Users{
		Users:  subject.Part[checkin.Users](env),
		Eraser: subject.Part[upkeep.Eraser](env),
		Merger: subject.Part[upkeep.Merger](env),
	}
	return &Store{
		Programs:    subject.Part[checkin.Programs](env),
		Checkins:    subject.Part[checkin.Checkins](env),
		Users:       users,
		Boards:      subject.Part[board.Boards](env),
		Activity:    subject.Part[activity.Activity](env),
		Reports:     subject.Part[report.Reports](env),
		Alerts:      subject.Part[alert.Alerts](env),
		Audiences:   subject.Part[audience.Audiences](env),
		Marks:       subject.Part[activity.Marks](env),
		Presence:    subject.Part[activity.Presence](env),
		Properties:  subject.Part[activity.Properties](env),
		Flags:       subject.Part[rollout.Flags](env),
		Tests:       subject.Part[lift.Tests](env),
		WinBacks:    subject.Part[lift.WinBacks](env),
		Prizes:      subject.Part[prize.Prizes](env),
		Points:      subject.Part[wallet.Points](env),
		Webhooks:    subject.Part[wallet.Webhooks](env),
		Accounts:    subject.Part[access.Accounts](env),
		Sessions:    subject.Part[access.Sessions](env),
		Forms:       subject.Part[access.Forms](env),
		APIKeys:     subject.Part[access.APIKeys](env),
		Tokens:      subject.Part[access.Tokens](env),
		Audit:       subject.Part[access.Audit](env),
		Maintenance: subject.Part[upkeep.Maintenance](env),
		Drops:       env.Drops,
		catalog:     env.Catalog,
		selector:    env.Selector,
		tally:       env.Tally,
		closers:     env.Closers,
	}, nil
}

// newEnv makes what the subjects share, and opens them.
func newEnv(meta *keyspace.Shard, id catalog.Identity, o Options) (*subject.Env, error) {
	cat, err := newCatalog(meta, id, o)
	if err != nil {
		return nil, err
	}
	db := meta.DB
	if !id.Restoring {
		db = db.Guarded(cat.Guard) // so no subject can write to a store that is not this one
	}
	space := keyspace.New(db, o.prefix(), id.Shards)
	for _, sh := range space.Shards {
		sh.HasEarlierFormat = cat.Identity.Format < catalog.Format || cat.Identity.Upgrade == catalog.Stopping
	}
	declared := subject.Declared()
	env := &subject.Env{
		Space:   space,
		Catalog: cat,
		Clock:   cat.Clock,
		Selector: &selector.Engine{
			Ops:      declared.Ops,
			InUse:    declared.InUse,
			Catalog:  cat,
			Days:     series.NewReader(cmp.Or(o.CacheBytes, 192<<20)),
			Values:   events.NewDictionary(space.Meta),
			Recorded: &events.Recorded{Space: space},
		},
		Log:          audit.NewLog(space, cat.Clock),
		Drops:        notices.NewDrops(space.Meta, cat.Clock),
		Tally:        &subject.Tally{},
		Ranks:        &ranking.Programs{Space: space, Clock: cat.Clock},
		Expirer:      &ledger.Expirer{Catalog: cat},
		Kinds:        declared.Kinds,
		AdminToken:   o.AdminToken,
		PasswordCost: o.PasswordCost,
	}
	env.OpenAll()
	return env, nil
}

func newCatalog(meta *keyspace.Shard, id catalog.Identity, o Options) (*catalog.Catalog, error) {
	zone, err := id.Zone()
	if err != nil {
		return nil, err
	}
	if !o.ReadOnly { // what the store will be by the time this process writes
		id.Format = catalog.Format
		id.Upgrade = ""
	}
	clock := &civil.Clock{Zone: zone, Source: o.now}
	return catalog.New(catalog.Options{
		Meta:     meta,
		Prefix:   o.prefix(),
		Identity: id,
		Clock:    clock,
		Sections: subject.Declared().Sections,
		ReadOnly: o.ReadOnly,
		Remember: o.Remember,
		RewriteKeys: func(ctx context.Context) error {
			return keyspace.New(meta.DB, o.prefix(), id.Shards).EachShard(ctx, member.UpgradeZones)
		},
	}), nil
}
