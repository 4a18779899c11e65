package bench

import (
	"context"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

// race times the contenders in turn, some rounds each, and returns their medians.
func race(rounds int, contenders ...func(round int) error) ([]time.Duration, error) {
	times := make([][]time.Duration, len(contenders))
	for round := range rounds {
		for i, run := range contenders {
			if round == 0 || times[i][0] > 5*time.Millisecond {
				runtime.GC() // so that nobody pays for another's garbage
			}
			began := time.Now()
			if err := run(round); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(began))
		}
	}
	medians := make([]time.Duration, len(contenders))
	for i := range times {
		slices.Sort(times[i])
		medians[i] = times[i][rounds/2]
	}
	return medians, nil
}

const callers = 64

// concurrently makes the calls numbered from one up to another, from 64 callers.
func concurrently(from, to int, call func(n int) error) error {
	var group errgroup.Group
	for caller := range callers {
		group.Go(func() (err error) {
			for n := from + caller; n < to && err == nil; n += callers {
				err = call(n)
			}
			return err
		})
	}
	return group.Wait()
}

func agree[T comparable](what string, ours, theirs T) error {
	if ours != theirs {
		return fmt.Errorf("%s differs: %.200v against %.200v", what, ours, theirs)
	}
	return nil
}

var memoryField = regexp.MustCompile(`(?m)^(used_memory|mem_clients_normal|lazyfree_pending_objects):(\d+)`)

// usedMemory returns what Redis holds apart from its clients' buffers, once it has freed what was deleted.
func (l *lab) usedMemory(ctx context.Context) (float64, error) {
	for {
		time.Sleep(200 * time.Millisecond) // its figures for clients are refreshed ten times a second
		info, err := l.redis.Info(ctx, "memory").Result()
		fields := map[string]float64{}
		for _, m := range memoryField.FindAllStringSubmatch(info, -1) {
			fields[m[1]], _ = strconv.ParseFloat(m[2], 64)
		}
		if err != nil || fields["lazyfree_pending_objects"] == 0 {
			return fields["used_memory"] - fields["mem_clients_normal"], err
		}
	}
}
