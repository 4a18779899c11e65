package bitstore

import (
	"errors"
	"fmt"

	"github.com/punchcard-app/punchcard/bitstore/internal/conn"
)

// Code is the kind of a failure.
type Code string

// The kinds of failure.
const (
	Invalid      Code = "invalid"      // the input is wrong, and nothing was written
	NotFound     Code = "not_found"    // no such user, flag, audience, account or key
	Conflict     Code = "conflict"     // it clashes with what is stored
	Stale        Code = "stale"        // it was changed since the caller read it
	Unauthorized Code = "unauthorized" // the key or password is not valid
	Forbidden    Code = "forbidden"    // the key lacks the scope
	RateLimited  Code = "rate_limited" // try again shortly
	Unavailable  Code = "unavailable"  // Redis did not answer; a write may have happened, and can be repeated
	Internal     Code = "internal"     // anything else
)

// Error is a failure whose message is safe to show to the person who caused it.
type Error struct {
	Code    Code
	Field   string // the input to change, by its JSON name; may be empty
	Message string
}

func (e *Error) Error() string { return e.Message }

// Explain returns err as an [*Error], with a general message where err's own is not fit to show.
// It returns nil for nil.
func Explain(err error) *Error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, conn.ErrUnavailable) {
		return &Error{Code: Unavailable, Message: "Redis is unavailable; try again shortly"}
	}
	return &Error{Code: Internal, Message: "something went wrong; the server's log has the cause"}
}

// CodeOf returns the kind of err, or "" for nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	return Explain(err).Code
}

func fail(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(field, format string, args ...any) error {
	return &Error{Code: Invalid, Field: field, Message: fmt.Sprintf(format, args...)}
}
