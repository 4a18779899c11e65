package api

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
	"github.com/punchcard-app/punchcard/handlers/internal/requests"
	"github.com/punchcard-app/punchcard/handlers/internal/tables"
)

func (s *server) mountLeaderboards() {
	handle(s, "GET /leaderboards/{board}", bitstore.ScopeRead, "List a leaderboard", inDefault(s.leaderboard))
	handle(s, "GET /programs/{key}/leaderboards/{board}", bitstore.ScopeRead, "List a leaderboard in a program", func(ctx context.Context, in *struct {
		params.Program
		requests.Board
	},
	) (*reply[leaderboard], error) {
		return s.leaderboard(ctx, in.Key, &in.Board)
	})
	handle(s, "GET /leaderboards/{board}/users/{id}", bitstore.ScopeRead, "Get the rank of a user", inDefault(s.rank))
	handle(s, "GET /programs/{key}/leaderboards/{board}/users/{id}", bitstore.ScopeRead, "Get the rank of a user in a program", func(ctx context.Context, in *struct {
		params.Program
		requests.Rank
	},
	) (*reply[boardEntry], error) {
		return s.rank(ctx, in.Key, &in.Rank)
	})
	handleCSV(s, "GET /leaderboards/{board}/top.csv", "List the top 1000", inDefault(s.leaderboardCSV))
	handleCSV(s, "GET /programs/{key}/leaderboards/{board}/top.csv", "List the top 1000 in a program", func(ctx context.Context, in *struct {
		params.Program
		requests.Top
	},
	) (tables.Table, error) {
		return s.leaderboardCSV(ctx, in.Key, &in.Top)
	})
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

func (s *server) leaderboard(ctx context.Context, program string, in *requests.Board) (*reply[leaderboard], error) {
	top, err := s.store.Boards.In(program).Top(ctx, in.Name, in.Page())
	entries := make([]boardEntry, len(top))
	for i, e := range top {
		entries[i] = entryOn(in.Name, e)
	}
	return ok(leaderboard{entries}, err)
}

func (s *server) rank(ctx context.Context, program string, in *requests.Rank) (*reply[boardEntry], error) {
	entry, err := s.store.Boards.In(program).Rank(ctx, in.Name, in.ID)
	return ok(entryOn(in.Name, entry), err)
}

func (s *server) leaderboardCSV(ctx context.Context, program string, in *requests.Top) (tables.Table, error) {
	top, err := s.store.Boards.In(program).Top(ctx, in.Name, bitstore.Page{Limit: bitstore.BoardDepth})
	return tables.Board(top), err
}
