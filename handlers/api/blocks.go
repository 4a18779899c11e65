package api

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/handlers/internal/params"
)

func (s *server) mountBlocks() {
	handle(s, "GET /users/{id}/block", access.ScopeRead, "Get the block of a user", s.blockOf)
	handle(s, "PUT /users/{id}/block", access.ScopeRepairs, "Block a user", s.blockingUser(true))
	handle(s, "DELETE /users/{id}/block", access.ScopeRepairs, "Unblock a user", s.blockingUser(false))
	handle(s, "PUT /audiences/{id}/block", access.ScopeRepairs, "Block the members of an audience", s.blockingAudience(true))
	handle(s, "DELETE /audiences/{id}/block", access.ScopeRepairs, "Unblock the members of an audience", s.blockingAudience(false))
}

type blockState struct {
	Blocked bool           `json:"blocked"`
	Block   *checkin.Block `json:"block,omitempty"`
}

func (s *server) blockOf(ctx context.Context, in *params.User) (*reply[blockState], error) {
	block, err := s.store.Users.BlockOf(ctx, in.ID)
	return ok(blockState{Blocked: block != nil, Block: block}, err)
}

type blockRequest struct {
	Reason string `json:"reason,omitempty" doc:"A block needs one. Only staff see it."`

	EveryBlock bool `json:"every_block,omitempty" doc:"Unblocking an audience also frees those who were blocked alone or with another."`
}

type blockInput struct {
	ID   string `path:"id"`
	Body *blockRequest
}

func (in blockInput) change(isBlocked bool) checkin.BlockChange {
	change := checkin.BlockChange{Blocked: isBlocked}
	if in.Body != nil {
		change.Reason = in.Body.Reason
		change.EveryBlock = in.Body.EveryBlock
	}
	return change
}

type blockResult struct {
	First bool `json:"first" doc:"False if the user was so already."`
}

func (s *server) blockingUser(isBlocked bool) func(context.Context, *blockInput) (*reply[blockResult], error) {
	return func(ctx context.Context, in *blockInput) (*reply[blockResult], error) {
		first, err := s.store.Users.SetBlock(ctx, in.ID, in.change(isBlocked))
		return ok(blockResult{First: first}, err)
	}
}

type blocksResult struct {
	Users int `json:"users" doc:"How many have changed. Those who join the audience later do not."`
}

func (s *server) blockingAudience(isBlocked bool) func(context.Context, *blockInput) (*reply[blocksResult], error) {
	return func(ctx context.Context, in *blockInput) (*reply[blocksResult], error) {
		users, err := s.store.Users.SetBlocks(ctx, in.ID, in.change(isBlocked))
		return ok(blocksResult{Users: users}, err)
	}
}
