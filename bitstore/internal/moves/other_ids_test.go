package moves

import (
	"slices"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/internal/valid"
)

func FuzzOtherIDs(f *testing.F) {
	f.Add("phone", "m old")
	f.Fuzz(func(t *testing.T, visitor, account string) {
		got := parseOtherIDs("v" + visitor + "\nm" + account + "\n")
		want := []OtherID{{ID: visitor}, {ID: account, Merged: true}}
		if valid.User(visitor) == nil && valid.User(account) == nil && !slices.Equal(got, want) {
			t.Errorf("%+v was read as %+v", want, got)
		}
	})
}
