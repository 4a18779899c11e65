package spool

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"go.etcd.io/bbolt"

	"github.com/punchcard-app/punchcard/internal/files"
)

// stemOf returns what the names of a store's files begin with.
func stemOf(dir, address string) string {
	return filepath.Join(dir, fmt.Sprintf("spool-%.6x-", sha256.Sum256([]byte(address))))
}

const memoryName, journalName = "store.json", "journal.txt"

// Memory is the file that says which store a folder's servers have served, and what they need to start while Redis is down.
type Memory struct{ path string }

// MemoryIn returns the memory of the store at an address.
func MemoryIn(dir, address string) *Memory { return &Memory{stemOf(dir, address) + memoryName} }

// JournalPath returns where the folder has the store's journal.
func (m *Memory) JournalPath() string { return strings.TrimSuffix(m.path, memoryName) + journalName }

// Remember is a [bitstore.Options.Remember].
func (m *Memory) Remember(memory []byte) {
	if err := m.write(memory); err != nil {
		slog.Error("the store cannot be remembered, so this server cannot start while Redis is down or empty", "error", err)
	}
}

func (m *Memory) write(memory []byte) error {
	if err := os.MkdirAll(filepath.Dir(m.path), 0o700); err != nil {
		return err
	}
	return files.WriteBytes(m.path, memory)
}

// Remembered returns what was last remembered, if anything.
func (m *Memory) Remembered() ([]byte, error) {
	memory, err := os.ReadFile(m.path)
	if os.IsNotExist(err) || err == nil && !json.Valid(memory) { // the next read of the config replaces a damaged file
		return nil, nil
	}
	return memory, err
}

// takeFrom moves over the memory of a spool, where releases up to format 2 kept it.
func (m *Memory) takeFrom(s *Spool) error {
	var old []byte
	err := s.db.View(func(tx *bbolt.Tx) error {
		old = bytes.Clone(tx.Bucket(factsBucket).Get(memoryKey))
		return nil
	})
	if err != nil || old == nil {
		return err
	}
	if known, err := m.Remembered(); known != nil || err != nil {
		return err
	}
	return m.write(old)
}
