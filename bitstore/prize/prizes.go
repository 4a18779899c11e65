// Package prize has the catalogue of prizes, with their stock, codes and winners. A prize that is not in it is unlimited.
package prize

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/stock"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// Prizes is the catalogue.
type Prizes struct{ env *subject.Env }

func init() {
	declarations := subject.Declarations{Kinds: stock.Kinds, Sections: []config.AnySection{stock.Section}}
	subject.Register(declarations, func(env *subject.Env) { env.Add(&Prizes{env: env}) })
}

// Prize is an entry of the catalogue.
type Prize = stock.Prize

// Level is a prize with how many were given, and how many are left.
type Level = stock.Level

const (
	maxPrizes = 500
	maxStock  = 1_000_000
)

func check(p Prize) error {
	if strings.Contains(p.Key, ",") {
		return fault.Input("key", "prize_has_comma", "the prize %.130q contains a comma, which separates prizes", p.Key)
	}
	return valid.All(
		valid.Required("key.prize", "the prize's key", p.Key, valid.MaxNameBytes),
		valid.Text("name.program", "the name", p.Name, valid.MaxNameBytes),
		valid.Text("name_zh", "the name in Chinese", p.ChineseName, valid.MaxNameBytes),
		valid.Range("stock", "the stock", *cmp.Or(p.Stock, new(0)), 0, maxStock),
		valid.Range("daily_stock", "the daily stock", p.DailyStock, 0, maxStock),
		valid.Range("else_points", "the points in its place", p.ElsePoints, 0, streak.MaxReward),
		valid.Range("low_at", "the stock for an alert", p.LowAt, 0, maxStock),
	)
}

// Save adds or replaces a prize. Its stock counts the wins since it was added.
func (ps *Prizes) Save(ctx context.Context, p Prize) (isNew bool, err error) {
	err = ps.Update(ctx, p.Key, func(current *Prize, exists bool) error {
		*current = p
		isNew = !exists
		return nil
	})
	return isNew, err
}

// Update lets edit change a prize, or an empty one if the key is new. It may call edit again.
func (ps *Prizes) Update(ctx context.Context, key string, edit func(p *Prize, exists bool) error) error {
	return ps.env.Catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		old, exists := stock.Section.Get(c, key)
		next := old
		if err := edit(&next, exists); err != nil {
			return err
		}
		next.Key = key
		next.HasCodes = old.HasCodes
		next.Name = cmp.Or(strings.TrimSpace(next.Name), key)
		next.ChineseName = strings.TrimSpace(next.ChineseName)
		if err := check(next); err != nil {
			return err
		}
		if !exists && len(stock.Section.In(c)) >= maxPrizes {
			return fault.Input("key", "too_many_prizes", "the catalogue has its limit of %d prizes; delete one first", maxPrizes)
		}
		entry := audit.Changed("prize.save", key, &old, &next)
		if !exists {
			entry.Before = nil
		}
		if entry.Before != nil || entry.After != nil {
			stock.Section.Put(e, key, next)
			e.Audit(entry)
		}
		return nil
	})
}

func notFound(key string) error {
	return fault.New(fault.NotFound, "prize_not_found", "no prize has the key %.128q", key)
}

// Get returns one prize.
func (ps *Prizes) Get(ctx context.Context, key string) (Level, error) {
	c, err := ps.env.Catalog.Fresh(ctx)
	if err != nil {
		return Level{}, err
	}
	levels, err := stock.Levels(ctx, ps.env.Space.Meta, c, ps.env.Clock.Today(), []string{key})
	if err != nil {
		return Level{}, err
	}
	if len(levels) == 0 {
		return Level{}, notFound(key)
	}
	return levels[0], nil
}

// List returns the catalogue, by key.
func (ps *Prizes) List(ctx context.Context) ([]Level, error) {
	c, err := ps.env.Catalog.Fresh(ctx)
	if err != nil {
		return nil, err
	}
	return stock.Levels(ctx, ps.env.Space.Meta, c, ps.env.Clock.Today(), stock.Section.Names(c))
}

// Delete removes a prize with its codes and winners. No prize takes the codes that were won again.
// It refuses while a program can give the prize, as it would then be unlimited.
func (ps *Prizes) Delete(ctx context.Context, key string) error {
	ctx = context.WithoutCancel(ctx)
	c, err := ps.env.Catalog.Fresh(ctx)
	if err != nil {
		return err
	}
	if err := ps.checkMayDelete(c, key); err != nil {
		return err
	}
	if err := stock.Drop(ctx, ps.env.Space.Meta, key); err != nil {
		return err
	}
	return ps.env.Catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		stock.Section.Remove(e, key)
		e.Audit(audit.Entry{Action: "prize.delete", Subject: key, Before: audit.State("stored"), After: audit.State("deleted")})
		return ps.checkMayDelete(c, key)
	})
}

func (ps *Prizes) checkMayDelete(c *config.Config, key string) error {
	if !stock.Section.Has(c, key) {
		return notFound(key)
	}
	for _, p := range member.Programs(c) {
		if slices.Contains(p.PrizeKeys(), key) && !p.HasEnded(ps.env.Clock.Today()) {
			return fault.New(fault.Conflict, "used_by_program", "the program %q uses it; change that first", p.Name)
		}
	}
	return nil
}
