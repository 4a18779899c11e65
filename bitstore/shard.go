package bitstore

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// shard is one share of the users, with its own offsets and keys.
type shard struct {
	s      *Store
	number int
	keys   shardKeys
	// lastKeys spares a day's check-ins building the same names again.
	lastKeys atomic.Pointer[dayKeys]
}

func (s *Store) shardOf(user string) *shard { return s.shards[shardNumber(user, len(s.shards))] }

// byShard groups users by the number of their shard.
func (s *Store) byShard(users []string) [][]string {
	groups := make([][]string, len(s.shards))
	for _, user := range users {
		n := shardNumber(user, len(groups))
		groups[n] = append(groups[n], user)
	}
	return groups
}

// eachShard runs visit for every shard, on all cores, and stops at the first failure.
func (s *Store) eachShard(ctx context.Context, visit func(context.Context, *shard) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0) + 1) // one more, to compute while another waits for Redis
	for _, sh := range s.shards {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return visit(ctx, sh)
		})
	}
	return group.Wait()
}

const (
	concurrentReports = 8
	reportPatience    = 2 * time.Second
)

// report is [Store.eachShard] for work that anyone who may read can ask for, and so has to be bounded.
func (s *Store) report(ctx context.Context, visit func(context.Context, *shard) error) error {
	select {
	case s.reports <- struct{}{}:
		defer func() { <-s.reports }()
		return s.eachShard(ctx, visit)
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(reportPatience):
		return fail(RateLimited, "this server is running its limit of %d reports at once; try again shortly", concurrentReports)
	}
}

// sumShards adds up the n counters that count fills in for each shard.
func (s *Store) sumShards(ctx context.Context, n int, count func(context.Context, *shard, []int) error) ([]int, error) {
	var mu sync.Mutex
	sums := make([]int, n)
	err := s.report(ctx, func(ctx context.Context, sh *shard) error {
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

// inOrderOf undoes byShard: given a result for each user of each group, it lists them in the order of users.
func inOrderOf[T any](s *Store, users []string, groups [][]T) []T {
	results := make([]T, len(users))
	for i, user := range users {
		n := shardNumber(user, len(s.shards))
		results[i], groups[n] = groups[n][0], groups[n][1:]
	}
	return results
}
