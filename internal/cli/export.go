package cli

import (
	"context"
	"os"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/internal/sheet"
)

type exportCommand struct {
	Event string    `help:"The event to write to standard output." default:"checkin"`
	Since civil.Day `help:"The first day." placeholder:"DATE"`
	Until civil.Day `help:"The last day." placeholder:"DATE"`
	storeFlags
}

func (c *exportCommand) Run(ctx context.Context) error {
	return c.withStore(ctx, reading, func(ctx context.Context, store *bitstore.Store) error {
		rows, err := store.Activity.Export(ctx, activity.Export{Event: c.Event, From: c.Since, To: c.Until})
		if err != nil {
			return err
		}
		return sheet.WriteDays(os.Stdout, rows)
	})
}
