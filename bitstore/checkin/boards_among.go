package checkin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore/internal/bitset"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/keyspace"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// MaxAmong is how many users [Boards.Among] takes.
const MaxAmong = 1000

// Among ranks some users, such as friends, against each other. Those who are not on the board come last, with rank 0.
func (b *Boards) Among(ctx context.Context, board Board, users []string) ([]Entry, error) {
	if err := cmp.Or(valid.Range("users", "the number of users", len(users), 0, MaxAmong), valid.Users(users)); err != nil {
		return nil, err
	}
	p, err := b.program(ctx, board)
	if err != nil {
		return nil, err
	}
	entries, err := keyspace.ForUsers(ctx, p.space, slices.Compact(slices.Sorted(slices.Values(users))),
		func(ctx context.Context, sh *keyspace.Shard, users []string) (entries []Entry, err error) {
			members, err := p.lookup(ctx, sh, users)
			valueOf := p.valueOn(board)
			for _, m := range members {
				entries = append(entries, Entry{User: m.id, Days: valueOf(m.record.Standing())})
			}
			return entries, err
		})
	return ranked(entries), err
}

// Within returns a page of the first [BoardDepth] among those whom a rule selects, and how many of those are on the board.
// It reads every participant's record, so it takes as long as a report.
func (b *Boards) Within(ctx context.Context, board Board, audience rule.Rule, page paging.Page) (entries []Entry, size int, err error) {
	if page, err = checkedPage(page); err != nil {
		return nil, 0, err
	}
	p, err := b.program(ctx, board)
	if err != nil {
		return nil, 0, err
	}
	selects, err := p.rules.Compile(ctx, audience)
	if err != nil {
		return nil, 0, err
	}
	depth, tops := min(page.Offset+page.Limit, BoardDepth), make([][]Entry, len(p.space.Shards))
	sizes, err := p.space.Sum(ctx, 1, func(ctx context.Context, sh *keyspace.Shard, size []int) error {
		users, err := selects(ctx, sh)
		if err == nil && users.Count() > 0 {
			tops[sh.Number], size[0], err = p.topOf(ctx, sh, board, users, depth)
		}
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	entries = ranked(slices.Concat(tops...))
	return entries[min(page.Offset, len(entries)):min(depth, len(entries))], sizes[0], nil
}

// topOf reads the IDs of only those who can be among the first.
func (p *program) topOf(ctx context.Context, sh *keyspace.Shard, board Board, users bitset.Set, depth int) (top []Entry, size int, err error) {
	standings, err := member.Standings(ctx, sh, p.Key)
	var offsets, values []int
	valueOf := p.valueOn(board)
	for offset := range users.All() {
		if offset < len(standings) && valueOf(standings[offset]) > 0 {
			offsets, values = append(offsets, offset), append(values, valueOf(standings[offset]))
		}
	}
	if err != nil || len(values) == 0 {
		return nil, 0, err
	}
	slices.Sort(values)
	least := values[max(len(values)-depth, 0)]
	offsets = slices.DeleteFunc(offsets, func(offset int) bool { return valueOf(standings[offset]) < least })
	err = directory.EachName(ctx, sh, offsets, func(offset int, id string) { top = append(top, Entry{User: id, Days: valueOf(standings[offset])}) })
	return slices.Clone(ranked(top)[:min(depth, len(top))]), len(values), err
}

// ranked sorts entries, and gives those that have days their ranks.
func ranked(entries []Entry) []Entry {
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(b.Days-a.Days, strings.Compare(a.User, b.User)) })
	for i := 0; i < len(entries) && entries[i].Days > 0; i++ {
		if entries[i].Rank = i + 1; i > 0 && entries[i].Days == entries[i-1].Days {
			entries[i].Rank = entries[i-1].Rank
		}
	}
	return entries
}
