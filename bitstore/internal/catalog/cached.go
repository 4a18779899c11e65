package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
)

// cacheTerm is how long a process may trust the cached sections after it asked for the config's version. Whoever changes
// one of them waits as long before they say that it is done, so nobody can act on the old one after that.
const cacheTerm = 20 * time.Millisecond

// Cached is [Catalog.Fresh] for the sections that are cached. On a busy server it needs no round trip.
func (c *Catalog) Cached(ctx context.Context) (*config.Config, error) {
	began := c.cached.Load()
	if began == nil || time.Since(*began) >= cacheTerm {
		return c.Fresh(ctx)
	}
	if time.Since(*began) > cacheTerm/3 && c.renewing.CompareAndSwap(false, true) {
		go func() {
			defer c.renewing.Store(false)
			_ = fault.Catch(func() error { // if it fails, the term runs out and a caller finds the cause
				_, err := c.Fresh(context.Background())
				return err
			})
		}()
	}
	return c.Last(), nil
}

// NeedsNoWait says that a process which has not yet seen the edit does no harm.
func (e *Edit) NeedsNoWait() { e.needsNoWait = true }

// outwaitCaches runs after an edit was written.
func outwaitCaches(c *config.Config, e Edit) {
	if e.needsNoWait {
		return
	}
	for pair := range slices.Chunk(e.fields, 2) {
		if c.IsCached(pair[0].(string)) {
			time.Sleep(cacheTerm)
			return
		}
	}
}
