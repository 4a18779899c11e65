package report

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/props"
	"github.com/punchcard-app/punchcard/bitstore/internal/series"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// Group is the users who have one value of a property. A report's groups add up to the whole.
type Group struct {
	Value string    `json:"value"`
	Kind  GroupKind `json:"kind" enum:"value,other,none" doc:"other has the values after the ten largest, and none the users without a value."`
	Size  int       `json:"size" doc:"How many of the report's users it has."`
}

// GroupKind tells a real value from the two groups that come last.
type GroupKind string

// The kinds of group.
const (
	OneValue    GroupKind = "value"
	OtherValues GroupKind = "other"
	NoValue     GroupKind = "none"
)

const mostGroups = 10

func noValue(size int) Group { return Group{"(none)", NoValue, size} }

// counter is a report's work on one shard.
type counter struct {
	width int
	// who gives the report's users by day. The largest groups are those with most of them.
	who  series.Visitor
	load func(context.Context, *keyspace.Shard) ([]bitset.Set, error)
	// count fills in figures that are sums over users, and so must not depend on their offsets.
	count func(sets []bitset.Set, figures []int)
}

// part is the figures of one group.
type part struct {
	Group
	query Query
	sums  []int
}

// sum returns a counter's figures for the whole and, if the query asks for them, for each group that has any.
func (r *Reports) sum(ctx context.Context, p *plan, c counter) (whole []int, parts []part, err error) {
	if p.By != "" {
		return r.sumByGroup(ctx, p, c)
	}
	whole, err = r.space.Sum(ctx, c.width, func(ctx context.Context, sh *keyspace.Shard, figures []int) error {
		sets, err := c.load(ctx, sh)
		if err == nil {
			c.count(sets, figures)
		}
		return err
	})
	return whole, nil, err
}

func (r *Reports) sumByGroup(ctx context.Context, p *plan, c counter) (whole []int, parts []part, err error) {
	named, groupOf, err := r.largestValues(ctx, p, c.who)
	if err != nil {
		return nil, nil, err
	}
	groups, width := len(named)+2, c.width+1
	sums, err := r.space.Sum(ctx, groups*width, func(ctx context.Context, sh *keyspace.Shard, figures []int) error {
		users, codes, err := p.usersAndCodes(ctx, sh, c.who)
		sets, unread := c.load(ctx, sh)
		if err = cmp.Or(err, unread); err != nil {
			return err
		}
		sets = append(sets, users)
		for g, sets := range bitset.Split(sets, codes.Groups(groupOf, 64*bitset.Words(sets)), groups) {
			figures[g*width] = sets[len(sets)-1].Count()
			c.count(sets[:len(sets)-1], figures[g*width+1:(g+1)*width])
		}
		return nil
	})
	whole = make([]int, c.width)
	for g := range groups {
		figures := sums[g*width+1 : (g+1)*width]
		for i, n := range figures {
			whole[i] += n
		}
		if slices.Max(sums[g*width:(g+1)*width]) > 0 {
			parts = append(parts, p.part(named, g, sums[g*width], figures))
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int {
		if a.Kind != OneValue || b.Kind != OneValue {
			return 0 // they are last already
		}
		return cmp.Or(b.Size-a.Size, cmp.Compare(a.Value, b.Value))
	})
	return whole, parts, err
}

// part takes the number of a group: one for each named value, then the other values, then none.
func (p *plan) part(named []string, g, size int, sums []int) part {
	group, members := noValue(size), rule.Not(activity.Has(p.By))
	if g < len(named) {
		group, members = Group{named[g], OneValue, size}, activity.Has(p.By, named[g])
	} else if g == len(named) {
		group, members = Group{"(other)", OtherValues, size}, rule.AllOf(activity.Has(p.By), rule.Not(activity.Has(p.By, named...)))
	}
	q := p.Query
	q.By, q.Filter = "", new(q.within(members))
	return part{group, q, sums}
}

func (p *plan) usersAndCodes(ctx context.Context, sh *keyspace.Shard, who series.Visitor) (bitset.Set, props.Codes, error) {
	periods, err := p.users(ctx, sh, p.grid, who)
	codes, unread := p.by.CodesIn(ctx, sh)
	return bitset.Union(periods), codes, cmp.Or(err, unread)
}

// largestValues returns the values that get a group of their own, and the group of each code. It reads users only if it has to choose.
func (r *Reports) largestValues(ctx context.Context, p *plan, who series.Visitor) (named []string, groupOf *[props.MaxValues + 1]uint8, err error) {
	values, err := r.rules.Values.Read(ctx, p.config, p.by)
	if err != nil {
		return nil, nil, err
	}
	if named = slices.Sorted(maps.Keys(values.Codes)); len(named) > mostGroups {
		sizes, err := r.space.Sum(ctx, props.MaxValues+1, func(ctx context.Context, sh *keyspace.Shard, sizes []int) error {
			users, codes, err := p.usersAndCodes(ctx, sh, who)
			for offset := range users.All() {
				sizes[codes.At(offset)]++
			}
			return err
		})
		if err != nil {
			return nil, nil, err
		}
		slices.SortStableFunc(named, func(a, b string) int { return sizes[values.Codes[b]] - sizes[values.Codes[a]] })
		named = named[:mostGroups]
	}
	groupOf = (*[props.MaxValues + 1]uint8)(bytes.Repeat([]uint8{uint8(len(named))}, props.MaxValues+1))
	groupOf[0]++
	for g, text := range named {
		groupOf[values.Codes[text]] = uint8(g)
	}
	return named, groupOf, nil
}
