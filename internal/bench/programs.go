package bench

import (
	"context"
	"fmt"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// participants measures a program that one user in ten joins, against a record of 40 bytes for every user.
func (l *lab) participants(ctx context.Context) error {
	users, o := l.tenth("participants")
	joined := users / 10
	return with(ctx, o, func(store *bitstore.Store) error {
		var without, used float64
		err := steps(
			func() error {
				return load(ctx, store, users, func(_ int, did func(string, int)) { did(activity.ActiveEvent, 0) })
			},
			func() (err error) { without, err = l.usedMemory(ctx); return },
			func() (err error) { _, _, err = store.Programs.Save(ctx, streak.NewProgram("p")); return },
			func() error {
				return concurrently(0, joined, func(n int) error {
					_, err := store.Checkins.In("p").CheckIn(ctx, checkin.Checkin{User: userID(n * 10)})
					return err
				})
			},
			func() error { return store.Maintenance.Pack(ctx) },
			func() (err error) { used, err = l.usedMemory(ctx); return },
		)
		if each := (used - without) / float64(joined); err == nil {
			l.row("A program that a tenth of the users join, bytes a participant", fmt.Sprintf("%.0f", each), "400", 400/each, "")
		}
		return err
	})
}
