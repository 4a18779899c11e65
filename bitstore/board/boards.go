// Package board has the leaderboards of each program.
package board

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/directory"
	"github.com/punchcard-app/punchcard/bitstore/internal/earnings"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
	"github.com/punchcard-app/punchcard/bitstore/internal/subject"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
	"github.com/punchcard-app/punchcard/bitstore/paging"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// Boards ranks the users of the default program. Ties share a rank (1, 1, 3) and are listed by ID.
type Boards struct {
	env    *subject.Env
	key    string
	points *earnings.Boards
	// countedAhead has the latest *countsAhead, by the program's key.
	countedAhead *sync.Map
}

func init() {
	subject.Register(subject.Declarations{Kinds: slices.Concat(ranking.Kinds, earnings.Kinds)}, func(env *subject.Env) {
		env.Add(&Boards{env: env, points: &earnings.Boards{Space: env.Space}, countedAhead: &sync.Map{}})
		env.Carriers = append(env.Carriers, earningsCarrier)
	})
}

// In returns the boards of another program.
func (b *Boards) In(program string) *Boards {
	return &Boards{env: b.env, key: program, points: b.points, countedAhead: b.countedAhead}
}

// Name names a leaderboard.
type Name string

// The leaderboards of a program. See also [Points].
const (
	CurrentStreak Name = "current"
	LongestStreak Name = "longest"
	DaysThisMonth Name = "month"
)

// Depth is how far down a board can be listed. Ranks are exact at any depth.
const Depth = ranking.Depth

// Entry is a user's place on a board.
type Entry struct {
	Rank   int
	User   string
	Days   int // the streak, or the days of this month; in a weekly program, a streak counts weeks
	Points int // on a board of points
}

func (e Entry) value() int { return e.Days + e.Points }

// opened is one board, with the program whose records it reads.
type opened struct {
	source
	program string
}

func (b *Boards) open(ctx context.Context, name Name) (opened, error) {
	cfg, err := member.ConfigWith(ctx, b.env.Catalog, b.key)
	if err != nil {
		return opened{}, err
	}
	program, err := member.GetProgram(cfg, b.key)
	if err != nil {
		return opened{}, err
	}
	now := b.env.Clock.Now()
	o := ofDays{program: program.Key, ranks: b.env.Ranks.Of(program.Key)}
	switch {
	case name == CurrentStreak:
		o.Board = ranking.Current(streak.MomentOf(now))
	case name == LongestStreak:
		o.Board = ranking.Longest()
	case name == DaysThisMonth:
		month, err := b.ofMonth(ctx, o, program.TermsIn(now.Location()).DaysIn(nil).At(now))
		return opened{source: month, program: program.Key}, err
	case name.Period() != "":
		period, err := name.Period().on(civil.DayOf(now))
		return opened{source: ofPoints{period: period, boards: b.points}, program: program.Key}, err
	default:
		return opened{}, fault.Input("board", "board_unknown", "the boards are current, longest, month and points, not %.40q", name)
	}
	return opened{source: o, program: program.Key}, nil
}

// checkedPage also returns how far down the page goes.
func checkedPage(page paging.Page) (checked paging.Page, depth int, err error) {
	page, err = valid.Page(page)
	if err != nil {
		return page, 0, err
	}
	if page.Offset >= Depth {
		return page, 0, fault.Input("offset", "board_too_deep", "a board lists its top %d; ask for a user's rank to see further", Depth)
	}
	return page, min(page.Offset+page.Limit, Depth), nil
}

// Top returns a page of a board's first [Depth] entries.
func (b *Boards) Top(ctx context.Context, name Name, page paging.Page) ([]Entry, error) {
	page, depth, err := checkedPage(page)
	if err != nil {
		return nil, err
	}
	o, err := b.open(ctx, name)
	if err != nil {
		return nil, err
	}
	leaders, err := o.top(ctx, depth)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(leaders))
	for i, leader := range leaders {
		entries[i] = o.entry(leader.User, leader.Value)
	}
	return ranked(entries)[min(page.Offset, len(entries)):], nil
}

// Size returns how many users are on a board.
func (b *Boards) Size(ctx context.Context, name Name) (int, error) {
	o, err := b.open(ctx, name)
	if err != nil {
		return 0, err
	}
	return o.above(ctx, 0)
}

// Rank returns a known user's place on a board. Its Rank is 0 if they are not on it.
func (b *Boards) Rank(ctx context.Context, name Name, user string) (Entry, error) {
	user, err := directory.Meant(ctx, b.env.Space, directory.MergesOnly, user)
	if err != nil {
		return Entry{}, err
	}
	o, err := b.open(ctx, name)
	if err != nil {
		return Entry{}, err
	}
	stored, err := member.Read(ctx, b.env.Space.ShardOf(user), o.program, member.WithDetails, user)
	if err != nil {
		return Entry{}, err
	}
	if !stored[0].IsKnown {
		return Entry{}, directory.NeverSeen(user)
	}
	values, err := o.valuesOf(ctx, b.env.Space.ShardOf(user), stored)
	if err != nil || values[0] == 0 {
		return Entry{User: user}, err
	}
	entry := o.entry(user, values[0])
	above, err := o.above(ctx, values[0])
	entry.Rank = above + 1
	return entry, err
}

// ranked sorts entries, and gives those that are on the board their ranks.
func ranked(entries []Entry) []Entry {
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(b.value()-a.value(), strings.Compare(a.User, b.User)) })
	for i, entry := range entries {
		switch {
		case entry.value() == 0:
			return entries
		case i > 0 && entry.value() == entries[i-1].value():
			entries[i].Rank = entries[i-1].Rank
		default:
			entries[i].Rank = i + 1
		}
	}
	return entries
}
