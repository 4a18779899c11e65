package upkeep

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/events"
	"github.com/punchcard-app/punchcard/bitstore/internal/jobs"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
)

// RunJobs does the store's periodic work until ctx ends. Any number of processes may call it:
// each job runs on one of them at a time, and another takes it over after a crash.
func (m *Maintenance) RunJobs(ctx context.Context) {
	var running sync.WaitGroup
	for _, job := range append([]jobs.Job{m.expiryJob(), m.packingJob(), m.mover.job(), m.erasuresJob()}, m.env.Jobs...) {
		running.Go(func() { m.runner.Repeat(ctx, job) })
	}
	running.Go(func() { m.watchZoneRules(ctx) })
	running.Wait()
}

// Expire frees the memory of the days that history limits have passed, now. [Maintenance.RunJobs] does so every
// ten minutes. If another process is at it, Expire waits for that one first.
func (m *Maintenance) Expire(ctx context.Context) error { return m.runner.RunNow(ctx, m.expiryJob()) }

func (m *Maintenance) expiryJob() jobs.Job {
	return jobs.Job{Name: "expiry", Every: 10 * time.Minute, Run: m.expireAll}
}

func (m *Maintenance) expireAll(ctx context.Context) error {
	c, err := m.catalog.Fresh(ctx)
	if err != nil {
		return err
	}
	var failures []error // one event that cannot be expired must not keep the others' memory
	for _, event := range events.Section.Names(c) {
		if floor := events.Floor(c, event, m.catalog.Clock.Today()); floor > 1 && !events.IsGroup(c, event) {
			err := m.space.EachShard(ctx, func(ctx context.Context, sh *keyspace.Shard) error { return m.expire(ctx, sh, event, floor) })
			failures = append(failures, err)
		}
	}
	for _, expire := range m.env.Expirers {
		failures = append(failures, expire(ctx))
	}
	return cmp.Or(failures...)
}

// daysPerExpiry bounds the bitmaps that are in memory at once.
const daysPerExpiry = 32

func (m *Maintenance) expire(ctx context.Context, sh *keyspace.Shard, event string, floor civil.Day) error {
	expired, err := series.Event(event).Days(ctx, sh, civil.Span(1, floor-1))
	if err != nil {
		return err
	}
	for days := range slices.Chunk(expired, daysPerExpiry) {
		if err := m.env.Dependent.BeforeExpiry(ctx, sh, event, days); err != nil {
			return err
		}
		if err := series.Event(event).DropDays(ctx, sh, days); err != nil {
			return err
		}
	}
	return nil
}
