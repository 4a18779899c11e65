package storetest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// Day reads a date.
func Day(text string) civil.Day { return Must(civil.ParseDay(text)) }

// Must returns value, or panics.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check panics if err is not nil.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// ErrOf returns only the error of a call.
func ErrOf[T any](_ T, err error) error { return err }

// Same ends the test unless got equals want. Nil and empty are equal.
func Same[T any](t redistest.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatal(fmt.Sprintf("%s (-want +got):\n%s", what, diff))
	}
}

// Refused ends the test unless err has a code, and its message has some text.
func Refused(t redistest.T, err error, code fault.Code, mentions string) {
	t.Helper()
	if fault.CodeOf(err) != code || !strings.Contains(err.Error(), mentions) {
		t.Fatal(fmt.Sprintf("got %v (%s), want %s mentioning %q", err, fault.CodeOf(err), code, mentions))
	}
}

// Eventually waits for something that another goroutine or process does.
func Eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s did not happen", what)
		}
	}
}

// ErrOf2 is [ErrOf] for a call with two results before its error.
func ErrOf2[A, B any](_ A, _ B, err error) error { return err }
