package api

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
)

func (s *server) mountLeaderboards() {
	handle(s, "GET /leaderboards/{board}", bitstore.ScopeRead, "List a leaderboard", s.leaderboard)
	handle(s, "GET /leaderboards/{board}/users/{id}", bitstore.ScopeRead, "Get the rank of a user", s.rank)
	handleCSV(s, "GET /leaderboards/{board}/top.csv", "List the top 1000", s.leaderboardCSV)
}

type boardEntry struct {
	Rank   int    `json:"rank" doc:"Ties share a rank; 0 for a user who is not on the board."`
	User   string `json:"user"`
	Streak *int   `json:"streak,omitempty" doc:"On the current and longest boards."`
	Days   *int   `json:"days,omitempty" doc:"On the month board."`
}

func entryOn(board bitstore.Board, e bitstore.Entry) boardEntry {
	if board == bitstore.DaysThisMonth {
		return boardEntry{Rank: e.Rank, User: e.User, Days: &e.Days}
	}
	return boardEntry{Rank: e.Rank, User: e.User, Streak: &e.Days}
}

type leaderboard struct {
	Entries []boardEntry `json:"entries"`
}

func (s *server) leaderboard(ctx context.Context, in *struct {
	Board bitstore.Board `path:"board" enum:"current,longest,month"`
	params.Paging
},
) (*reply[leaderboard], error) {
	top, err := s.store.Boards.Top(ctx, in.Board, in.Page())
	entries := make([]boardEntry, len(top))
	for i, e := range top {
		entries[i] = entryOn(in.Board, e)
	}
	return ok(leaderboard{entries}, err)
}

func (s *server) rank(ctx context.Context, in *struct {
	Board bitstore.Board `path:"board" enum:"current,longest,month"`
	params.User
},
) (*reply[boardEntry], error) {
	entry, err := s.store.Boards.Rank(ctx, in.Board, in.ID)
	return ok(entryOn(in.Board, entry), err)
}

func (s *server) leaderboardCSV(ctx context.Context, in *struct {
	Board bitstore.Board `path:"board" enum:"current,longest,month"`
},
) (tables.Table, error) {
	top, err := s.store.Boards.Top(ctx, in.Board, bitstore.Page{Limit: bitstore.BoardDepth})
	return tables.Board(top), err
}
