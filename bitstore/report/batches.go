package report

import (
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

// batchCounter joins the small parts of one group from several shards, as long sets are counted several times faster.
// It is safe for concurrent use.
type batchCounter struct {
	counter
	mu      sync.Mutex
	waiting map[batchKey][]bitset.Set
	sums    [][]int // by group: its size, and then the counter's figures
}

type batchKey struct{ group, sign int }

// maxBatchWords bounds all sets of a batch together.
const maxBatchWords = 128 << 10

func newBatchCounter(c counter, groups int) *batchCounter {
	b := &batchCounter{counter: c, waiting: map[batchKey][]bitset.Set{}, sums: make([][]int, groups)}
	for g := range b.sums {
		b.sums[g] = make([]int, 1+c.width)
	}
	return b
}

func (b *batchCounter) add(group, sign int, parts []bitset.Set) {
	at := batchKey{group: group, sign: sign}
	words := bitset.Words(parts)
	if words == 0 {
		return
	}
	sets := b.take(at)
	if sets != nil && len(sets[0])+words > cap(sets[0]) {
		b.count(at, sets)
	} else if sets == nil {
		sets = make([]bitset.Set, len(parts))
		for i := range sets {
			sets[i] = make(bitset.Set, 0, min(16*words, max(bitset.QuickLength(maxBatchWords/len(parts)), words)))
		}
	}
	for i, part := range parts {
		sets[i] = append(append(sets[i], part...), make(bitset.Set, words-len(part))...)
	}
	b.mu.Lock()
	other := b.waiting[at] // another shard may have begun one meanwhile
	b.waiting[at] = sets
	b.mu.Unlock()
	if other != nil {
		b.count(at, other)
	}
}

func (b *batchCounter) take(at batchKey) []bitset.Set {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer delete(b.waiting, at)
	return b.waiting[at]
}

// count leaves the sets empty.
func (b *batchCounter) count(at batchKey, sets []bitset.Set) {
	figures := make([]int, 1+b.width)
	figures[0] = bitset.Union(b.counted(sets)).Count()
	b.counter.count(sets, figures[1:])
	for i := range sets {
		sets[i] = sets[i][:0]
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for i, n := range figures {
		b.sums[at.group][i] += at.sign * n
	}
}

// finish counts what is still waiting, once nothing more is added.
func (b *batchCounter) finish() ([][]int, error) {
	var counting errgroup.Group
	counting.SetLimit(runtime.GOMAXPROCS(0))
	for at, sets := range b.waiting {
		counting.Go(func() error {
			return fault.Catch(func() error {
				b.count(at, sets)
				return nil
			})
		})
	}
	return b.sums, counting.Wait()
}
