package upkeep_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/board"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestABackupHoldsEverything(t *testing.T) {
	t.Parallel()
	file := Furnished(t).Backup()
	HoldsTheFurniture(Restored(t, redistest.Options(), file))
}

func TestABackupNeverHasHalfOfASnapshot(t *testing.T) {
	t.Parallel()
	w, proxied, proxy := WithProxy(t, "2026-01-05T09:00:00Z")
	w.CheckIn("ada")
	backUp := func() error { return proxied.Maintenance.Backup(ctx, io.Discard) }
	err := proxy.HoldNext("{meta}:audit").During(backUp, func() {
		Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "late", Users: []string{"ada"}}))
	})
	Refused(t, err, fault.Conflict, "run it again")
	Check(backUp())
}

// The file must never be written again: every later release has to restore it as it is.
func TestABackupOfFormat1StillRestores(t *testing.T) {
	t.Parallel()
	w := Restored(t, redistest.Options(), Must(os.ReadFile("../testdata/format1.backup")))
	HoldsTheFurniture(w)
	Same(t, "the limit of exposure, which that format did not have", Must(w.Flags.ExposureLimit(ctx)), 0)
}

// Format 1 made this file. Ada has 2 days of 10 points, and staff gave her 500. Bob has 3 days, and staff took his 30.
func TestWhatStaffAdjustedInFormat1IsNotEarned(t *testing.T) {
	t.Parallel()
	w := Restored(t, AnyShards(), Must(os.ReadFile("../testdata/format1-adjusted.backup")))
	Check(w.Maintenance.Pack(ctx))
	Same(t, "the balances", []int{w.User("ada").Points, w.User("bob").Points}, []int{520, 0})
	Same(t, "the board of points", w.Top(board.Points(board.AllTime)),
		[]board.Entry{{Rank: 1, User: "bob", Points: 30}, {Rank: 2, User: "ada", Points: 20}})
	Same(t, "leftovers", w.Leftovers(), nil)
}

func TestABackupOfANewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	file := bytes.Replace(Furnished(t).Backup(), []byte("backup 3"), []byte("backup 4"), 1)
	Refused(t, Restore(redistest.Options(), file), fault.Invalid, "it has format 4")
}

func TestABackupMovesToAClusterAndBack(t *testing.T) {
	t.Parallel()
	cluster := Restored(t, bitstore.Options{URL: redistest.StartCluster(t).URL(), Timeout: time.Minute}, Furnished(t).Backup())
	file := cluster.Backup()
	HoldsTheFurniture(cluster)
	HoldsTheFurniture(Restored(t, redistest.Options(), file))
}

func TestRestoreRefusesBeforeItWrites(t *testing.T) {
	t.Parallel()
	w, empty := Furnished(t), redistest.Options()
	file := w.Backup()
	for _, at := range []int{3, 25, len(file) / 2, len(file) - 1} {
		damaged := slices.Clone(file)
		damaged[at] ^= 1
		Refused(t, Restore(empty, damaged), fault.Invalid, "damaged")
		Refused(t, Restore(empty, file[:at]), fault.Invalid, "damaged")
	}
	Refused(t, Restore(w.Options, file), fault.Conflict, "not empty")
	empty.TimeZone = "UTC"
	Refused(t, Restore(empty, file), fault.Conflict, "Asia/Shanghai")
	Same(t, "keys written", redistest.Keys(t, empty), nil)
	HoldsTheFurniture(w)
}

func TestARunningServerWaitsForALostStoreToBeRestored(t *testing.T) {
	t.Parallel()
	server := redistest.Start(t, "--appendonly", "yes")
	proxy, file := redistest.NewProxy(t, server.Addr), Furnished(t).Backup()
	w := Restored(t, bitstore.Options{URL: server.URL()}, file)
	waits := func(when string) {
		pingErr := w.Ping(ctx)
		checkinErr := ErrOf(w.Checkins.CheckIn(ctx, checkin.Checkin{User: "new"}))
		Same(t, when, fmt.Sprint(fault.CodeOf(pingErr), " ", fault.CodeOf(checkinErr)), "unavailable unavailable")
	}
	Check(redistest.Client(t, server.URL()).FlushAll(ctx).Err())
	waits("while it is gone")

	proxy.LoseNextReplyTo(":names")
	Same(t, "the restore is cut short", Restore(bitstore.Options{URL: proxy.URL() + "?max_retries=-1"}, file) != nil, true)
	waits("while it is half restored")
	Refused(t, ErrOf(bitstore.Open(ctx, w.Options)), fault.Conflict, "has not finished")

	Check(Restore(w.Options, file))
	HoldsTheFurniture(w)
}
