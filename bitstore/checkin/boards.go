package checkin

import (
	"cmp"
	"context"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/internal/member"
	"github.com/punchcard-app/punchcard/bitstore/internal/ranking"
	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
	"github.com/punchcard-app/punchcard/bitstore/paging"
)

// Boards ranks the users of the default program. Ties share a rank (1, 1, 3) and are listed by ID.
type Boards struct {
	e   *engine
	key string
}

// In returns the boards of another program.
func (b *Boards) In(program string) *Boards { return &Boards{b.e, program} }

// Board names a leaderboard.
type Board string

// The leaderboards.
const (
	CurrentStreak Board = "current"
	LongestStreak Board = "longest"
	DaysThisMonth Board = "month"
)

// BoardDepth is how far down a board can be listed. Ranks are exact at any depth.
const BoardDepth = ranking.Depth

// Entry is a user's place on a board.
type Entry struct {
	Rank int
	User string
	Days int // the streak, or the days of this month
}

func (p *program) liveGroups(b Board) (ranking.Groups, error) {
	switch b {
	case CurrentStreak:
		return ranking.Current(p.moment()), nil
	case LongestStreak:
		return ranking.Longest, nil
	case DaysThisMonth:
		return ranking.MonthOf(p.today()), nil
	}
	return nil, fault.Input("board", "board_unknown", "the boards are current, longest and month, not %.40q", b)
}

// valueOn returns what says how much a standing counts for on a board now.
func (p *program) valueOn(b Board) func(member.Standing) int {
	now, month := p.moment(), civil.Span(civil.Monthly.Start(p.today()), civil.Monthly.End(p.today()))
	return func(s member.Standing) int {
		switch {
		case b == CurrentStreak:
			return s.Streak(now)
		case b == LongestStreak:
			return int(s.Longest)
		case month.Holds(s.Last):
			return int(s.MonthDays)
		}
		return 0
	}
}

func checkedPage(page paging.Page) (paging.Page, error) {
	page, err := valid.Page(page)
	if err == nil && page.Offset >= BoardDepth {
		err = fault.Input("offset", "board_too_deep", "a board lists its top %d; ask for a user's rank to see further", BoardDepth)
	}
	return page, err
}

// program returns the boards' program, if it has that board.
func (b *Boards) program(ctx context.Context, board Board) (*program, error) {
	p, err := b.e.program(ctx, b.key)
	if err == nil {
		_, err = p.liveGroups(board)
	}
	return p, err
}

// Top returns a page of a board's first [BoardDepth] entries.
func (b *Boards) Top(ctx context.Context, board Board, page paging.Page) ([]Entry, error) {
	page, err := checkedPage(page)
	if err != nil {
		return nil, err
	}
	p, err := b.program(ctx, board)
	if err != nil {
		return nil, err
	}
	groups, _ := p.liveGroups(board) // it has been checked
	leaders, err := p.ranks.Top(ctx, groups, min(page.Offset+page.Limit, BoardDepth), p.clock.Today())
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(leaders))
	for i, leader := range leaders {
		entries[i] = Entry{User: leader.User, Days: leader.Value}
	}
	return ranked(entries)[min(page.Offset, len(entries)):], nil
}

// Size returns how many users are on a board.
func (b *Boards) Size(ctx context.Context, board Board) (int, error) {
	p, err := b.e.program(ctx, b.key)
	if err != nil {
		return 0, err
	}
	return p.atLeast(ctx, board, 1)
}

// Rank returns a user's place on a board. Its Rank is 0 if they are not on it.
func (b *Boards) Rank(ctx context.Context, board Board, user string) (Entry, error) {
	p, m, err := b.e.knownMember(ctx, b.key, user)
	if p != nil {
		_, unknown := p.liveGroups(board)
		err = cmp.Or(unknown, err)
	}
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{User: user, Days: p.valueOn(board)(m.record.Standing())}
	entry.Rank, err = p.rankOf(ctx, board, entry.Days)
	return entry, err
}

func (p *program) rankOf(ctx context.Context, board Board, days int) (int, error) {
	if days == 0 {
		return 0, nil
	}
	ahead, err := p.atLeast(ctx, board, days+1)
	return ahead + 1, err
}

func (p *program) atLeast(ctx context.Context, board Board, days int) (int, error) {
	groups, err := p.liveGroups(board)
	if err != nil {
		return 0, err
	}
	counts, err := p.ranks.Counts(ctx, p.clock.Today())
	return counts.AtLeast(groups, days), err
}
