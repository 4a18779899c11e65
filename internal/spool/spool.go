// Package spool keeps check-ins and events on disk while Redis cannot take them, and replays them in order.
package spool

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/punchcard-app/punchcard/bitstore/fault"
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
	db           *bbolt.DB
	folder       *folder
	limit        int64
	bytes, count atomic.Int64
}

func openFile(path string) (*Spool, error) {
	s := &Spool{}
	var file *os.File
	err := guarded(func() (err error) {
		s.db, err = bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Millisecond, OpenFile: func(name string, flag int, mode os.FileMode) (_ *os.File, err error) {
			file, err = os.OpenFile(name, flag, mode)
			return file, err
		}})
		if _, isSystems := errors.AsType[syscall.Errno](err); errors.Is(err, bolterrors.ErrTimeout) {
			return errInUse
		} else if err != nil && !isSystems {
			return fmt.Errorf("%w: %w", errDamaged, err)
		} else if err != nil {
			return err
		}
		if err := checkHeads(file, s.db.Info().PageSize); err != nil {
			return err
		}
		s.db.MaxBatchDelay = time.Millisecond
		return s.db.Update(s.prepare)
	})
	if err == nil {
		return s, nil
	}
	if file != nil { // after a panic bbolt may still hold its locks, and closing it could wait for ever
		_, _ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN), file.Close()
	}
	return nil, err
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
		last, _ = binary.BigEndian.Uint64(key), crc32.ChecksumIEEE(entry) // which only has to read it
		s.account(1, len(entry))
		return nil
	})
	if err == nil && last != 0 && last != entries.Sequence() {
		err = fmt.Errorf("%w: its newest entries are missing", errDamaged)
	}
	return cmp.Or(err, facts.Put(formatKey, []byte(format)))
}

// Close closes the file.
func (s *Spool) Close() error { return s.db.Close() }

// Len returns how many requests are waiting.
func (s *Spool) Len() int { return int(s.count.Load()) }

func (s *Spool) account(entries, bytes int) {
	s.count.Add(int64(entries))
	s.bytes.Add(int64(bytes))
}

var errFull = fault.New(fault.Unavailable, "spool_full", "Redis is unavailable, and the spool for that is full; try again later")

// add returns once the entry is synced to disk.
func (s *Spool) add(entry []byte) error {
	// The room is claimed first, so that writers at the same moment cannot all fit into the last of it.
	size := int64(len(entry))
	defer s.bytes.Add(-size)
	if s.bytes.Add(size) > s.limit {
		return errFull
	}
	if err := s.put(entry); err != nil {
		slog.Error("writing to the spool", "error", err)
		return errFull
	}
	return nil
}

func (s *Spool) put(added ...[]byte) error {
	err := s.db.Batch(func(tx *bbolt.Tx) error {
		return guarded(func() (err error) {
			entries := tx.Bucket(entriesBucket)
			entries.FillPercent = 1 // keys only ever rise
			for _, entry := range added {
				n, failure := entries.NextSequence()
				err = cmp.Or(err, failure, entries.Put(binary.BigEndian.AppendUint64(nil, n), entry))
			}
			return err
		})
	})
	if err == nil {
		s.account(len(added), size(added))
	}
	return err
}

func size(entries [][]byte) (bytes int) {
	for _, entry := range entries {
		bytes += len(entry)
	}
	return bytes
}

func (s *Spool) oldest() (keys, entries [][]byte, err error) {
	err = guarded(func() error {
		return s.db.View(func(tx *bbolt.Tx) error {
			cursor := tx.Bucket(entriesBucket).Cursor()
			for key, entry := cursor.First(); key != nil && len(keys) < 200; key, entry = cursor.Next() {
				keys, entries = append(keys, bytes.Clone(key)), append(entries, bytes.Clone(entry))
			}
			return nil
		})
	})
	return keys, entries, err
}

// remove takes the oldest entries away.
func (s *Spool) remove(keys, entries [][]byte) error {
	if len(keys) == 0 {
		return nil
	}
	err := guarded(func() error {
		return s.db.Update(func(tx *bbolt.Tx) error {
			err := tx.Bucket(progressBucket).Put(progressKey, fmt.Appendf(nil, `{"replayed":%d}`, binary.BigEndian.Uint64(keys[len(keys)-1])))
			for _, key := range keys {
				err = errors.Join(err, tx.Bucket(entriesBucket).Delete(key))
			}
			return err
		})
	})
	if err == nil {
		s.account(-len(keys), -size(entries))
	}
	return err
}

// drain hands some of the oldest entries to take, in order, and removes those that it took.
func (s *Spool) drain(take func(entry []byte) error) (taken int, err error) {
	keys, entries, err := s.oldest()
	for taken < len(entries) && err == nil {
		if err = take(entries[taken]); err == nil {
			taken++
		}
	}
	return taken, errors.Join(err, s.remove(keys[:taken], entries[:taken]))
}

// Remember keeps what the store needs to open while Redis is down. It is a [bitstore.Options.Remember].
func (s *Spool) Remember(memory []byte) {
	if err := s.db.Update(func(tx *bbolt.Tx) error { return tx.Bucket(factsBucket).Put(memoryKey, memory) }); err != nil {
		slog.Error("writing to the spool", "error", err)
	}
}

// Remembered returns what was last remembered, if anything.
func (s *Spool) Remembered() (memory []byte, err error) {
	err = s.db.View(func(tx *bbolt.Tx) error {
		memory = bytes.Clone(tx.Bucket(factsBucket).Get(memoryKey))
		return nil
	})
	return memory, err
}
