package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/backups"
	"github.com/punchcard-app/punchcard/internal/files"
	"github.com/punchcard-app/punchcard/internal/localredis"
	"github.com/punchcard-app/punchcard/internal/spool"
)

type backupCommand struct {
	File string `arg:"" help:"The file to write; - for standard output. It holds password hashes and the webhook's secret."`
	storeFlags
}

func (c *backupCommand) Run(ctx context.Context) error {
	if c.File == "-" {
		return c.writeToOutput(ctx)
	}
	if err := c.write(ctx, c.File); err != nil {
		return err
	}
	fmt.Println("Wrote", c.File)
	return nil
}

// writeToOutput goes by way of a file, as a backup may have to start again.
func (c *backupCommand) writeToOutput(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "punchcard-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "backup")
	if err := c.write(ctx, path); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(os.Stdout, file)
	return err
}

func (c *backupCommand) write(ctx context.Context, path string) error {
	const maxTries = 3
	err := c.try(ctx, path)
	for try := 1; try < maxTries && errors.Is(err, upkeep.ErrBackupOvertaken); try++ {
		err = c.try(ctx, path)
	}
	return err
}

func (c *backupCommand) try(ctx context.Context, path string) error {
	return files.Write(path, func(w io.Writer) error {
		return c.withStore(ctx, reading, func(ctx context.Context, store *bitstore.Store) error { return store.Maintenance.Backup(ctx, w) })
	})
}

type restoreCommand struct {
	File      string `arg:"" help:"The backup; - for standard input."`
	MovedFrom string `help:"Use the journal of the store's earlier Redis address: the ID in its files, spool-ID-…." placeholder:"ID"`
	storeFlags
}

func (c *restoreCommand) Run(ctx context.Context) error {
	file, size, err := openSeekable(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	journal, err := c.journal()
	if err != nil {
		return err
	}
	err = c.connect(bitstore.Options{Timeout: patient}, func(o bitstore.Options) error {
		return bitstore.Restore(upkeep.WithJournal(access.WithActor(ctx, commandLine), journal), o, file, size)
	})
	if err != nil {
		return err
	}
	fmt.Println("Restored", c.File)
	if len(journal) == 0 {
		fmt.Fprintln(os.Stderr, "No journal was found. If users were erased or prize codes were won after this backup, they are back.")
		return nil
	}
	if c.Redis != "" {
		return nil
	}
	return localredis.NewRewriter(c.Data).MakeDue() // its file has the IDs that were erased again
}

// journal reads the store's own in --data, and the one that lies with a daily backup.
func (c *restoreCommand) journal() (journal []string, err error) {
	paths := []string{spool.MemoryIn(c.Data, c.address()).JournalPath(), backups.JournalBeside(c.File)}
	inData, err := spool.Journals(c.Data)
	if err != nil {
		return nil, err
	}
	if c.MovedFrom != "" {
		if !slices.Contains(inData, c.MovedFrom) {
			return nil, fmt.Errorf("%s does not exist", spool.JournalOf(c.Data, c.MovedFrom))
		}
		paths = append(paths, spool.JournalOf(c.Data, c.MovedFrom))
	}
	for _, path := range paths {
		lines, err := files.ReadLines(path)
		if err != nil {
			return nil, err
		}
		journal = append(journal, lines...)
	}
	if len(journal) == 0 && len(inData) > 0 {
		return nil, fmt.Errorf("%s has the journal of another Redis address or prefix; if the backup is of that store, "+
			"pass --moved-from %s; if not, use another --data", c.Data, strings.Join(inData, " or "))
	}
	return journal, nil
}
