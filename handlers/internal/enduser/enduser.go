// Package enduser has what differs for a request that a user makes with a token of their own.
package enduser

import (
	"context"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

type key struct{}

// Of returns the user of the request's token, or "" if it has none.
func Of(ctx context.Context) string {
	user, _ := ctx.Value(key{}).(string)
	return user
}

// Forbidden refuses what a token does not allow.
func Forbidden() error {
	return fault.New(fault.Forbidden, "user_token_forbidden",
		"a user token only reads and checks in its own user; call this with an API key")
}

// Mask hides an ID. A long one keeps a character at each end, so that rows can be told apart.
func Mask(id string) string {
	const shortest = 6
	if runes := []rune(id); len(runes) >= shortest {
		return string(runes[0]) + "***" + string(runes[len(runes)-1])
	}
	return "***"
}
