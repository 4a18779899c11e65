// Package backups keeps a folder of daily backups, and the journal of what a restore must not undo.
package backups

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/files"
)

const (
	every      = 24 * time.Hour
	nameLayout = "20060102T150405Z.backup"
)

// Daily takes a backup when the newest in its folder is a day old. Servers may share the folder.
type Daily struct {
	Store  *bitstore.Store
	Dir    string
	Prefix string // begins the names of the files
	Keep   int
	// Write writes one backup.
	Write func(context.Context, io.Writer) error
}

type backup struct {
	path  string
	began time.Time
}

func (d Daily) stem() string { return filepath.Join(d.Dir, d.Prefix+"-") }

// RunIfDue also records the newest backup's time in the store.
func (d Daily) RunIfDue(ctx context.Context) error {
	// Without this, the backups of a store that has been replaced would make way for those of an empty one.
	if err := d.Store.Ping(ctx); err != nil {
		return err
	}
	if err := os.MkdirAll(d.Dir, 0o700); err != nil {
		return err
	}
	folder, err := os.Open(d.Dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	if errors.Is(syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return nil
	}
	kept, err := d.list()
	if err != nil {
		return err
	}
	if len(kept) == 0 || d.Store.Now().Sub(kept[len(kept)-1].began) >= every {
		taken, err := d.take(ctx)
		if err != nil {
			return err
		}
		kept = append(kept, taken)
	}
	for _, old := range kept[:max(len(kept)-d.Keep, 0)] {
		if err := os.Remove(old.path); err != nil {
			return err
		}
	}
	return d.Store.Maintenance.NoteBackup(ctx, kept[len(kept)-1].began)
}

// list returns the backups, oldest first, and deletes those that a crash has cut short.
func (d Daily) list() (kept []backup, err error) {
	paths, err := files.Starting(d.stem())
	for _, path := range paths {
		name, _, isUnfinished := strings.Cut(strings.TrimPrefix(path, d.stem()), files.Unfinished)
		began, notOurs := time.Parse(nameLayout, name)
		switch {
		case notOurs != nil:
		case isUnfinished:
			err = errors.Join(err, os.Remove(path))
		default:
			kept = append(kept, backup{path, began})
		}
	}
	return kept, err
}

func (d Daily) take(ctx context.Context) (backup, error) {
	began := d.Store.Now().UTC().Truncate(time.Second)
	path := d.stem() + began.Format(nameLayout)
	if err := files.Write(path, func(w io.Writer) error { return d.Write(ctx, w) }); err != nil {
		return backup{}, err
	}
	slog.Info("took the daily backup", "file", path)
	return backup{path, began}, nil
}
