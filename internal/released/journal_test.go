package released_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/bitstore/prize"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/files"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// In format3Journal, ada, bot and gone had events, bot was blocked with an audience, and ada won A1 of the codes A1 to A3.
// Then the backup was taken. Afterwards bob won A2, the prize was deleted, and gone was erased.
func TestAReleasedJournalKeepsItsErasuresAndItsCodes(t *testing.T) {
	t.Parallel()
	f, kept, restored := format3Journal, emptyStore(), emptyStore()
	writeKeys(t, kept, readLines[rawKey](f, "keys.jsonl"))
	backup, journal := must(os.ReadFile(f.path("backup"))), must(files.ReadLines(f.path("journal.txt")))
	restored.Now = redistest.NewClock(frozenAt).Now
	check(bitstore.Restore(upkeep.WithJournal(ctx, journal), restored, bytes.NewReader(backup), int64(len(backup))))
	for _, o := range []bitstore.Options{kept, restored} {
		s := newServer(t, o, t.TempDir())
		same := func(what string, got, want any) {
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s:\n%s", what, diff)
			}
		}
		_, err := s.Users.Get(ctx, "gone")
		same("the erased user", fault.CodeOf(err), fault.NotFound)
		must(s.Prizes.Save(ctx, prize.Prize{Key: "mug"}))
		must(s.Prizes.AddCodes(ctx, "mug", []string{"A1", "A2", "A3"}))
		program := streak.NewProgram(streak.DefaultProgram)
		program.Milestones = []streak.Milestone{{Days: 1, Total: true, Repeat: true, Prize: "mug"}}
		_, _, err = s.Programs.Save(ctx, program)
		check(err)
		same("the next code", must(s.Checkins.CheckIn(ctx, checkin.Checkin{User: "cy"})).Code, "A3")
		farm := must(s.Audiences.List(ctx))[0].ID
		same("the users that the audience blocked", must(s.Users.SetBlocks(ctx, farm, checkin.BlockChange{})), 1)
		check(s.Activity.Track(ctx, activity.Event{User: "eve", Name: "buy"}))
		buyers := rule.Rule{Op: activity.OpDid, Name: "buy", Last: 1}
		same("the buyers", must(s.Audiences.Count(ctx, buyers)), 3)
		s.passesCheck()
	}
}
