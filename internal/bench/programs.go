package bench

import (
	"cmp"
	"context"
	"fmt"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
)

var benchZones = []string{"Asia/Shanghai", "America/New_York", "Europe/Berlin", "Asia/Kolkata", "Australia/Sydney", "America/Sao_Paulo"}

// withZonesAndFreezes compares check-ins by users who are in six zones and hold a freeze with plain ones in another store.
func (l *lab) withZonesAndFreezes(ctx context.Context) error {
	compare := func(program, name string) func() error {
		return func() error {
			return with(ctx, l.options("plain-"+program), func(plain *bitstore.Store) error {
				return with(ctx, l.options("zoned-"+program), func(zoned *bitstore.Store) error { return l.raceZones(ctx, plain, zoned, program, name) })
			})
		}
	}
	return steps(compare(checkin.DefaultProgram, "Default program"), compare("p", "Another program"))
}

func (l *lab) raceZones(ctx context.Context, plain, zoned *bitstore.Store, program, name string) error {
	const rounds = 61 // many short ones, so that a busy machine slows all sides alike
	each := min(l.users/1000, 1000)
	p := checkin.NewProgram(program)
	p.MaxFreezes, p.Milestones = 2, []checkin.Milestone{{Days: 1, Freezes: 1}}
	inProgram := func(user, streak int, zone string) error {
		receipt, err := zoned.Checkins.In(p.Key).CheckIn(ctx, checkin.Checkin{User: userID(user), TimeZone: zone})
		return cmp.Or(err, agree("the streak", receipt.Streak, streak), agree("being first", receipt.First, true))
	}
	zoneOf := func(user int) string { return benchZones[user%len(benchZones)] }
	if _, _, err := zoned.Programs.Save(ctx, p); err != nil {
		return err
	}
	l.setDay(-1)
	err := concurrently(0, 2*rounds*each, func(n int) error { return cmp.Or(checkIn(ctx, plain, n, 1), inProgram(n, 1, zoneOf(n))) })
	if l.setDay(0); err != nil {
		return err
	}
	half := func(second int, call func(n int) error) func(int) error {
		return func(r int) error { return concurrently((2*r+second)*each, (2*r+second+1)*each, call) }
	}
	times, err := race(rounds, half(0, func(n int) error { return checkIn(ctx, plain, n, 2) }),
		half(0, func(n int) error { return inProgram(n, 2, zoneOf(n)) }), half(1, func(n int) error { return inProgram(n, 2, "") }))
	for i, zone := range []string{"sent", "stored"} {
		if err == nil {
			l.row(name+", freezes, zone "+zone+"; and plain", perSecond(each, times[i+1]), perSecond(each, times[0]), over(times[0], times[i+1]), "≥ 0.8×")
		}
	}
	return err
}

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
			func() (err error) { _, _, err = store.Programs.Save(ctx, checkin.NewProgram("p")); return },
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
