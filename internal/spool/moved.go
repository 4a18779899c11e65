package spool

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/internal/files"
)

// addressIDOf returns the part of a file's name that stands for its Redis address and prefix.
func addressIDOf(path string) string {
	id, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(path), "spool-"), "-")
	return id
}

func (f *folder) stemWith(addressID string) string {
	return filepath.Join(f.dir, "spool-"+addressID+"-")
}

// birthIn returns the token of the store in a memory. One that was restored has none, as it may be a copy.
func birthIn(memory []byte) string {
	var m struct {
		Identity struct {
			Birth string `json:"birth"`
		} `json:"identity"`
	}
	_ = json.Unmarshal(memory, &m) // without one, it has no token
	return m.Identity.Birth
}

// hasServed reports whether the files of another address are surely those of the store in a memory.
func (f *folder) hasServed(addressID string, memory []byte) bool {
	other, _ := os.ReadFile(f.stemWith(addressID) + memoryName) // without it, nothing is sure
	return birthIn(memory) != "" && birthIn(memory) == birthIn(other)
}

// adoptForeign takes a spool of another address if it is this store's.
func (s *Spool) adoptForeign(other *Spool) error {
	f, id := s.folder, addressIDOf(other.path)
	memory, err := s.Remembered()
	if err != nil || memory == nil { // this store is not known yet
		return err
	}
	if f.hasServed(id, memory) {
		return errors.Join(f.takeSetAside(id), s.takeAll(other))
	}
	if other.Len() > 0 {
		slog.Warn("a spool of another Redis address or prefix holds writes; if they are this store's, start with --moved-from "+id,
			"file", other.path, "writes", other.Len())
	}
	f.seen[other.path] = files.ChangedAt(other.path)
	return nil
}

// takeSetAside renames the failed and the damaged files of another address, so that they are tried again or deleted.
func (f *folder) takeSetAside(addressID string) error {
	stem := f.stemWith(addressID)
	paths, err := files.Starting(stem)
	for _, path := range paths {
		if name := strings.TrimPrefix(path, stem); strings.HasPrefix(name, failedName) || strings.Contains(name, ".damaged-") {
			err = errors.Join(err, os.Rename(path, f.stem+name))
		}
	}
	return err
}

// eachLeft visits the spools of other addresses that no server has open, and that can be read.
func (s *Spool) eachLeft(visit func(other *Spool) error) error {
	paths, err := files.Starting(filepath.Join(s.folder.dir, "spool-"))
	for _, path := range paths {
		if !strings.HasSuffix(path, ".db") || strings.HasPrefix(path, s.folder.stem) {
			continue
		}
		if other, unusable := openFile(path); unusable == nil {
			err = errors.Join(err, visit(other), other.Close())
		}
	}
	return err
}

// CheckLeft fails if a spool of another address holds writes that no server will replay. It takes the journal of one that is this store's.
// It calls memoryOfStore, for what [Memory.Remember] would be given at this address, only if it has to.
func (s *Spool) CheckLeft(memoryOfStore func() ([]byte, error)) error {
	return s.eachLeft(func(other *Spool) error {
		id := addressIDOf(other.path)
		if other.Len() == 0 && files.ChangedAt(JournalOf(s.folder.dir, id)).IsZero() {
			return nil
		}
		memory, err := memoryOfStore()
		if err != nil {
			return err
		}
		if s.folder.hasServed(id, memory) {
			return s.folder.takeJournal(id)
		}
		if other.Len() == 0 {
			slog.Warn("another Redis address or prefix has a journal here; if that store has moved, start once with --moved-from " + id)
			return nil
		}
		return fmt.Errorf("%s holds %d writes for another Redis address or prefix; if that store has moved here, "+
			"start with --moved-from %s; if not, start its own server first, or give this one another --data", other.path, other.Len(), id)
	})
}

// TakeOver makes the files of another address this store's: its writes, its journal, and which store has to be in Redis.
func (s *Spool) TakeOver(addressID string) error {
	f, stem := s.folder, s.folder.stemWith(addressID)
	if stem == f.stem {
		return nil
	}
	paths, err := files.Starting(stem)
	if err != nil || len(paths) == 0 {
		return errors.Join(fmt.Errorf("%s has no files whose names begin with %s", f.dir, filepath.Base(stem)), err)
	}
	if err := copyIfMissing(stem+memoryName, f.stem+memoryName); err != nil {
		return err
	}
	if err := f.takeJournal(addressID); err != nil {
		return err
	}
	if err := f.takeSetAside(addressID); err != nil {
		return err
	}
	for _, path := range paths {
		if err := f.renameIfLeft(path); err != nil {
			return err
		}
	}
	f.searched = time.Time{}
	return s.adopt()
}

// JournalOf returns where a folder has the journal of an address.
func JournalOf(dir, addressID string) string {
	return filepath.Join(dir, "spool-"+addressID+"-"+journalName)
}

// Journals returns the IDs of the addresses that have a journal in a folder.
func Journals(dir string) (addressIDs []string, err error) {
	paths, err := files.Starting(filepath.Join(dir, "spool-"))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, path := range paths {
		if strings.HasSuffix(path, journalName) {
			addressIDs = append(addressIDs, addressIDOf(path))
		}
	}
	return addressIDs, err
}

func (f *folder) takeJournal(addressID string) error {
	lines, err := files.ReadLines(JournalOf(f.dir, addressID))
	if err != nil || len(lines) == 0 {
		return err
	}
	return files.AppendLines(f.stem+journalName, lines)
}

// renameIfLeft gives a spool that no server has open a name of this store, even if it is damaged.
func (f *folder) renameIfLeft(path string) error {
	if !strings.HasSuffix(path, ".db") {
		return nil
	}
	other, unusable := openFile(path)
	if errors.Is(unusable, errInUse) {
		return nil
	}
	if unusable == nil {
		defer other.Close()
	}
	return os.Rename(path, f.stem+rand.Text()+".db")
}

func copyIfMissing(from, to string) error {
	if files.ChangedAt(from).IsZero() || !files.ChangedAt(to).IsZero() {
		return nil
	}
	content, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return files.WriteBytes(to, content)
}
