package series

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
)

// No event's name has a control character.
const separator = "\n"

// AnyEvent returns the series of the users who did any of some events. Only a [Reader] and [Name.Extent] take it.
func AnyEvent(events ...string) Name { return Event(strings.Join(events, separator+eventPrefix)) }

// AnyOf is [AnyEvent] for any series.
func AnyOf(names ...Name) (all Name) {
	for _, name := range names {
		all += separator + name
	}
	return all[len(separator):]
}

// parts returns nil for a series that is stored.
func (n Name) parts() (parts []Name) {
	if strings.Contains(string(n), separator) {
		for part := range strings.SplitSeq(string(n), separator) {
			parts = append(parts, Name(part))
		}
	}
	return parts
}

func eachOfAny(
	ctx context.Context, sh *keyspace.Shard, parts []Name, span civil.Run, each Visitor, visit func(civil.Day, bitset.Set),
) error {
	days := map[civil.Day]bitset.Set{}
	for _, part := range parts {
		err := each(ctx, sh, part, span, func(day civil.Day, users bitset.Set) {
			all := days[day]
			all.Merge(users)
			days[day] = all
		})
		if err != nil {
			return err
		}
	}
	for _, day := range slices.Sorted(maps.Keys(days)) {
		visit(day, days[day])
	}
	return nil
}

func (r *Reader) beganAnyIn(ctx context.Context, sh *keyspace.Shard, parts []Name, span civil.Run) (users bitset.Set, err error) {
	for _, part := range parts {
		began, err := r.BeganIn(ctx, sh, part, span)
		if err != nil {
			return nil, err
		}
		users.Merge(began)
	}
	return users, nil
}

// eachNewcomersOfAny takes the earliest of a user's first days.
func (r *Reader) eachNewcomersOfAny(
	ctx context.Context, sh *keyspace.Shard, parts []Name, span civil.Run, visit func(civil.Day, bitset.Set),
) error {
	seen, err := r.beganAnyIn(ctx, sh, parts, civil.Span(1, span.Start-1))
	if err != nil {
		return err
	}
	return eachOfAny(ctx, sh, parts, span, r.EachNewcomers, func(day civil.Day, users bitset.Set) {
		visit(day, bitset.AndNot(users, seen))
		seen.Merge(users)
	})
}

func (r *Reader) firstBeganAnyIn(ctx context.Context, sh *keyspace.Shard, parts []Name, span civil.Run) (bitset.Set, error) {
	before, err := r.beganAnyIn(ctx, sh, parts, civil.Span(1, span.Start-1))
	if err != nil {
		return nil, err
	}
	users, err := r.beganAnyIn(ctx, sh, parts, span)
	return bitset.AndNot(users, before), err
}

// extentOfAny spans the extents of parts.
func extentOfAny(parts []Name, extent func(Name) (civil.Run, error)) (all civil.Run, err error) {
	for _, part := range parts {
		found, err := extent(part)
		if err != nil {
			return civil.Run{}, err
		}
		all = civil.Extend(civil.Extend(all, found.Start), found.End)
	}
	return all, nil
}
