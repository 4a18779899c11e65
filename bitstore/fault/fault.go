// Package fault describes failures that a caller can act on.
package fault

import (
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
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
	Message string // in English
	// ID names the message. It stays the same when the English is reworded, so it can select a translation.
	ID string

	args *[]any // a pointer, so that an Error can be compared
}

func (e *Error) Error() string { return e.Message }

// Args returns the values in the message, in order. One of them may be the error that caused this one.
func (e *Error) Args() []any {
	if e.args == nil {
		return nil
	}
	return slices.Clone(*e.args)
}

// New returns an [*Error]. One id always goes with the same format.
func New(code Code, id, format string, args ...any) error {
	return &Error{Code: code, ID: id, Message: fmt.Sprintf(format, args...), args: new(args)}
}

// Input returns an [Invalid] error about one field.
func Input(field, id, format string, args ...any) error {
	return OnField(field, New(Invalid, id, format, args...))
}

// OnField returns err as a failure of another field. Outages and internal failures stay as they are.
func OnField(field string, err error) error {
	e := Explain(err)
	if e == nil || e.Code == Internal || e.Code == Unavailable {
		return err
	}
	moved := *e
	moved.Field = field
	return &moved
}

// Explain returns err as an [*Error], with a general message where err's own is not fit to show.
// It returns nil for nil.
func Explain(err error) *Error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return Explain(New(Internal, "internal", "something went wrong; the server's log has the cause"))
}

// CodeOf returns the kind of err, or "" for nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	return Explain(err).Code
}

// Catch runs work, and returns a panic in it as an [Internal] error with the stack.
// A goroutine needs it, because a panic there would end the whole process.
func Catch(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}
