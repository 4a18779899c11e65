package rollout_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/civil"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/bitstore/upkeep"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func exposed(from, to civil.Day) rule.Rule {
	return rule.Rule{Op: rollout.OpExposed, Name: "f", On: true, From: from, To: to}
}

// serve lets days pass, and on every tenth evaluates a new user, who is named after that day.
func serve(w *World, days int) {
	for n := range days {
		if n%10 == 0 {
			w.Decide(w.Today().String())
			Check(w.Flags.Flush(ctx))
		}
		if n%30 == 5 { // so that some days are packed, and some open
			Check(w.Maintenance.Pack(ctx))
		}
		w.NextDay()
	}
}

func storedDays(w *World) (dates []string) {
	for _, day := range w.RawDays() {
		dates = append(dates, day.Date.String())
	}
	slices.Sort(dates)
	return slices.Compact(dates)
}

func TestANewStoreKeepsNinetyDaysOfExposure(t *testing.T) {
	t.Parallel()
	w, first := NewWorld(t, "Asia/Shanghai", "2026-01-01T09:00:00Z"), Day("2026-01-01")
	Same(t, "the limit before any flag", Must(w.Flags.ExposureLimit(ctx)), 90)
	w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: 99.99})
	serve(w, 89)
	Check(w.Maintenance.Expire(ctx))
	Same(t, "on the ninetieth day, over a year", w.Count(exposed(w.Today()-365, w.Today())), 9)

	w.NextDay()
	Check(w.Maintenance.Expire(ctx))
	Same(t, "the first day that is stored", storedDays(w)[0], "2026-01-11")
	Refused(t, ErrOf(w.Audiences.Count(ctx, exposed(first, w.Today()))), fault.Invalid, "before 2026-01-02 has expired")
	Same(t, "the rest", w.Count(exposed(first+1, w.Today())), 8)
	group := Must(w.Flags.Impact(ctx, rollout.ImpactQuery{Flag: "f"})).Comparisons[0].On
	Same(t, "the impact's users, and its rule's", []int{group.Users, w.Count(group.Rule)}, []int{8, 8})

	w.Decide(first.String())
	Check(w.Flags.Flush(ctx))
	w.Clock.Advance(72 * time.Hour)
	Same(t, "an expired first exposure does not count again",
		Must(w.Flags.Impact(ctx, rollout.ImpactQuery{Flag: "f"})).Comparisons[0].On.Users, 8)
	Same(t, "check", Must(w.Maintenance.Check(ctx)), upkeep.Findings{})
}

func TestChangingTheLimitOfExposure(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-01T09:00:00Z")
	w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: 99.99})
	Check(w.Flags.SetExposureLimit(ctx, 0))
	serve(w, 50)
	w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: 99.98})
	serve(w, 50)
	Check(w.Maintenance.Expire(ctx))
	Same(t, "days without a limit", len(storedDays(w)), 10)

	Refused(t, w.Flags.SetExposureLimit(ctx, 7), fault.Invalid, "from 35")
	Same(t, "what would go", Must(w.Flags.PreviewExposureLimit(ctx, 41)), 6)
	Check(w.Flags.SetExposureLimit(ctx, 41))
	Check(w.Maintenance.Expire(ctx))
	Check(w.Flags.SetExposureLimit(ctx, 0))
	restored := Restored(t, redistest.Options(), w.Backup())
	restored.Clock.Advance(w.Now().Sub(restored.Now()))
	for _, w := range []*World{w, restored} {
		Same(t, "days", storedDays(w), []string{"2026-03-02", "2026-03-12", "2026-03-22", "2026-04-01"})
		Refused(t, ErrOf(w.Flags.Impact(ctx, rollout.ImpactQuery{Flag: "f", Phase: 1})), fault.Invalid, "before 2026-03-02 has expired")
	}
}

func TestDeletingAFlag(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-01T09:00:00Z")
	for _, percent := range []float64{40, 60} {
		w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: percent})
		serve(w, 30)
	}
	Refused(t, w.Flags.Delete(ctx, "f"), fault.Conflict, "archive it")
	other := w.SecondServer()
	Must(other.Flags.Evaluate(ctx, rollout.Evaluation{User: "late", Flag: "f"}))
	w.SaveFlag("f", rollout.FlagSettings{Archived: true})
	saw := Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "saw it", Rule: new(exposed(1, w.Today()))}))
	Refused(t, w.Flags.Delete(ctx, "f"), fault.Conflict, `"saw it" uses it`)
	Check(w.Audiences.Delete(ctx, saw.ID))
	Check(w.Flags.Delete(ctx, "f"))
	Refused(t, w.Flags.Delete(ctx, "f"), fault.NotFound, "no flag")

	Check(other.Flags.Flush(ctx)) // unless its second was over, this comes after the deletion
	Must(w.Maintenance.Repair(ctx))
	for key := range w.Dump() {
		Same(t, key+" is the flag's", strings.HasSuffix(key, ":f"), false)
	}
	Same(t, "the revision of a new flag with that key", w.SaveFlag("f", rollout.FlagSettings{}).Revision, 1)
	Same(t, "its exposure", Must(w.Flags.Exposure(ctx, "f")), nil)
}
