package warehouse_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/internal/redistest"
	"github.com/punchcard-app/punchcard/internal/warehouse"
)

func TestMain(m *testing.M) { redistest.Main(m) }

func TestAnIDThatLeavesTheUsersIsListedUnlessItWasErased(t *testing.T) {
	ctx, dir, store := t.Context(), t.TempDir(), redistest.Open(t, redistest.Options())
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(store.Activity.Track(ctx, activity.Event{Visitor: "tablet"}, activity.Event{Visitor: "phone"}, activity.Event{User: "bob"}))
	check(store.Activity.Track(ctx,
		activity.Event{Visitor: "tablet", User: "zed"},
		activity.Event{Visitor: "phone", User: "old"},
		activity.Event{Visitor: "laptop", User: "gone"},
	))
	check(store.Maintenance.FinishMoves(ctx))
	_, err := store.Users.Merge(ctx, "old", "ada")
	check(errors.Join(err, store.Users.Erase(ctx, "gone")))
	_, err = warehouse.Write(ctx, store, warehouse.Options{Dir: dir, Format: "csv", Since: store.Today()})
	check(err)
	for table, want := range map[string][]string{
		"other_ids": {"id,user", "old,ada", "phone,ada", "tablet,zed"},
		"users":     {"ada,0,", "bob,0,", "user,points,timezone", "zed,0,"},
	} {
		text, err := os.ReadFile(filepath.Join(dir, table+".csv"))
		check(err)
		if got := slices.Sorted(strings.FieldsSeq(string(text))); !slices.Equal(got, want) {
			t.Errorf("%s has %q, want %q", table, got, want)
		}
	}
}
