package cli

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/backups"
	"github.com/punchcard-app/punchcard/internal/chat"
	"github.com/punchcard-app/punchcard/internal/localredis"
	"github.com/punchcard-app/punchcard/internal/spool"
	"github.com/punchcard-app/punchcard/internal/webhook"
	"github.com/punchcard-app/punchcard/web"
)

// job is work that every server does in the background: for its own spool, or under the leases of single messages.
// Its run returns how much it got done.
type job struct {
	name  string
	every time.Duration
	run   func(context.Context) (int, error)
}

func jobs(config web.Config) []job {
	store := config.Store
	all := []job{
		{name: "delivering rewards", every: time.Second, run: func(ctx context.Context) (int, error) {
			return store.Webhooks.DeliverRewards(ctx, webhook.Post)
		}},
		{name: "delivering reminders", every: time.Second, run: func(ctx context.Context) (int, error) {
			return store.Webhooks.DeliverReminders(ctx, webhook.Post)
		}},
		{name: "delivering alerts", every: 2 * time.Second, run: func(ctx context.Context) (int, error) {
			return store.Alerts.Deliver(ctx, chat.Poster(config.PublicURL))
		}},
	}
	if config.Spool != nil {
		intake := spool.Intake{Store: store, Spool: config.Spool}
		all = append(all,
			job{name: "replaying the spool", every: 250 * time.Millisecond, run: intake.Replay},
			periodic("retrying what was set aside", time.Minute, intake.Tidy),
		)
	}
	return all
}

// periodic is a job that always pauses between its runs.
func periodic(name string, every time.Duration, run func(context.Context) error) job {
	return job{name, every, func(ctx context.Context) (int, error) { return 0, run(ctx) }}
}

// diskJobs take the daily backup, and keep erased IDs out of the private Redis's file.
func (c *serveCommand) diskJobs(store *bitstore.Store, o bitstore.Options) (all []job) {
	if c.Redis == "" {
		all = append(all, periodic("rewriting the private Redis's file", time.Second, rewriteAfterErasures(store, c.Data)))
	}
	if c.backupDir() == "" {
		return all
	}
	// A backup has its own connections, as it reads more at once than the server's timeout allows for.
	o = bitstore.Options{URL: o.URL, RootCAs: o.RootCAs, Prefix: o.Prefix, Timeout: patient, ReadOnly: true}
	write := func(ctx context.Context, w io.Writer) error {
		return withOpen(ctx, o, func(reader *bitstore.Store) error { return reader.Maintenance.Backup(ctx, w) })
	}
	daily := backups.Daily{Store: store, Dir: c.backupDir(), Prefix: c.Prefix, Keep: int(c.BackupKeep), Write: write}
	return append(all, periodic("the daily backup", 5*time.Minute, daily.RunIfDue))
}

// backupDir returns "" if there are no daily backups.
func (c *serveCommand) backupDir() string {
	if c.BackupKeep == 0 {
		return ""
	}
	if c.Redis != "" {
		return c.BackupDir
	}
	return cmp.Or(c.BackupDir, filepath.Join(c.Data, "backups"))
}

// journalJob keeps the journal in --data, and a copy with the daily backups.
func (c *serveCommand) journalJob(store *bitstore.Store) job {
	paths := []string{spool.MemoryIn(c.Data, c.address()).JournalPath()}
	if c.backupDir() != "" {
		paths = append(paths, backups.Daily{Dir: c.backupDir(), Prefix: c.Prefix}.JournalPath())
	}
	return periodic("keeping the journal", time.Second, backups.NewJournal(store, paths...).Update)
}

// runLast is for a job that should see the last requests of a server that stops.
func (j job) runLast(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if _, err := j.run(ctx); err != nil {
		slog.Warn(j.name+" failed", "error", err)
	}
}

func rewriteAfterErasures(store *bitstore.Store, dir string) func(context.Context) error {
	rewriter, seen := localredis.NewRewriter(dir), 0
	return func(ctx context.Context) error {
		if erasures := store.Users.Erasures(); erasures != seen {
			if err := rewriter.MakeDue(); err != nil {
				return err
			}
			seen = erasures
		}
		return rewriter.RunIfDue(ctx)
	}
}

// repeat runs the job until ctx ends, without a pause while it finds work.
func (j job) repeat(ctx context.Context) {
	for ctx.Err() == nil {
		var done int
		err := fault.Catch(func() (err error) {
			done, err = j.run(ctx)
			return err
		})
		if err != nil && ctx.Err() == nil {
			slog.Warn(j.name+" failed, and will be tried again", "error", err)
		}
		if err != nil || done == 0 {
			select {
			case <-ctx.Done():
			case <-time.After(j.every):
			}
		}
	}
}
