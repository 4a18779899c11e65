package member

import (
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// ProgramKind is a kind of key that each program has. The default program's keys have the names of format 1. The others'
// begin with "program-" and end with the program's key.
type ProgramKind struct {
	first, others *keyspace.Kind
	list          Lister
}

// Lister lists the suffixes of one program's keys of a kind.
type Lister func(ctx context.Context, v keyspace.View, program string) ([]string, error)

// AddKind declares a kind for all programs. Without list, each has one key in a shard.
func AddKind(kinds *keyspace.Kinds, kind keyspace.Kind, list Lister) ProgramKind {
	return addUnlikeKind(kinds, kind, kind, list)
}

// addUnlikeKind is [AddKind] for a kind that the default program stores in another way than the others.
func addUnlikeKind(kinds *keyspace.Kinds, first, others keyspace.Kind, list Lister) ProgramKind {
	others.Name = "program-" + first.Name
	others.ListedFirst = list == nil
	others.List = func(ctx context.Context, v keyspace.View) (all []string, err error) {
		keys := slices.DeleteFunc(ProgramSection.Names(v.Config), func(key string) bool { return key == streak.DefaultProgram })
		if list == nil {
			return keys, nil
		}
		for _, key := range keys {
			suffixes, err := list(ctx, v, key)
			if err != nil {
				return nil, err
			}
			for _, suffix := range suffixes {
				all = append(all, suffix+":"+key)
			}
		}
		return all, nil
	}
	if list != nil {
		first.List = func(ctx context.Context, v keyspace.View) ([]string, error) {
			return list(ctx, v, streak.DefaultProgram)
		}
	}
	return ProgramKind{kinds.Add(first), kinds.Add(others), list}
}

// In returns the name of a program's one key in a shard.
func (k ProgramKind) In(sh *keyspace.Shard, program string) string {
	if program == streak.DefaultProgram {
		return k.first.In(sh)
	}
	return k.others.Named(sh, program)
}

// Named returns the name of one of a program's keys.
func (k ProgramKind) Named(sh *keyspace.Shard, program, suffix string) string {
	if program == streak.DefaultProgram {
		return k.first.Named(sh, suffix)
	}
	return k.others.Named(sh, suffix+":"+program)
}

// DropKeys deletes a program's keys of some kinds from a shard.
func DropKeys(ctx context.Context, v keyspace.View, program string, kinds ...ProgramKind) error {
	var names []string
	for _, k := range kinds {
		if k.list == nil {
			names = append(names, k.In(v.Shard, program))
			continue
		}
		suffixes, err := k.list(ctx, v, program)
		if err != nil {
			return err
		}
		for _, suffix := range suffixes {
			names = append(names, k.Named(v.Shard, program, suffix))
		}
	}
	return v.DB.Pipe(ctx, func(p redis.Pipeliner) {
		for _, name := range names {
			p.Unlink(ctx, name)
		}
	})
}
