package backups_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/internal/backups"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestMain(m *testing.M) { redistest.Main(m) }

func TestOneBackupADayAndOnlyGoodOnesReplaceOlderOnes(t *testing.T) {
	ctx, o, clock := t.Context(), redistest.Options(), redistest.NewClock("2026-01-05T09:00:00Z")
	o.Now = clock.Now
	store := redistest.Open(t, o)
	daily := backups.Daily{Store: store, Dir: t.TempDir(), Prefix: "pc", Keep: 2, Write: store.Maintenance.Backup}
	if err := os.WriteFile(filepath.Join(daily.Dir, "pc-by-hand.backup"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for range 6 {
		if err := daily.RunIfDue(ctx); err != nil {
			t.Fatal(err)
		}
		clock.Advance(12 * time.Hour)
	}
	daily.Write = func(context.Context, io.Writer) error { return errors.New("the disk is full") }
	failure := daily.RunIfDue(ctx)
	kept, _ := os.ReadDir(daily.Dir)
	last, _ := store.Maintenance.LastBackup(ctx)
	const want = "the disk is full [- pc-20260106T090000Z.backup - pc-20260107T090000Z.backup - pc-by-hand.backup] " +
		"2026-01-07 09:00:00 +0000 UTC"
	if got := fmt.Sprint(failure, " ", kept, " ", last); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
