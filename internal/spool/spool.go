// Package spool keeps check-ins and events on disk while Redis cannot take them, and replays them in order.
package spool

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/punchcard-app/punchcard/bitstore/fault"
)

// A file has two buckets: the entries, as JSON under rising big-endian numbers, and facts about the file.
var (
	entriesBucket, factsBucket = []byte("entries"), []byte("facts")
	formatKey, memoryKey       = []byte("format"), []byte("memory")
)

const format = "1"

// Spool is one server's file.
type Spool struct {
	db           *bbolt.DB
	limit        int64
	bytes, count atomic.Int64
}

// Open opens a spool in dir for the store at address, holding up to limit bytes of entries.
// Servers that share the folder each get a file, and take over those that others have left.
func Open(dir, address string, limit int64) (*Spool, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	stem := filepath.Join(dir, fmt.Sprintf("spool-%.6x-", sha256.Sum256([]byte(address))))
	for n := 0; ; n++ {
		s, err := openFile(fmt.Sprint(stem, n, ".db"))
		if errors.Is(err, bolterrors.ErrTimeout) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("opening the spool in %s: %w", dir, err)
		}
		s.limit = limit
		if err := s.adopt(dir, stem); err != nil {
			return nil, errors.Join(err, s.Close())
		}
		return s, nil
	}
}

func openFile(path string) (*Spool, error) {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Millisecond}) // another server has it
	if err != nil {
		return nil, err
	}
	db.MaxBatchDelay = time.Millisecond
	s := &Spool{db: db}
	err = db.Update(func(tx *bbolt.Tx) error {
		facts, factsErr := tx.CreateBucketIfNotExists(factsBucket)
		entries, entriesErr := tx.CreateBucketIfNotExists(entriesBucket)
		if err := errors.Join(factsErr, entriesErr); err != nil {
			return err
		}
		if found := facts.Get(formatKey); found != nil && string(found) != format {
			return fmt.Errorf("%s has format %s, and this version of Punchcard reads format %s", path, found, format)
		}
		return errors.Join(facts.Put(formatKey, []byte(format)), entries.ForEach(func(_, entry []byte) error {
			s.account(1, len(entry))
			return nil
		}))
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// adopt moves over the entries of this store's files that no server has open, and warns of other stores'.
func (s *Spool) adopt(dir, stem string) error {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		if isSpool, _ := filepath.Match("spool-*.db", file.Name()); !isSpool || path == s.db.Path() {
			continue
		}
		other, inUse := openFile(path)
		if inUse != nil {
			continue
		}
		if strings.HasPrefix(path, stem) {
			for other.Len() > 0 && err == nil {
				_, err = other.drain(s.put)
			}
		} else if other.Len() > 0 {
			slog.Warn("a spool of another Redis address or prefix holds writes; if they are this store's, rename it and restart",
				"file", path, "writes", other.Len(), "rename_to", stem+"99.db")
		}
		err = errors.Join(err, other.Close())
	}
	return err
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

func (s *Spool) put(entry []byte) error {
	err := s.db.Batch(func(tx *bbolt.Tx) error {
		entries := tx.Bucket(entriesBucket)
		entries.FillPercent = 1 // keys only ever rise
		n, err := entries.NextSequence()
		return errors.Join(err, entries.Put(binary.BigEndian.AppendUint64(nil, n), entry))
	})
	if err == nil {
		s.account(1, len(entry))
	}
	return err
}

// drain hands some of the oldest entries to take, in order, and removes those that it took.
func (s *Spool) drain(take func(entry []byte) error) (taken int, err error) {
	var keys, entries [][]byte
	err = s.db.View(func(tx *bbolt.Tx) error {
		cursor := tx.Bucket(entriesBucket).Cursor()
		for key, entry := cursor.First(); key != nil && len(keys) < 200; key, entry = cursor.Next() {
			keys, entries = append(keys, bytes.Clone(key)), append(entries, bytes.Clone(entry))
		}
		return nil
	})
	size := 0
	for taken < len(entries) && err == nil {
		if err = take(entries[taken]); err == nil {
			taken, size = taken+1, size+len(entries[taken])
		}
	}
	if taken == 0 {
		return 0, err
	}
	removal := s.db.Update(func(tx *bbolt.Tx) (err error) {
		for _, key := range keys[:taken] {
			err = errors.Join(err, tx.Bucket(entriesBucket).Delete(key))
		}
		return err
	})
	if removal == nil {
		s.account(-taken, -size)
	}
	return taken, errors.Join(err, removal)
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
