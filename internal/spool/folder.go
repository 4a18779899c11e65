package spool

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/internal/files"
)

// Open opens a spool in dir for the store at address, in a file of up to limit bytes.
// Servers that share the folder each get a file, and take over those that others have left.
func Open(dir, address string, limit int64) (*Spool, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f := &folder{dir: dir, stem: stemOf(dir, address), seen: map[string]time.Time{}}
	for n := 0; ; n++ {
		s, err := f.open(fmt.Sprint(f.stem, n, ".db"))
		if errors.Is(err, errInUse) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("opening the spool in %s: %w", dir, err)
		}
		s.limit = limit
		s.folder = f
		s.Memory = MemoryIn(dir, address)
		s.isUsed.Store(true)
		if err := s.takeFrom(s); err != nil {
			return nil, errors.Join(err, s.Close())
		}
		if err := s.adopt(); err != nil {
			return nil, errors.Join(err, s.Close())
		}
		return s, nil
	}
}

// folder is where the spools of several servers and stores lie. One goroutine uses it at a time.
type folder struct {
	dir, stem string
	searched  time.Time
	seen      map[string]time.Time // when each file that needs no more attention was last changed
	setAside  []string             // damaged files that have not been reported
}

// open repairs the file first, if it needs that.
func (f *folder) open(path string) (*Spool, error) {
	s, err := openFile(path)
	if !errors.Is(err, errDamaged) || !strings.HasPrefix(path, f.stem) {
		return s, err
	}
	aside, saved, failure := repair(path)
	if failure != nil {
		return nil, errors.Join(err, failure)
	}
	slog.Error("a damaged spool was set aside; the requests that could be read from it will be replayed",
		"file", aside, "requests", saved, "error", err)
	f.setAside = append(f.setAside, aside)
	return openFile(path)
}

const searchEvery = 2 * time.Second

// adopt moves over the entries of this store's files that no server has open, at whatever address, and warns of other stores'.
func (s *Spool) adopt() error {
	f := s.folder
	if time.Since(f.searched) < searchEvery {
		return nil
	}
	f.searched = time.Now()
	entries, err := os.ReadDir(f.dir)
	for _, file := range entries {
		path := filepath.Join(f.dir, file.Name())
		isSpool, _ := filepath.Match("spool-*.db", file.Name())
		if isSpool && path != s.path && !files.ChangedAt(path).Equal(f.seen[path]) {
			err = errors.Join(err, s.adoptFile(path))
		}
	}
	return err
}

func (s *Spool) adoptFile(path string) error {
	f := s.folder
	other, err := f.open(path)
	if errors.Is(err, errInUse) {
		return nil
	} else if err != nil { // it may be a newer version's, and must not stop this server
		slog.Warn("a spool that another server left cannot be read", "file", path, "error", err)
		f.seen[path] = files.ChangedAt(path)
		return nil
	}
	if strings.HasPrefix(path, f.stem) {
		return errors.Join(s.takeAll(other), other.Close())
	}
	return errors.Join(s.adoptForeign(other), other.Close())
}

// takeAll then removes the other file, whose free pages hold users' IDs.
func (s *Spool) takeAll(other *Spool) error {
	if err := s.takeFrom(other); err != nil {
		return err
	}
	for other.Len() > 0 {
		keys, entries, err := other.oldest()
		if err != nil || len(keys) == 0 {
			return err
		}
		if err := s.put(entries...); err != nil {
			return err
		}
		if err := other.remove(keys); err != nil {
			return err
		}
	}
	return os.Remove(other.path)
}
