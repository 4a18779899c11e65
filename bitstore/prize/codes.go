package prize

import (
	"context"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/audit"
	"github.com/punchcard-app/punchcard/bitstore/internal/catalog"
	"github.com/punchcard-app/punchcard/bitstore/internal/config"
	"github.com/punchcard-app/punchcard/bitstore/internal/stock"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

// MaxCodes is how many a prize can have.
const MaxCodes = 200_000

const maxCodeBytes = 256

// AddedCodes is the result of [Prizes.AddCodes].
type AddedCodes struct {
	Added    int `json:"added"`
	Repeated int `json:"repeated" doc:"The prize had these already, they have been won, or they were given twice."`
}

// AddCodes adds to a prize's pool. Each code goes to one winner, however often it is added. Spaces around one are dropped.
func (ps *Prizes) AddCodes(ctx context.Context, key string, codes []string) (AddedCodes, error) {
	distinct, err := distinctCodes(codes)
	if err != nil {
		return AddedCodes{}, err
	}
	level, err := ps.Get(ctx, key)
	if err != nil {
		return AddedCodes{}, err
	}
	if level.Codes+len(distinct) > MaxCodes {
		return AddedCodes{}, fault.Input("codes", "too_many_codes", "a prize can have %d codes, and this one has %d", MaxCodes, level.Codes)
	}
	if err := ps.checkNotElsewhere(ctx, key, distinct); err != nil {
		return AddedCodes{}, err
	}
	ctx = context.WithoutCancel(ctx)
	added, err := stock.AddCodes(ctx, ps.env.Space.Meta, key, distinct)
	if err != nil {
		return AddedCodes{}, err
	}
	err = ps.env.Catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		p, exists := stock.Section.Get(c, key)
		if !exists {
			return notFound(key)
		}
		if added > 0 || !p.HasCodes {
			p.HasCodes = true
			stock.Section.Put(e, key, p)
			e.Audit(audit.Entry{Action: "prize.codes", Subject: key, After: audit.Value("codes_added", added)})
		}
		return nil
	})
	return AddedCodes{Added: added, Repeated: len(codes) - added}, err
}

func (ps *Prizes) checkNotElsewhere(ctx context.Context, key string, codes []string) error {
	for _, other := range stock.Section.In(ps.env.Catalog.Last()) {
		if other.Name == key || !other.Value.HasCodes {
			continue
		}
		hasOne, err := stock.HasAnyCode(ctx, ps.env.Space.Meta, other.Name, codes)
		if err != nil {
			return err
		}
		if hasOne {
			return fault.Input("codes", "codes_of_another_prize", "the prize %q has some of these codes, so none was added", other.Name)
		}
	}
	return nil
}

// RemoveCodes takes away those that nobody has won, and returns how many. The prize is then out of stock until it gets others.
func (ps *Prizes) RemoveCodes(ctx context.Context, key string) (int, error) {
	if _, err := ps.Get(ctx, key); err != nil {
		return 0, err
	}
	ctx = context.WithoutCancel(ctx)
	removed, err := stock.RemoveCodes(ctx, ps.env.Space.Meta, key)
	if err != nil || removed == 0 {
		return removed, err
	}
	return removed, ps.env.Catalog.Change(ctx, func(c *config.Config, e *catalog.Edit) error {
		if p, exists := stock.Section.Get(c, key); exists {
			stock.Section.Put(e, key, p) // an edit without a field is not logged
			e.Audit(audit.Entry{Action: "prize.codes", Subject: key, After: audit.Value("codes_removed", removed)})
		}
		return nil
	})
}

// distinctCodes names a bad code only by its position, as codes are secrets.
func distinctCodes(codes []string) (distinct []string, err error) {
	if err := valid.Range("codes", "the number of codes", len(codes), 1, MaxCodes); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for i, code := range codes {
		code = strings.TrimSpace(code)
		if valid.User(code) != nil || len(code) > maxCodeBytes {
			return nil, fault.Input("codes", "code_unreadable", "code %d is empty, over %d bytes long, or not one line of text", i+1,
				maxCodeBytes)
		}
		if !seen[code] {
			distinct = append(distinct, code)
		}
		seen[code] = true
	}
	return distinct, nil
}
