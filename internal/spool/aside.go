package spool

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/files"
)

// A request that Redis fails to run has a file of its own, so that any server can try it again without a lock.
const failedName = "failed-"

// damagedLasts is under a day, because an erased ID cannot be found in a damaged file.
const damagedLasts = 22 * time.Hour

func (in Intake) setFailedAside(text []byte, failure error) error {
	path := fmt.Sprintf("%s%s%.12x.json", in.Spool.folder.stem, failedName, sha256.Sum256(text))
	if err := files.WriteBytes(path, text); err != nil {
		return err
	}
	slog.Error("Redis failed to run a request in the spool; it was set aside, and will be tried again", "file", path, "error", failure)
	in.Store.Drops.Note(upkeep.DroppedSpoolFailed, 1, filepath.Base(path))
	return nil
}

// Tidy tries the requests again that have failed, and deletes the damaged files that have been kept long enough.
func (in Intake) Tidy(ctx context.Context) error {
	stem := in.Spool.folder.stem
	paths, err := files.Starting(stem)
	failures := []error{err}
	for _, path := range paths {
		name := strings.TrimPrefix(path, stem)
		switch {
		case isLeftOver(name):
			if time.Since(files.ChangedAt(path)) > damagedLasts {
				failures = append(failures, os.RemoveAll(path))
			}
		case strings.HasPrefix(name, failedName):
			failures = append(failures, in.retry(ctx, path))
		}
	}
	return errors.Join(failures...)
}

func isLeftOver(name string) bool {
	return strings.Contains(name, ".damaged-") || strings.Contains(name, files.Unfinished) || strings.HasSuffix(name, ".repaired")
}

func (in Intake) retry(ctx context.Context, path string) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) { // another server was first
		return nil
	} else if err != nil {
		return err
	}
	e, err := parseEntry(text, in.Store.Now())
	if err != nil {
		return errors.Join(err, os.Rename(path, path+".damaged-entry"))
	}
	failure := in.replay(ctx, e)
	if failure == nil {
		return os.RemoveAll(path)
	}
	if isOutage(ctx, failure) {
		return failure
	}
	return errors.Join(failure, in.forgetErased(ctx, path, e))
}

// forgetErased takes the users who have been erased out of a request that still fails.
func (in Intake) forgetErased(ctx context.Context, path string, e entry) error {
	erased, err := in.Store.Users.ErasedSince(ctx, e.Arrived, e.users()...)
	if err != nil || len(erased) == 0 {
		return err
	}
	e = e.without(erased)
	if len(e.users()) == 0 {
		return os.RemoveAll(path)
	}
	text, err := e.encode()
	if err != nil {
		return err
	}
	return files.WriteBytes(path, text)
}
