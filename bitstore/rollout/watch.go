package rollout

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/internal/config"
)

const watchEvery = 400 * time.Millisecond

// watchers share one reader of the config, which runs only while there are any.
type watchers struct {
	mu   sync.Mutex
	all  map[chan struct{}]bool
	stop context.CancelFunc
}

// Watch returns a channel that gets a value within half a second of any change to a flag, on any server, until ctx ends.
func (f *Flags) Watch(ctx context.Context) <-chan struct{} {
	w := &f.watchers
	changed := make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.all) == 0 {
		var polling context.Context
		polling, w.stop = context.WithCancel(context.Background())
		w.all = map[chan struct{}]bool{}
		go f.poll(polling, flagSection.In(f.catalog.Last()))
	}
	w.all[changed] = true
	context.AfterFunc(ctx, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.all, changed)
		if len(w.all) == 0 {
			w.stop()
		}
	})
	return changed
}

func (f *Flags) poll(ctx context.Context, seen config.Table[Flag]) {
	for tick := time.Tick(watchEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		c, err := f.catalog.Fresh(ctx)
		if err != nil || slices.Equal(seen, flagSection.In(c)) { // an entry that has not changed is shared
			continue
		}
		seen = flagSection.In(c)
		f.watchers.mu.Lock()
		for changed := range f.watchers.all {
			select {
			case changed <- struct{}{}:
			default:
			}
		}
		f.watchers.mu.Unlock()
	}
}
