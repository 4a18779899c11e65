package spool

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/punchcard-app/punchcard/internal/files"
)

var (
	errInUse   = errors.New("another server has the spool")
	errDamaged = errors.New("the spool is damaged")
)

// guarded runs work on a file that may be damaged, where bbolt panics or reads outside of what it has mapped.
func guarded(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", errDamaged, cause)
		}
	}()
	return work()
}

// checkHeads fails if one of the file's two meta pages is damaged. bbolt would go by the other, and so might forget the last write.
func checkHeads(file *os.File, pageSize int) error {
	const start, summed = 16, 56 // as bbolt lays out that page
	for page := range 2 {
		head, sum := make([]byte, summed+8), fnv.New64a()
		if _, err := file.ReadAt(head, int64(page*pageSize+start)); err != nil {
			return err
		}
		_, _ = sum.Write(head[:summed])
		if sum.Sum64() != binary.NativeEndian.Uint64(head[summed:]) {
			return fmt.Errorf("%w: a meta page has a wrong checksum", errDamaged)
		}
	}
	return nil
}

// repair replaces a damaged file with one that has the entries which can still be found in it, and keeps the
// old one under another name. If it is cut short, the damaged file is still in place.
func repair(path string) (aside string, saved int, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil || !stillAt(file, path) {
		return "", 0, errInUse // another server is repairing it
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", 0, err
	}
	entries, repaired := salvage(content), path+".repaired"
	if err := os.RemoveAll(repaired); err != nil {
		return "", 0, err
	}
	s, err := openFile(repaired)
	if err != nil {
		return "", 0, err
	}
	aside = fmt.Sprintf("%s.damaged-%d", path, time.Now().UnixMilli())
	if err := errors.Join(s.put(entries...), s.Close()); err != nil {
		return "", 0, err
	}
	if err := os.WriteFile(aside, content, 0o600); err != nil {
		return "", 0, err
	}
	return aside, len(entries), os.Rename(repaired, path)
}

func stillAt(file *os.File, path string) bool {
	opened, openedErr := file.Stat()
	named, namedErr := os.Stat(path)
	return openedErr == nil && namedErr == nil && os.SameFile(opened, named)
}

var (
	entryStart   = []byte(`{"arrived":"`)
	replayedMark = regexp.MustCompile(`\{"replayed":(\d+)\}`)
)

// salvage finds entries without the file's structure: bbolt stores each whole, right after its key.
// Freed pages still hold entries that were replayed, and the newest mark tells which those are.
func salvage(content []byte) (entries [][]byte) {
	var replayed uint64
	for _, mark := range replayedMark.FindAllSubmatch(content, -1) {
		n, _ := strconv.ParseUint(string(mark[1]), 10, 64) // the pattern has checked it
		replayed = max(replayed, n)
	}
	found := map[uint64][]byte{}
	for at := keyBytes; at < len(content); at++ {
		skip := bytes.Index(content[at:], entryStart)
		if skip < 0 {
			break
		}
		at += skip
		n := binary.BigEndian.Uint64(content[at-keyBytes:])
		if n <= replayed || found[n] != nil {
			continue
		}
		var text json.RawMessage
		if json.NewDecoder(bytes.NewReader(content[at:])).Decode(&text) == nil {
			found[n] = text
		}
	}
	for _, n := range slices.Sorted(maps.Keys(found)) {
		entries = append(entries, found[n])
	}
	return entries
}

// setAside keeps an entry that cannot be replayed beside the spool, for a person to look at. Each has a file, and so an age, of its own.
func (s *Spool) setAside(entry []byte) (path string, err error) {
	path = fmt.Sprintf("%s.damaged-entry-%.12x", s.path, sha256.Sum256(entry))
	return path, files.WriteBytes(path, entry)
}
