package activity

import (
	"context"
	"slices"
	"sync"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// rounds writes the bits of all who wait together, so that a shard's keys are read once for them all. A lone caller never waits.
// One round is under way at a time.
type rounds struct {
	write func(context.Context, []*bit) error

	mu         sync.Mutex
	waiting    []*round
	isUnderWay bool
}

type round struct {
	bits []*bit
	done chan struct{}
	err  error
}

// A round of this size takes no more callers.
const fullRound = 16_000

// add returns when the bits are written, even if ctx ends meanwhile. The callers of a round fail together.
func (r *rounds) add(ctx context.Context, bits []bit) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r.mu.Lock()
	if len(r.waiting) == 0 || len(r.waiting[len(r.waiting)-1].bits) >= fullRound {
		r.waiting = append(r.waiting, &round{done: make(chan struct{})})
	}
	joined := r.waiting[len(r.waiting)-1]
	for i := range bits {
		joined.bits = append(joined.bits, &bits[i])
	}
	r.startDue()
	r.mu.Unlock()
	<-joined.done
	return joined.err
}

// startDue needs the lock.
func (r *rounds) startDue() {
	if len(r.waiting) == 0 || r.isUnderWay {
		return
	}
	go r.run(r.waiting[0])
	r.waiting = slices.Delete(r.waiting, 0, 1)
	r.isUnderWay = true
}

func (r *rounds) run(next *round) {
	next.err = fault.Catch(func() error { return r.write(context.Background(), next.bits) })
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isUnderWay = false
	close(next.done)
	r.startDue()
}
