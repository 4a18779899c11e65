package keyspace

import (
	"context"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// workers is one more than the cores, to compute while another waits for Redis.
func workers() int { return runtime.GOMAXPROCS(0) + 1 }

// EachShard runs visit for every shard of users, on all cores, and stops at the first failure or panic.
func (s *Space) EachShard(ctx context.Context, visit func(context.Context, *Shard) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers())
	for _, sh := range s.Shards {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return fault.Catch(func() error { return visit(ctx, sh) })
		})
	}
	return group.Wait()
}

const (
	concurrentReports    = 8
	longestWaitForReport = 2 * time.Second
)

// Report is [Space.EachShard] for work that anyone who may read can ask for, and so has to be bounded.
// All reports take turns at the same few workers, so many at once take no more memory than one,
// and leave check-ins their share of the cores.
func (s *Space) Report(ctx context.Context, visit func(context.Context, *Shard) error) error {
	select {
	case s.reports <- struct{}{}:
		defer func() { <-s.reports }()
		return s.EachShard(ctx, s.inTurn(visit))
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(longestWaitForReport):
		return fault.New(fault.RateLimited, "too_many_reports",
			"this server is running its limit of %d reports at once; try again shortly", concurrentReports)
	}
}

func (s *Space) inTurn(visit func(context.Context, *Shard) error) func(context.Context, *Shard) error {
	return func(ctx context.Context, sh *Shard) error {
		if err := s.workers.Acquire(ctx, 1); err != nil {
			return err
		}
		defer s.workers.Release(1)
		return visit(ctx, sh)
	}
}

// Sum adds up the n counters that count fills in for each shard.
func (s *Space) Sum(ctx context.Context, n int, count func(context.Context, *Shard, []int) error) ([]int, error) {
	var mu sync.Mutex
	sums := make([]int, n)
	err := s.Report(ctx, func(ctx context.Context, sh *Shard) error {
		counts := make([]int, n)
		if err := count(ctx, sh, counts); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		for i, c := range counts {
			sums[i] += c
		}
		return nil
	})
	return sums, err
}
