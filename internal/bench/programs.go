package bench

import (
	"context"
	"fmt"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/streak"
)

// participants measures a program that one user in ten joins, against a record of 40 bytes for every user.
func (l *lab) participants(ctx context.Context) error {
	users, o := l.tenth("participants")
	joined := users / 10
	return with(ctx, o, func(store *bitstore.Store) error {
		if err := loadActive(ctx, store, users); err != nil {
			return err
		}
		without, err := l.usedMemory(ctx)
		if err != nil {
			return err
		}
		if _, _, err := store.Programs.Save(ctx, streak.NewProgram("p")); err != nil {
			return err
		}
		err = concurrently(0, joined, func(n int) error {
			_, err := store.Checkins.In("p").CheckIn(ctx, checkin.Checkin{User: userID(n * 10)})
			return err
		})
		if err != nil {
			return err
		}
		if err := store.Maintenance.Pack(ctx); err != nil {
			return err
		}
		used, err := l.usedMemory(ctx)
		if err != nil {
			return err
		}
		each := (used - without) / float64(joined)
		l.row("A program that a tenth of the users join, bytes a participant", fmt.Sprintf("%.0f", each), "400", 400/each, "")
		return nil
	})
}
