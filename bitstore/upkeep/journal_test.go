package upkeep_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/checkin"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/prize"
	"github.com/punchcard-app/punchcard/bitstore/streak"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
)

// offerPrize lets each check-in win a prize.
func offerPrize(w *World, key string) {
	p := streak.NewProgram(streak.DefaultProgram)
	Must(w.Prizes.Save(ctx, prize.Prize{Key: key}))
	p.Milestones = []streak.Milestone{{Days: 1, Total: true, Repeat: true, Prize: key}}
	Check(ErrOf2(w.Programs.Save(ctx, p)))
}

func restoredWith(t *testing.T, lost *World, file []byte, journal []string) *World {
	w := &World{T: t, Clock: lost.Clock, Options: AnyShards()}
	w.Options.Now = w.Clock.Now
	Check(bitstore.Restore(upkeep.WithJournal(ctx, journal), w.Options, bytes.NewReader(file), int64(len(file))))
	w.Store = w.SecondServer()
	return w
}

func follow(w *World) (readMore func() []string) {
	reader := w.Maintenance.JournalReader()
	var journal []string
	return func() []string {
		lines, _, err := reader.Next(ctx)
		Check(err)
		journal = append(journal, lines...)
		return journal
	}
}

func TestACodeHasOneWinnerAfterADeletionAndARestore(t *testing.T) {
	t.Parallel()
	w, codes := NewWorld(t, "UTC", "2026-01-05T09:00:00Z"), []string{"A1", "A2", "A3", "A4"}
	readMore := follow(w)
	offerPrize(w, "mug")
	Must(w.Prizes.AddCodes(ctx, "mug", codes[:3]))
	Same(t, "the first code", w.CheckIn("ada").Code, "A1")
	readMore()
	file := w.Backup()
	w.CheckIn("bob")
	early := restoredWith(t, w, file, readMore())
	Same(t, "the code after a restore", early.CheckIn("eve").Code, "A3")

	offerPrize(w, "cup")
	Check(w.Prizes.Delete(ctx, "mug"))
	Same(t, "the list again", Must(w.Prizes.AddCodes(ctx, "cup", codes)), prize.AddedCodes{Added: 2, Repeated: 2})
	Same(t, "the next codes", []string{w.CheckIn("cy").Code, w.CheckIn("dan").Code}, codes[2:])
	late := restoredWith(t, w, file, readMore())
	Same(t, "the list after a restore", Must(late.Prizes.AddCodes(ctx, "mug", codes)), prize.AddedCodes{Repeated: 4})
	Same(t, "what has run out", late.CheckIn("eve").RanOut, "mug")
}

func TestAnErasureOutlastsARestore(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	const gone, twice, anew, later = "gone@example.com", "twice@example.com", "anew@example.com", "later@example.com"
	readMore, began := follow(w), w.Now()
	for _, user := range []string{gone, twice, anew, "old-account"} {
		w.CheckIn(user)
	}
	Must(w.Users.Merge(ctx, "old-account", gone))
	for _, user := range []string{twice, anew} {
		Check(w.Users.Erase(ctx, user))
		w.Clock.Advance(time.Minute)
		w.CheckIn(user)
	}
	file := w.Backup()
	w.CheckIn(later)
	for _, user := range []string{gone, later, twice} {
		readMore()
		Check(w.Users.Erase(ctx, user))
	}
	journal, afterwards := append(readMore(), "erased 0 of", "erased -1 of 4 x 1"), w.Now().Add(time.Minute)
	w.Clock.Advance(time.Hour)

	caughtUp := restoredWith(t, w, file, nil)
	Check(caughtUp.Maintenance.CatchUp(ctx, journal))
	for _, r := range []*World{restoredWith(t, w, file, journal), caughtUp} {
		Check(r.Checkins.Replay(ctx, checkin.Checkin{User: later}, began))
		Same(t, "keys with the IDs", slices.Concat(r.KeysWith(gone), r.KeysWith(twice), r.KeysWith(later), r.KeysWith("old-account")), nil)
		Same(t, "the points of a new user from before the backup", r.User(anew).Points, 10)
		Check(r.Checkins.Replay(ctx, checkin.Checkin{User: gone}, afterwards))
		Check(r.Maintenance.CatchUp(ctx, journal))
		Same(t, "the points of a new user in the spool", r.User(gone).Points, 10)
		Same(t, "check", Must(r.Maintenance.Check(ctx)), upkeep.Findings{})
	}

	empty := NewWorld(t, "UTC", "2026-01-06T09:00:00Z")
	empty.CheckIn(gone)
	Check(empty.Maintenance.CatchUp(ctx, journal))
	Same(t, "the points in a store that began empty", empty.User(gone).Points, 10)

	other := &World{T: t, Clock: empty.Clock, Options: AnyShards()}
	other.Options.Now = other.Clock.Now
	other.Options.Shards = 7
	other.Store = other.SecondServer()
	Check(other.Maintenance.CatchUp(ctx, journal))
	Same(t, "erased among other shards", Must(other.Users.ErasedSince(ctx, began, gone, later, "ada")), []string{gone, later})
}

func TestAnErasureTakesAValueThatNobodyElseHas(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	other := w.SecondServer()
	Check(ErrOf2(w.Properties.Declare(ctx, activity.Property{Name: "city"})))
	move := func(user, city string) {
		profiles := []activity.Profile{{User: user, Values: map[string]string{"city": city}}}
		Check(other.Ping(ctx))
		Must(other.Activity.Collect(ctx, activity.Batch{Profiles: profiles}, time.Time{}))
	}
	cityOf := func(user string) string { return Must(w.Properties.Of(ctx, user))["city"] }
	for user, city := range map[string]string{"ada": "Oslo", "bob": "1 Elm Street", "cy": "Oslo"} {
		w.CheckIn(user)
		move(user, city)
	}
	Check(w.Users.Erase(ctx, "bob"))
	Check(w.Users.Erase(ctx, "cy"))
	Same(t, "keys with the value", w.KeysWith("Elm Street"), nil)
	im := w.NewImport()
	Check(im.AddProperty(ctx, "city"))
	Check(im.SetProperty("bob", "city", "1 Elm Street", time.Time{}))
	Must(im.Commit(ctx, nil))
	Same(t, "keys with the value after an old import", w.KeysWith("Elm Street"), nil)
	move("dan", "Rome")
	Same(t, "the values of others", []string{cityOf("ada"), cityOf("dan")}, []string{"Oslo", "Rome"})
	move("eve", "1 Elm Street")
	Same(t, "the value when it comes again", cityOf("eve"), "1 Elm Street")
}
