package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/files"
)

type backupCommand struct {
	File string `arg:"" help:"The file to write. It holds password hashes and the webhook's secret."`
	storeFlags
}

func (c *backupCommand) Run(ctx context.Context) error {
	const maxTries = 3
	err := c.write(ctx)
	for try := 1; try < maxTries && errors.Is(err, upkeep.ErrBackupOvertaken); try++ {
		err = c.write(ctx)
	}
	if err != nil {
		return err
	}
	fmt.Println("Wrote", c.File)
	return nil
}

func (c *backupCommand) write(ctx context.Context) error {
	return files.Write(c.File, func(w io.Writer) error {
		return c.withStore(ctx, reading, func(ctx context.Context, store *bitstore.Store) error { return store.Maintenance.Backup(ctx, w) })
	})
}

type restoreCommand struct {
	File string `arg:"" help:"The backup; - for standard input."`
	storeFlags
}

func (c *restoreCommand) Run(ctx context.Context) error {
	file, size, err := openSeekable(c.File)
	if err != nil {
		return err
	}
	defer file.Close()
	err = c.connect(bitstore.Options{Timeout: patient}, func(o bitstore.Options) error {
		return bitstore.Restore(access.WithActor(ctx, commandLine), o, file, size)
	})
	if err != nil {
		return err
	}
	fmt.Println("Restored", c.File)
	return nil
}
