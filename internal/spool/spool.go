// Package spool keeps check-ins and events on disk while Redis cannot take them, and replays them in order.
package spool

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/files"
)

// A file has three buckets: the entries, as JSON under rising big-endian numbers; facts about the file; and how far
// it has been replayed, which only a repair reads.
var (
	entriesBucket, factsBucket, progressBucket = []byte("entries"), []byte("facts"), []byte("progress")
	formatKey, memoryKey, progressKey          = []byte("format"), []byte("memory"), []byte("mark")
)

const (
	format   = "1"
	keyBytes = 8
)

// Spool is one server's file.
type Spool struct {
	*Memory
	path   string
	folder *folder
	limit  int64 // of the file's size
	count  atomic.Int64

	mu sync.RWMutex // is written to replace the file
	db *bbolt.DB
	// isUsed says that the file's free pages may hold users' IDs.
	isUsed atomic.Bool
}

func openFile(path string) (*Spool, error) {
	s := &Spool{path: path}
	var file *os.File
	keepFile := func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
		file, err = os.OpenFile(name, flag, mode)
		return file, err
	}
	err := guarded(func() (err error) {
		s.db, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Millisecond, OpenFile: keepFile})
		if _, isSystems := errors.AsType[syscall.Errno](err); errors.Is(err, bolterrors.ErrTimeout) {
			return errInUse
		} else if err != nil && !isSystems {
			return fmt.Errorf("%w: %w", errDamaged, err)
		} else if err != nil {
			return err
		}
		if !stillAt(file, path) { // its owner has replaced or removed it meanwhile
			return errInUse
		}
		if err := checkHeads(file, s.db.Info().PageSize); err != nil {
			return err
		}
		s.db.MaxBatchDelay = time.Millisecond
		return s.db.Update(s.prepare)
	})
	if err != nil {
		if file != nil { // after a panic bbolt may still hold its locks, and closing it could wait for ever
			_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
			_ = file.Close()
		}
		return nil, err
	}
	return s, nil
}

// prepare reads every byte that will be needed later, so that damage shows now.
func (s *Spool) prepare(tx *bbolt.Tx) error {
	facts, factsErr := tx.CreateBucketIfNotExists(factsBucket)
	entries, entriesErr := tx.CreateBucketIfNotExists(entriesBucket)
	_, progressErr := tx.CreateBucketIfNotExists(progressBucket)
	if err := errors.Join(factsErr, entriesErr, progressErr); err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	if found := string(facts.Get(formatKey)); strings.Trim(found, "0123456789") != "" {
		return fmt.Errorf("%w: it has no number for a format", errDamaged)
	} else if found != "" && found != format {
		return fmt.Errorf("%s has format %s, and this version of Punchcard reads format %s", tx.DB().Path(), found, format)
	}
	if memory := facts.Get(memoryKey); memory != nil && !json.Valid(memory) {
		if err := facts.Delete(memoryKey); err != nil {
			return err
		}
	}
	var last uint64
	err := entries.ForEach(func(key, entry []byte) error {
		if len(key) != keyBytes || last != 0 && binary.BigEndian.Uint64(key) != last+1 {
			return fmt.Errorf("%w: entries are missing after number %d", errDamaged, last)
		}
		last = binary.BigEndian.Uint64(key)
		_ = crc32.ChecksumIEEE(entry) // which only has to read it
		s.count.Add(1)
		return nil
	})
	if err != nil {
		return err
	}
	if last != 0 && last != entries.Sequence() {
		return fmt.Errorf("%w: its newest entries are missing", errDamaged)
	}
	return facts.Put(formatKey, []byte(format))
}

// Close closes the file.
func (s *Spool) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.db.Close()
}

// Len returns how many requests are waiting.
func (s *Spool) Len() int { return int(s.count.Load()) }

var errFull = fault.New(fault.Unavailable, "spool_full", "Redis is unavailable, and the spool for that is full; try again later")

// add returns once the entry is synced to disk.
func (s *Spool) add(entry []byte) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	err := s.db.Batch(func(tx *bbolt.Tx) error {
		s.bound(tx, s.limit-s.limit/16) // removing entries needs free pages too
		return guarded(func() error { return appendTo(tx, entry) })
	})
	if err != nil {
		if !errors.Is(err, bolterrors.ErrMaxSizeReached) {
			slog.Error("writing to the spool", "error", err)
		}
		return errFull
	}
	s.noteAdded(1)
	return nil
}

// bound sets the size that a transaction may grow the file to; 0 for any. bbolt runs one of them at a time.
func (s *Spool) bound(tx *bbolt.Tx, bytes int64) {
	tx.DB().MaxSize = int(bytes)
	tx.DB().AllocSize = int(max(s.limit/64, 16<<10))
}

// update is for work that must go on in a full file.
func (s *Spool) update(work func(*bbolt.Tx) error) error {
	return guarded(func() error {
		return s.db.Update(func(tx *bbolt.Tx) error {
			s.bound(tx, 0)
			return work(tx)
		})
	})
}

// put adds entries that were acknowledged before, whatever the limit.
func (s *Spool) put(added ...[]byte) error {
	if err := s.update(func(tx *bbolt.Tx) error { return appendTo(tx, added...) }); err != nil {
		return err
	}
	s.noteAdded(len(added))
	return nil
}

func (s *Spool) noteAdded(entries int) {
	s.count.Add(int64(entries))
	s.isUsed.Store(true)
}

func appendTo(tx *bbolt.Tx, added ...[]byte) error {
	entries := tx.Bucket(entriesBucket)
	entries.FillPercent = 1 // keys only ever rise
	for _, entry := range added {
		n, err := entries.NextSequence()
		if err != nil {
			return err
		}
		if err := entries.Put(binary.BigEndian.AppendUint64(nil, n), entry); err != nil {
			return err
		}
	}
	return nil
}

const entriesAtOnce, bytesAtOnce = 200, 16 << 20

func (s *Spool) oldest() (keys, entries [][]byte, err error) {
	err = guarded(func() error {
		return s.db.View(func(tx *bbolt.Tx) error {
			cursor, size := tx.Bucket(entriesBucket).Cursor(), 0
			for key, entry := cursor.First(); key != nil && len(keys) < entriesAtOnce && size < bytesAtOnce; key, entry = cursor.Next() {
				keys = append(keys, bytes.Clone(key))
				entries = append(entries, bytes.Clone(entry))
				size += len(entry)
			}
			return nil
		})
	})
	return keys, entries, err
}

// remove takes the oldest entries away.
func (s *Spool) remove(keys [][]byte) error {
	if len(keys) == 0 {
		return nil
	}
	err := s.update(func(tx *bbolt.Tx) error {
		err := tx.Bucket(progressBucket).Put(progressKey, fmt.Appendf(nil, `{"replayed":%d}`, binary.BigEndian.Uint64(keys[len(keys)-1])))
		for _, key := range keys {
			err = errors.Join(err, tx.Bucket(entriesBucket).Delete(key))
		}
		return err
	})
	if err != nil {
		return err
	}
	s.count.Add(-int64(len(keys)))
	return nil
}

// drain hands some of the oldest entries to take, in order, and removes those that it took.
func (s *Spool) drain(take func(entry []byte) error) (taken int, err error) {
	keys, entries, err := s.oldest()
	if err != nil {
		return 0, err
	}
	for i, entry := range entries {
		if err := take(entry); err != nil {
			return i, errors.Join(err, s.remove(keys[:i]))
		}
	}
	return len(entries), s.remove(keys)
}

// renew replaces a file that is empty again with a new one. That frees the disk, and leaves no ID in a free page.
func (s *Spool) renew() error {
	if s.Len() > 0 || !s.isUsed.Load() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Len() > 0 {
		return nil
	}
	unfinished := s.path + ".new"
	if err := os.RemoveAll(unfinished); err != nil {
		return err
	}
	next, err := openFile(unfinished)
	if err != nil {
		return err
	}
	if err := os.Rename(unfinished, s.path); err != nil {
		return errors.Join(err, next.Close())
	}
	old := s.db
	s.db = next.db
	s.isUsed.Store(false)
	return errors.Join(files.SyncFolder(filepath.Dir(s.path)), old.Close())
}
