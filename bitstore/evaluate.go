package bitstore

import (
	"context"
	"maps"
	"slices"
)

// Evaluation asks for a user's flags.
type Evaluation struct {
	User string
	// Flag is the key of one flag. By default all are evaluated.
	Flag string
}

// Evaluate decides flags for a user, who need not have been seen before.
func (f *Flags) Evaluate(ctx context.Context, e Evaluation) ([]Decision, error) {
	if err := checkUser(e.User); err != nil {
		return nil, err
	}
	c, err := f.s.freshConfig(ctx)
	if err != nil {
		return nil, err
	}
	keys := []string{e.Flag}
	if e.Flag == "" {
		keys = slices.Sorted(maps.Keys(c.flags))
	}
	decisions := make([]Decision, len(keys))
	for i, key := range keys {
		flag, err := c.flag(key)
		if err != nil {
			return nil, err
		}
		decisions[i] = flag.decide(e.User)
		decisions[i].Flag = key
	}
	return decisions, nil
}
