package upkeep

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/jobs"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/ledger"
	"github.com/punchcard-app/punchcard/bitstore/internal/moves"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
)

// The shards that an upgrade has packed, as a bitmap.
var upgradedKey = kinds.Add(keyspace.Kind{
	Name:         "upgraded",
	Meta:         true,
	Type:         keyspace.String,
	Backup:       keyspace.NotCopied,
	InEmptyStore: true,
	Erase:        keyspace.HoldsNoUser,
	Usage:        keyspace.StaysSmall,
})

// Pack moves the days that are over into their compact form now, and finishes an upgrade. [Maintenance.RunJobs] does so
// every ten minutes. Answers are the same without it, but take more memory and time.
// If another process is at it, Pack waits for that one first.
func (m *Maintenance) Pack(ctx context.Context) error { return m.runner.RunNow(ctx, m.packingJob()) }

func (m *Maintenance) packingJob() jobs.Job {
	return jobs.Job{Name: "packing", Every: 10 * time.Minute, Run: m.packAll}
}

// packAll takes one shard at a time, so that it leaves Redis to the requests.
func (m *Maintenance) packAll(ctx context.Context) error {
	id, _, err := catalog.ReadIdentity(ctx, m.space.Meta)
	if err != nil {
		return err
	}
	upgrading := id.Upgrade == catalog.Packing
	var failure error // one damaged key must not keep the other shards' memory
	for _, sh := range m.space.Shards {
		err := m.packShard(ctx, sh, upgrading)
		if fault.CodeOf(err) == fault.Unavailable || ctx.Err() != nil {
			return err
		}
		failure = cmp.Or(failure, err)
	}
	if failure != nil || !upgrading {
		return failure
	}
	if err := m.catalog.FinishUpgrade(ctx); err != nil {
		return err
	}
	slog.Info("the store is upgraded", "format", catalog.Format)
	return m.space.DB.Pipe(ctx, func(p redis.Pipeliner) { p.Unlink(ctx, upgradedKey.In(m.space.Meta)) })
}

func (m *Maintenance) packShard(ctx context.Context, sh *keyspace.Shard, upgrading bool) error {
	v, err := m.freshView(ctx, sh)
	if err != nil {
		return err
	}
	if upgrading {
		if err := m.deleteObsolete(ctx, v); err != nil {
			return err
		}
	}
	if err := moves.ExpireFinished(ctx, v); err != nil {
		return err
	}
	if err := moves.NoteOffsets(ctx, v); err != nil {
		return err
	}
	if err := series.Pack(ctx, v); err != nil {
		return err
	}
	if err := m.env.Dependent.Pack(ctx, sh); err != nil {
		return err
	}
	if err := ledger.PackTotals(ctx, sh, m.catalog.Clock.Today()); err != nil {
		return err
	}
	if !upgrading {
		return nil
	}
	// The progress is only shown, so a failure to note it does no harm.
	_ = m.space.DB.Pipe(ctx, func(p redis.Pipeliner) { p.SetBit(ctx, upgradedKey.In(m.space.Meta), int64(sh.Number), 1) })
	if done, all := sh.Number+1, len(m.space.Shards); done*10/all > sh.Number*10/all {
		slog.Info("upgrading the store", "shards_done", done, "shards", all)
	}
	return nil
}

func (m *Maintenance) deleteObsolete(ctx context.Context, v keyspace.View) error {
	keys, err := m.env.Kinds.Where(func(k *keyspace.Kind) bool { return k.Obsolete }).Keys(ctx, v)
	if err != nil {
		return err
	}
	return v.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for _, key := range keys {
			p.Unlink(ctx, key.Name)
		}
	})
}

// Upgrade says how far the upgrade from an earlier format has come.
type Upgrade struct {
	ShardsDone int `json:"shards_done"`
	Shards     int `json:"shards"`
}

// upgrade returns nil unless an upgrade is under way.
func (m *Maintenance) upgrade(ctx context.Context) (*Upgrade, error) {
	id, _, err := catalog.ReadIdentity(ctx, m.space.Meta)
	if err != nil || id.Upgrade == "" {
		return nil, err
	}
	done, err := m.space.DB.Get(ctx, upgradedKey.In(m.space.Meta))
	return &Upgrade{ShardsDone: bitset.FromBytes(done).Count(), Shards: len(m.space.Shards)}, err
}
