package bitstore

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

var exposeScript = script("expose")

const (
	exposureDelay = time.Second
	// mostPending bounds memory when Redis cannot keep up. What is dropped does not depend on the value served.
	mostPending = 500_000
	// strangersADay is how many offsets evaluations may hand out a day. An evaluation key is public, and
	// must not be enough to fill Redis with IDs.
	strangersADay = 200_000
)

// exposureGroup is what the users of one write have in common.
type exposureGroup struct {
	flag     string
	stretch  int
	day      Day
	on       bool
	assigned bool // by the hash
}

// exposures holds who was served what, until it is written. Evaluations never wait for that.
type exposures struct {
	s       *Store
	writing sync.Mutex

	mu      sync.Mutex
	pending map[exposureGroup]map[string]struct{}
	count   int
}

func (x *exposures) add(flag Flag, d Decision, user string, day Day) {
	group := exposureGroup{flag.Key, flag.Stretch, day, d.On, d.Reason == ReasonPercent && flag.splits()}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.pending == nil {
		x.pending = map[exposureGroup]map[string]struct{}{}
		time.AfterFunc(exposureDelay, func() {
			if err := x.flush(context.Background()); err != nil {
				slog.Warn("a second of flag exposure was lost", "error", err)
			}
		})
	}
	if x.pending[group] == nil {
		x.pending[group] = map[string]struct{}{}
	}
	if _, repeated := x.pending[group][user]; !repeated && x.count < mostPending {
		x.pending[group][strings.Clone(user)] = struct{}{}
		x.count++
	}
}

func (x *exposures) flush(ctx context.Context) error {
	x.writing.Lock()
	defer x.writing.Unlock()
	x.mu.Lock()
	pending := x.pending
	x.pending, x.count = nil, 0
	x.mu.Unlock()

	// Earlier days go first, so that a first exposure is put on its own day.
	for _, g := range slices.SortedFunc(maps.Keys(pending), func(a, b exposureGroup) int { return int(a.day - b.day) }) {
		var calls []call
		for n, users := range x.s.byShard(slices.Collect(maps.Keys(pending[g]))) {
			for chunk := range slices.Chunk(users, usersAScript) {
				calls = append(calls, g.call(x.s.shards[n], chunk))
			}
		}
		if err := x.s.runAll(ctx, calls); err != nil {
			return err
		}
	}
	return nil
}

func (g exposureGroup) call(sh *shard, users []string) call {
	k, served, assigned := sh.keys, exposureSeries(g.flag, 0, g.on), exposureSeries(g.flag, g.stretch, g.on)
	keys, args := sh.withUsers([]string{
		k.names(), k.strangers(g.day), k.bits(served, g.day), k.tallies(served),
		k.bits(assigned, g.day), k.tallies(assigned), k.assigned(g.flag, g.stretch),
	}, users)
	return call{exposeScript, keys, append([]any{int(g.day), newToken(), g.assigned, strangersADay / len(sh.s.shards)}, args...)}
}

// Flush writes the exposure that is waiting. That happens by itself within a second, and on [Store.Close].
func (f *Flags) Flush(ctx context.Context) error { return f.exposures.flush(ctx) }

// Served is how many users were served each value of a flag on a day.
type Served struct {
	Date Day `json:"date"`
	On   int `json:"on"`
	Off  int `json:"off"`
}

// Exposure returns what a flag served on each of the last 60 days, from the first on which it served anything.
func (f *Flags) Exposure(ctx context.Context, key string) ([]Served, error) {
	if _, err := f.Get(ctx, key); err != nil {
		return nil, err
	}
	span := Run{f.s.Today() - 59, f.s.Today()}
	on, err := f.s.dailyCounts(ctx, exposureSeries(key, 0, true), span)
	if err != nil {
		return nil, err
	}
	off, err := f.s.dailyCounts(ctx, exposureSeries(key, 0, false), span)
	days := []Served{}
	for day := span.Start; day <= span.End; day++ {
		if len(days) > 0 || on[day]+off[day] > 0 {
			days = append(days, Served{day, on[day], off[day]})
		}
	}
	return days, err
}

func (c *compiler) exposed(r Rule) (selector, error) {
	if _, exists := c.config.flags[r.Name]; !exists {
		return nil, invalid("name", "no flag has the key %.140q", r.Name)
	}
	span, err := r.span(DayOf(c.now))
	return didOn(exposureSeries(r.Name, r.Stretch, r.On), span, 1, span.Days()), err
}
