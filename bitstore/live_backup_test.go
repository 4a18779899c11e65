package bitstore_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// Each write is made when a backup has read one shard of two. The client repeats it in the restored store, and all goes on there.
func TestEveryWriteDuringABackupCanBeRepeatedAfterItsRestore(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	direct, _, proxy := ShardsWithProxy(t, writingBegins, 2)
	const users = 5
	live := prepareWrites(direct, users)
	for n, steps := range stepsOf(users) {
		name := steps[0].name
		makeAll := func() {
			for _, w := range steps {
				Check(w.do(live))
			}
		}
		o := live.Options
		o.URL = proxy.URL()
		reader := redistest.Open(t, o)
		var file bytes.Buffer
		err := proxy.HoldNext("{1}:books").During(func() error { return reader.Maintenance.Backup(ctx, &file) }, makeAll)
		if errors.Is(err, upkeep.ErrBackupOvertaken) {
			file.Reset()
			err = reader.Maintenance.Backup(ctx, &file)
		}
		Check(err)

		o.URL = direct.Options.URL
		o.Prefix = fmt.Sprint("restored", n)
		Check(Restore(o, file.Bytes()))
		live = newWriter(&World{T: t, Clock: live.Clock, Options: o, Store: redistest.Open(t, o)})
		Same(t, "check after "+name, Must(live.Maintenance.Check(ctx)), upkeep.Findings{})
		makeAll()
	}
	live.hasEachWriteOnce(users, 1)
}

// stepsOf returns every write. One of a user is made for several, so that it reaches each shard.
func stepsOf(users int) [][]write {
	steps := make([][]write, len(writesOfUser(1)))
	for n := range users {
		for i, w := range writesOfUser(n + 1) {
			steps[i] = append(steps[i], w)
		}
	}
	for _, w := range slices.Concat(writesOfStaff(1), writesOfJobs) {
		steps = append(steps, []write{w})
	}
	return steps
}
