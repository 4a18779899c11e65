package backups

import (
	"context"
	"errors"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/files"
)

const journalName = "journal.txt"

// JournalPath returns where the folder has the store's journal.
func (d Daily) JournalPath() string { return d.stem() + journalName }

// JournalBeside returns where the journal of a daily backup is, or "" for any other file.
func JournalBeside(backup string) string {
	stem := backup[:max(len(backup)-len(nameLayout), 0)]
	if _, err := time.Parse(nameLayout, backup[len(stem):]); err != nil {
		return ""
	}
	return stem + journalName
}

// Journal keeps a store's journal in files, so that it outlasts Redis. Servers may share the files.
type Journal struct {
	store  *bitstore.Store
	reader *upkeep.JournalReader
	files  []*journalFile
	// isBehind says that the store may lack some of the server's own file.
	isBehind bool
}

// NewJournal takes the server's own file, and then any copies.
func NewJournal(store *bitstore.Store, paths ...string) *Journal {
	j := &Journal{store: store, reader: store.Maintenance.JournalReader()}
	for _, path := range paths {
		j.files = append(j.files, &journalFile{path: path, unwritten: map[string]bool{}})
	}
	return j
}

// Update adds what is new to the files. If the store was restored without the server's own file, it catches up with that.
func (j *Journal) Update(ctx context.Context) error {
	lines, isAll, err := j.reader.Next(ctx)
	j.isBehind = j.isBehind || isAll
	failures := []error{err}
	for _, file := range j.files {
		failures = append(failures, file.add(lines))
	}
	if err == nil && j.isBehind {
		failures = append(failures, j.catchUp(ctx))
	}
	return errors.Join(failures...)
}

func (j *Journal) catchUp(ctx context.Context) error {
	lines, err := files.ReadLines(j.files[0].path)
	if err != nil {
		return err
	}
	if err := j.store.Maintenance.CatchUp(ctx, lines); err != nil {
		return err
	}
	j.isBehind = false
	return nil
}

type journalFile struct {
	path      string
	written   map[string]bool // nil until the file has been read
	unwritten map[string]bool
}

// add keeps the lines for its next call if it fails.
func (f *journalFile) add(lines []string) error {
	for _, line := range lines {
		f.unwritten[line] = true
	}
	if err := f.load(); err != nil {
		return err
	}
	var added []string
	for line := range f.unwritten {
		if !f.written[line] {
			added = append(added, line)
		}
	}
	if len(added) > 0 {
		if err := files.AppendLines(f.path, added); err != nil {
			return err
		}
	}
	for _, line := range added {
		f.written[line] = true
	}
	f.unwritten = map[string]bool{}
	return nil
}

func (f *journalFile) load() error {
	if f.written != nil {
		return nil
	}
	lines, err := files.ReadLines(f.path)
	if err != nil {
		return err
	}
	f.written = map[string]bool{}
	for _, line := range lines {
		f.written[line] = true
	}
	return nil
}
