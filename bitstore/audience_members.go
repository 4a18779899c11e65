package bitstore

import (
	"context"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
)

// Selection is the users whom a rule selected at one moment. It holds one bit a user.
type Selection struct {
	s    *Store
	sets []bitset.Set // by shard
}

// Select applies a rule.
func (a *Audiences) Select(ctx context.Context, rule Rule) (*Selection, error) {
	selects, err := a.s.compile(ctx, rule)
	if err != nil {
		return nil, err
	}
	selection := &Selection{s: a.s, sets: make([]bitset.Set, len(a.s.shards))}
	err = a.s.report(ctx, func(ctx context.Context, sh *shard) (err error) {
		selection.sets[sh.number], err = selects(ctx, sh)
		return err
	})
	if err != nil {
		return nil, err
	}
	return selection, nil
}

// Count returns how many users a rule selects.
func (a *Audiences) Count(ctx context.Context, rule Rule) (int, error) {
	selection, err := a.Select(ctx, rule)
	if err != nil {
		return 0, err
	}
	return selection.Size(), nil
}

// Size returns the number of users.
func (s *Selection) Size() (users int) {
	for _, set := range s.sets {
		users += set.Count()
	}
	return users
}

// Page returns some of the users, in an order that is arbitrary but stable.
func (s *Selection) Page(ctx context.Context, page Page) ([]User, error) {
	page, err := page.checked()
	if err != nil {
		return nil, err
	}
	users := []User{}
	for n, set := range s.sets {
		if size := set.Count(); page.Offset >= size || page.Limit == 0 {
			page.Offset = max(0, page.Offset-size)
			continue
		}
		offsets := slices.Collect(set.All())[page.Offset:]
		offsets = offsets[:min(page.Limit, len(offsets))]
		page = Page{Limit: page.Limit - len(offsets)}
		ids, err := s.s.shards[n].names(ctx, offsets)
		if err != nil {
			return nil, err
		}
		members, err := s.s.shards[n].lookup(ctx, ids)
		if err != nil {
			return nil, err
		}
		for _, m := range members {
			users = append(users, s.s.Users.standing(m))
		}
	}
	return users, nil
}

// Each hands every ID to visit, some thousands at a time, in the order of [Selection.Page].
func (s *Selection) Each(ctx context.Context, visit func(ids []string) error) error {
	for n, set := range s.sets {
		if err := s.s.shards[n].eachNames(ctx, set, visit); err != nil {
			return err
		}
	}
	return nil
}
