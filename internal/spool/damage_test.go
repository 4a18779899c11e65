package spool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	redistest.Main(m)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openLarge(t *testing.T, dir string) *Spool {
	s := must(Open(dir, "the store", 1<<20))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// queued returns the entries of users from one number up to another.
func queued(from, to int) (entries [][]byte) {
	for n := from; n < to; n++ {
		entries = append(entries, fmt.Appendf(nil, `{"arrived":"2020-01-05T09:00:00Z","events":[{"user":"%d"}]}`, n))
	}
	return entries
}

// replayAll returns the users and the drops that a spool leads to.
func replayAll(t *testing.T, s *Spool) (users int, drops string) {
	in := Intake{redistest.Open(t, redistest.Options()), s}
	for more := true; more; {
		more = must(in.Replay(t.Context())) > 0
	}
	for _, drop := range must(in.Store.Drops.Recent(t.Context())) {
		drops += fmt.Sprint(drop.Cause, " ", drop.Count)
	}
	return must(in.Store.Users.Count(t.Context())), drops
}

func TestDamagedEntriesHoldNothingUp(t *testing.T) {
	s := openLarge(t, t.TempDir())
	damaged := [][]byte{[]byte(`{"arrived":"20`), []byte(`{}`), []byte(`{"arrived":"2020-01-05T09:00:00Z","evXnts":[{"user":"1"}]}`)}
	damaged = append(damaged, bytes.Replace(sealed(queued(8, 9)[0]), []byte(`"8"`), []byte(`"9"`), 1))
	must(0, s.put(slices.Concat([][]byte{sealed(queued(0, 1)[0])}, damaged, queued(1, 4))...))
	if users, drops := replayAll(t, s); users != 4 || drops != "spool_entry 4" || s.Len() != 0 {
		t.Errorf("%d users, %q dropped, %d waiting", users, drops, s.Len())
	}
	var aside [][]byte
	for _, path := range must(filepath.Glob(s.path + ".damaged-entry-*")) {
		aside = append(aside, must(os.ReadFile(path)))
	}
	slices.SortFunc(aside, bytes.Compare)
	slices.SortFunc(damaged, bytes.Compare)
	if !slices.EqualFunc(aside, damaged, bytes.Equal) {
		t.Errorf("set aside: %s", aside)
	}
}

func TestADamagedFileLosesOnlyWhatWasDestroyed(t *testing.T) {
	redistest.Slow(t)
	s, all := openLarge(t, t.TempDir()), queued(0, 500)
	path, page := s.path, os.Getpagesize()
	must(0, s.put(all...))
	replayed := must(s.drain(func([]byte) error { return nil }))
	must(0, s.Close())
	whole, damaged := must(os.ReadFile(path)), map[string][]byte{}
	damaged["both heads"] = append(make([]byte, 2*page), whole[2*page:]...)
	damaged["one head"] = append(make([]byte, page), whole[page:]...)
	for n := 2; n*page < len(bytes.TrimRight(whole, "\x00")); n++ {
		damaged[fmt.Sprint("cut at page ", n)] = whole[:n*page]
		damaged[fmt.Sprint("a count of 1 in page ", n)] = slices.Concat(whole[:n*page+10], []byte{1, 0}, whole[n*page+12:])
		damaged[fmt.Sprint("ones in page ", n)] = slices.Concat(whole[:n*page], bytes.Repeat([]byte{0xff}, page), whole[(n+1)*page:])
	}
	for name, content := range damaged {
		dir := t.TempDir()
		must(0, os.WriteFile(filepath.Join(dir, filepath.Base(path)), content, 0o600))
		s, got := openLarge(t, dir), map[string]bool{}
		for s.Len() > 0 {
			must(s.drain(func(entry []byte) error { got[string(entry)] = true; return nil }))
		}
		for _, entry := range all[replayed:] {
			if bytes.Contains(content, entry) && !got[string(entry)] {
				t.Fatalf("%s: %s was lost", name, entry)
			}
		}
		if name == "both heads" || name == "one head" {
			if _, drops := replayAll(t, s); len(got) != len(all)-replayed || drops != "spool_file 1" {
				t.Errorf("%s: %d entries, and %q dropped", name, len(got), drops)
			}
		}
		must(0, s.add(all[0]))
	}
}

func TestTheSurvivorReplaysTheSpoolOfAServerThatDied(t *testing.T) {
	dir := t.TempDir()
	dying := openLarge(t, dir)
	survivor := openLarge(t, dir)
	must(0, errors.Join(dying.put(queued(0, 3)...), dying.Close()))
	survivor.folder.searched = survivor.folder.searched.Add(-searchEvery)
	if users, _ := replayAll(t, survivor); users != 3 {
		t.Errorf("%d users", users)
	}
}

func TestAPropertyMayBeNamedLikeTheChecksum(t *testing.T) {
	now := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
	want := entry{Arrived: now, Profiles: []profile{{User: "ada", Values: map[string]string{"a": "1", "crc": "2"}}}}
	if got, err := parseEntry(sealed(must(json.Marshal(want))), now); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v, %v", got, err)
	}
}

func FuzzDamagedEntries(f *testing.F) {
	f.Add(uint8(40), "x")
	now := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
	want := entry{Arrived: now, Checkin: &waitingCheckin{User: "ada", Program: "p", TimeZone: "Asia/Tokyo"}}
	text, _ := json.Marshal(want)
	f.Fuzz(func(t *testing.T, at uint8, damage string) {
		stored := sealed(text)
		copy(stored[int(at)%len(stored):], damage[:min(len(damage), 4)])
		if got, err := parseEntry(stored, now); err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("%s was read as %+v", stored, got)
		}
	})
}
