package spool

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/internal/files"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestEntriesWaitInOrder(t *testing.T) {
	dir := t.TempDir()
	first, second := openLarge(t, dir), openLarge(t, dir)
	outcomes := fmt.Sprint(first.add([]byte("one")), first.add([]byte("two")),
		first.add(make([]byte, 1<<20)) != nil, second.add([]byte("three")))
	if outcomes != "<nil> <nil> true <nil>" || errors.Join(first.Close(), second.Close()) != nil {
		t.Fatal(outcomes)
	}
	s, seen := openLarge(t, dir), []string{}
	for _, refused := range []string{"two", ""} {
		_, _ = s.drain(func(entry []byte) error {
			if seen = append(seen, string(entry)); string(entry) == refused {
				return errors.New("not now")
			}
			return nil
		})
	}
	if want := []string{"one", "two", "two", "three"}; !slices.Equal(seen, want) || s.Len() != 0 {
		t.Errorf("saw %v with %d left, want %v", seen, s.Len(), want)
	}
}

func TestTheFileStaysWithinItsLimit(t *testing.T) {
	const limit = 1 << 20
	s, random := openLarge(t, t.TempDir()), rand.New(rand.NewPCG(1, 2))
	for round := range 2 {
		added := 0
		for size := 1000; s.add(make([]byte, size)) == nil; size = 1000 + random.IntN(8000) {
			added += size
		}
		full := must(os.Stat(s.path)).Size()
		for s.Len() > 0 {
			must(s.drain(func([]byte) error { return nil }))
		}
		drained := must(os.Stat(s.path)).Size()
		must(0, s.renew())
		if renewed := must(os.Stat(s.path)).Size(); added < limit/2 || full > limit || drained > limit || renewed > limit/16 {
			t.Errorf("round %d: %d bytes of entries took %d, then %d, and at last %d", round, added, full, drained, renewed)
		}
	}
}

func TestANoteTakesItsOwnSize(t *testing.T) {
	note := strings.Repeat("<", 500)
	text := must(entry{Arrived: time.Now(), Checkin: &waitingCheckin{User: "ada", Note: note}}.encode())
	if !bytes.Contains(text, []byte(note)) {
		t.Errorf("it is stored as %s", text)
	}
}

func filesWith(t *testing.T, dir, text string) (names []string) {
	for _, file := range redistest.Some(t, must(os.ReadDir(dir))) {
		if bytes.Contains(must(os.ReadFile(filepath.Join(dir, file.Name()))), []byte(text)) {
			names = append(names, file.Name())
		}
	}
	return names
}

func TestNoFileKeepsAReplayedIDForADay(t *testing.T) {
	dir := t.TempDir()
	dying, s := openLarge(t, dir), openLarge(t, dir)
	const text = `{"arrived":"2020-01-05T09:00:00Z","events":[{"user":"ada@example.com"}]}`
	s.Remember([]byte(`"ada@example.com"`))
	s.Remember([]byte(`"after the erasure"`))
	must(0, errors.Join(dying.put([]byte(text)), dying.Close(), s.put([]byte(text), []byte(text[:len(text)-1]))))
	s.folder.searched = time.Time{}
	in := Intake{redistest.Open(t, redistest.Options()), s}
	must(in.Replay(t.Context()))
	must(0, in.Tidy(t.Context()))
	if names := filesWith(t, dir, "ada@"); len(names) != 1 || !strings.Contains(names[0], ".damaged-entry") {
		t.Fatalf("at first the ID is in %v", names)
	}
	for _, path := range must(files.Starting(s.folder.stem)) {
		must(0, os.Chtimes(path, time.Time{}, time.Now().Add(-23*time.Hour)))
	}
	must(0, in.Tidy(t.Context()))
	if names := filesWith(t, dir, "ada@"); names != nil || string(must(s.Remembered())) != `"after the erasure"` {
		t.Errorf("a day later the ID is in %v", names)
	}
}

func TestARequestThatFailsIsSetAsideAndTriedAgain(t *testing.T) {
	ctx, dir, o := t.Context(), t.TempDir(), redistest.Options()
	o.Shards = 1
	in, client := Intake{redistest.Open(t, o), openLarge(t, dir)}, redistest.Client(t, o.URL)
	wrongKey := o.Prefix + ":{0}:tallies:e:buy"
	must(0, client.Set(ctx, wrongKey, "no hash", 0).Err())
	arrived := in.Store.Now().Add(-time.Millisecond)
	must(0, in.queue(entry{Arrived: arrived, Events: []event{{User: "ada", Name: "buy"}, {User: "gone@example.com", Name: "buy"}}}))
	must(0, in.queue(entry{Arrived: arrived, Events: []event{{User: "bob"}}}))
	must(in.Replay(ctx))
	must(in.Store.Users.Get(ctx, "bob"))
	if drops := must(in.Store.Drops.Recent(ctx)); in.Spool.Len() != 0 || len(drops) != 1 || drops[0].Cause != "spool_failed" {
		t.Fatalf("%d are waiting, and the drops are %v", in.Spool.Len(), drops)
	}

	_ = in.Store.Users.Erase(ctx, "gone@example.com") // the wrong key stops it half way
	if in.Tidy(ctx) == nil || filesWith(t, dir, "gone@") != nil || filesWith(t, dir, `"ada"`) == nil {
		t.Errorf("while it fails, the erased user is in %v, and the other in %v", filesWith(t, dir, "gone@"), filesWith(t, dir, `"ada"`))
	}
	must(0, client.Del(ctx, wrongKey).Err())
	must(0, in.Tidy(ctx))
	if days := must(in.Store.Activity.Summary(ctx, "buy")).UserDays; days != 1 || filesWith(t, dir, `"ada"`) != nil {
		t.Errorf("once the key is gone, %d bought, and %v are left", days, filesWith(t, dir, `"ada"`))
	}
}

func TestAUseOfAFlagLeavesTheSpoolOnlyWhenRedisHasIt(t *testing.T) {
	ctx := t.Context()
	in := Intake{redistest.Open(t, redistest.Options()), openLarge(t, t.TempDir())}
	_, _, err := in.Store.Flags.Save(ctx, rollout.FlagChange{Key: "f", Settings: rollout.FlagSettings{Enabled: true, Percent: 100}})
	must(0, err)
	must(0, in.queue(entry{Arrived: in.Store.Now(), Uses: []rollout.Use{{User: "ada", Flag: "f", On: true}}}))
	must(in.Replay(ctx))
	if days := must(in.Store.Flags.Exposure(ctx, "f")); in.Spool.Len() != 0 || len(days) != 1 || days[0].On != 1 {
		t.Errorf("%d are waiting, and the exposure is %v", in.Spool.Len(), days)
	}
}
