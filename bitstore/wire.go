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
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/jobs"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/notices"
	"github.com/punchcard-app/punchcard/bitstore/internal/selector"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
	"github.com/punchcard-app/punchcard/bitstore/report"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/bitstore/wallet"
)

var declared = subject.Join(
	subject.Declarations{Kinds: slices.Concat(keyspace.MarkerKinds, catalog.Kinds, jobs.Kinds, directory.Kinds, series.Kinds, events.NameKinds, notices.DropKinds, upkeep.Kinds), Ops: selector.Logic},
	activity.Declarations(),
	report.Declarations(),
	checkin.Declarations(),
	wallet.Declarations(),
	rollout.Declarations(),
	audience.Declarations(),
	access.Declarations(),
	alert.Declarations(),
)

// Ops lists every operation of a [Rule].
func Ops() (names []rule.Op) {
	for _, op := range declared.Ops {
		names = append(names, op.Name)
	}
	return names
}

// wire hands each subject what it uses. It does not talk to Redis.
func wire(meta *keyspace.Shard, id catalog.Identity, o Options) (*Store, error) {
	zone, err := id.Zone()
	if err != nil {
		return nil, err
	}
	if !o.ReadOnly {
		id.Format, id.Upgrade = catalog.Format, "" // what the store will be by the time this process writes
	}
	clock := &civil.Clock{Zone: zone, Source: o.Now}
	if o.Now == nil {
		clock.Source = time.Now
	}
	cat := catalog.New(catalog.Options{Meta: meta, Prefix: o.prefix(), Identity: id, Clock: clock, Sections: declared.Sections, ReadOnly: o.ReadOnly, Remember: o.Remember})
	db := meta.DB
	if !id.Restoring {
		db = db.Guarded(cat.Guard) // so no subject can write to a store that is not this one
	}
	space := keyspace.New(db, o.prefix(), id.Shards)
	days, log := series.NewReader(cmp.Or(o.CacheBytes, 192<<20)), audit.NewLog(space, clock)
	rules := &selector.Engine{Ops: declared.Ops, InUse: declared.InUse, Catalog: cat, Days: days, Values: events.NewDictionary(space.Meta)}

	s := &Store{Users: &Users{}, Drops: notices.NewDrops(space.Meta, clock), catalog: cat}
	s.Accounts, s.Sessions, s.Forms, s.APIKeys, s.Audit = access.New(space.Meta, cat, log, o.AdminToken, o.PasswordCost)
	s.Tokens = access.NewTokens(space, s.APIKeys)
	s.Activity, s.Marks, s.Presence = activity.New(space, cat, rules, log, s.Drops, func(ctx context.Context, batch []activity.Event, arrived time.Time) error {
		return checkin.Listener(s.Checkins)(ctx, batch, arrived)
	})
	s.Properties = activity.NewProperties(space, cat, rules, s.Drops)
	s.Programs, s.Checkins, s.Boards, s.Users.Users = checkin.New(space, cat, rules, log, s.Activity, s.Drops)
	s.Points, s.Webhooks = wallet.New(space, cat, log)
	s.Audiences = audience.New(space, cat, rules, s.Users.Users)
	s.Reports = report.New(space, cat, rules)
	s.Alerts = alert.New(space, cat, s.Reports)
	s.Flags = rollout.New(space, cat, rules, s.Drops, access.KeyCheck(s.APIKeys, access.ScopeEvaluate))
	work := upkeep.Work{
		Jobs:     append(rollout.Jobs(s.Flags), jobs.Job{Name: "audit-relay", Every: time.Minute, Run: log.RelayAll}, checkin.Job(s.Programs), wallet.Job(s.Webhooks), alert.Job(s.Alerts)),
		Expirers: []func(context.Context) error{rollout.Expirer(s.Flags), access.Expirer(s.Audit)},
	}
	s.Maintenance, s.Users.Eraser = upkeep.New(space, cat, rules.Values, log, declared.Kinds, work, checkin.Dependent(s.Checkins))
	return s, nil
}
