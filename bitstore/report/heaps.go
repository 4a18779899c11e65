package report

import (
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

// heaps joins the small parts of one group from several shards, as long sets are counted several times faster.
// It is safe for concurrent use.
type heaps struct {
	counter
	mu      sync.Mutex
	waiting map[heap][]bitset.Set
	sums    [][]int // by group: its size, and then the counter's figures
}

type heap struct{ group, sign int }

// heapWords bounds all sets of a heap together.
const heapWords = 128 << 10

func newHeaps(c counter, groups int) *heaps {
	h := &heaps{counter: c, waiting: map[heap][]bitset.Set{}, sums: make([][]int, groups)}
	for g := range h.sums {
		h.sums[g] = make([]int, 1+c.width)
	}
	return h
}

func (h *heaps) add(group, sign int, parts []bitset.Set) {
	at, words := heap{group, sign}, bitset.Words(parts)
	if words == 0 {
		return
	}
	sets := h.take(at)
	if sets != nil && len(sets[0])+words > cap(sets[0]) {
		h.count(at, sets)
	} else if sets == nil {
		sets = make([]bitset.Set, len(parts))
		for i := range sets {
			sets[i] = make(bitset.Set, 0, min(16*words, max(bitset.QuickLength(heapWords/len(parts)), words)))
		}
	}
	for i, part := range parts {
		sets[i] = append(append(sets[i], part...), make(bitset.Set, words-len(part))...)
	}
	h.mu.Lock()
	other := h.waiting[at] // another shard may have begun one meanwhile
	h.waiting[at] = sets
	h.mu.Unlock()
	if other != nil {
		h.count(at, other)
	}
}

func (h *heaps) take(at heap) []bitset.Set {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer delete(h.waiting, at)
	return h.waiting[at]
}

// count leaves the sets empty.
func (h *heaps) count(at heap, sets []bitset.Set) {
	figures := make([]int, 1+h.width)
	figures[0] = bitset.Union(h.counted(sets)).Count()
	h.counter.count(sets, figures[1:])
	for i := range sets {
		sets[i] = sets[i][:0]
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, n := range figures {
		h.sums[at.group][i] += at.sign * n
	}
}

// finish counts what is still waiting, once nothing more is added.
func (h *heaps) finish() ([][]int, error) {
	var counting errgroup.Group
	counting.SetLimit(runtime.GOMAXPROCS(0))
	for at, sets := range h.waiting {
		counting.Go(func() error { return fault.Catch(func() error { h.count(at, sets); return nil }) })
	}
	return h.sums, counting.Wait()
}
