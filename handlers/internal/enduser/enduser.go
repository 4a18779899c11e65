// Package enduser has what differs for a request that a user makes with a token of their own.
package enduser

import (
	"cmp"
	"context"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/fault"
)

type key struct{}

// With marks a request as a user's own.
func With(ctx context.Context, user string) context.Context {
	return context.WithValue(ctx, key{}, user)
}

// Of returns the user of the request's token, or "" if it has none.
func Of(ctx context.Context) string {
	user, _ := ctx.Value(key{}).(string)
	return user
}

// Forbidden refuses what a token does not allow.
func Forbidden() error {
	return fault.New(fault.Forbidden, "user_token_forbidden", "a user token only reads and checks in its own user; call this with an API key")
}

// Mask hides an ID. A long one keeps a character at each end, so that rows can be told apart.
func Mask(id string) string {
	const shortest = 6
	if runes := []rune(id); len(runes) >= shortest {
		return string(runes[0]) + "***" + string(runes[len(runes)-1])
	}
	return "***"
}

// MayCheckIn lets a user only make days up in a program on an event, as only the app knows that they did it.
// They cannot name a zone there, which could turn yesterday into today.
func MayCheckIn(ctx context.Context, store *bitstore.Store, program string, in bitstore.Checkin) error {
	if Of(ctx) == "" {
		return nil
	}
	p, err := store.Programs.Get(ctx, program)
	if err != nil || p.Event == "" {
		return err
	}
	status, err := store.Checkins.In(program).Status(ctx, in.User)
	if err == nil && (cmp.Or(in.Date, status.Today) >= status.Today || in.TimeZone != "") {
		err = fault.New(fault.Forbidden, "event_is_checkin", "doing %q is the check-in of this program, so a user token can only make days up, without a time zone", p.Event)
	}
	return err
}
