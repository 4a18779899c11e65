package rollout_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestTheRolloutHashMatchesUnleash(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	for _, v := range []struct {
		group, user string
		bucket      int
	}{{"gr1", "123", 73}, {"groupX", "999", 25}, {"AB12A", "122", 23}, {"AB12A", "155", 100}} {
		w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Salt: v.group, Percent: float64(v.bucket)})
		Same(t, "on at its bucket", w.Decide(v.user).On, true)
		w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Salt: v.group, Percent: float64(v.bucket - 1)})
		Same(t, "on below its bucket", w.Decide(v.user).On, false)
	}
}

func TestRolloutsAreIndependentAndSticky(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	type userSet map[string]bool
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.SaveFlag("B", rollout.FlagSettings{Enabled: true, Percent: 10})
	rollOut := func(percent float64) (a, b userSet) {
		w.SaveFlag("A", rollout.FlagSettings{Enabled: true, Percent: percent})
		a, b = userSet{}, userSet{}
		for i := 1; i <= 10000; i++ {
			for n, d := range Must(w.Flags.Explain(ctx, rollout.Evaluation{User: fmt.Sprint(i)})) {
				if d.On {
					[]userSet{a, b}[n][fmt.Sprint(i)] = true
				}
			}
		}
		return a, b
	}
	shared := func(a, b userSet) (n int) {
		for user := range a {
			if b[user] {
				n++
			}
		}
		return n
	}
	a, b := rollOut(10)
	Same(t, "A, B and both", []int{len(a), len(b), shared(a, b)}, []int{1020, 1046, 100})
	wider, _ := rollOut(30)
	Same(t, "kept on the way up", shared(a, wider), 1020)
	back, _ := rollOut(10)
	Same(t, "back at 10%", back, a)
}

func TestBadFlagsAreRefused(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	for mentions, change := range map[string]rollout.FlagChange{
		`"a b"`:      {Key: "a b"},
		`".."`:       {Key: ".."},
		"100.5":      {Key: "f", Settings: rollout.FlagSettings{Percent: 100.5}},
		"0.005":      {Key: "f", Settings: rollout.FlagSettings{Percent: 0.005}},
		"NaN":        {Key: "f", Settings: rollout.FlagSettings{Percent: math.NaN()}},
		"allow list": {Key: "f", Settings: rollout.FlagSettings{Allow: []string{""}}},
	} {
		_, _, err := w.Flags.Save(ctx, change)
		Refused(t, err, fault.Invalid, mentions)
	}
	Same(t, "flags", Must(w.Flags.List(ctx)), nil)
}

func TestTwoAdminsDoNotOverwriteEachOther(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	seen := w.SaveFlag("f", rollout.FlagSettings{Percent: 5}).Revision
	_, _, err := w.SecondServer().Flags.Save(access.WithActor(ctx, "mei"),
		rollout.FlagChange{Key: "f", Settings: rollout.FlagSettings{Percent: 10}, IfRevision: &seen})
	Check(err)
	_, _, err = w.Flags.Save(ctx, rollout.FlagChange{Key: "f", Settings: rollout.FlagSettings{Percent: 50}, IfRevision: &seen})
	Refused(t, err, fault.Stale, "mei changed")
	Same(t, "percent", Must(w.Flags.Get(ctx, "f")).Percent, 10)
}

func TestAFlagsStepsApplyInOrder(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.Load("checkin", "keen 2026-01-03..2026-01-04", "lapsed 2026-01-01..2026-01-03", "outsider 2026-01-01..2026-01-05")
	beta := Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "beta", Users: []string{"keen", "lapsed", "unseen"}}))
	settings := rollout.FlagSettings{
		Enabled:   true,
		Deny:      []string{"both"},
		Allow:     []string{"both", "friend"},
		Audience:  beta.ID,
		MinStreak: 2,
		Percent:   100,
	}
	w.SaveFlag("f", settings)
	for user, want := range map[string]string{
		"both": "false denied", "friend": "true allowed", "outsider": "false not_in_audience", "stranger": "false not_in_audience",
		"lapsed": "false streak_too_short", "unseen": "false streak_too_short", "keen": "true percent",
	} {
		d := w.Decide(user)
		Same(t, user, fmt.Sprint(d.On, " ", d.Reason), want)
	}
	Check(w.Flags.Flush(ctx))
	Same(t, "exposure", Must(w.Flags.Exposure(ctx, "f")), []rollout.Served{{Date: w.Today(), On: 2, Off: 5}})
	Same(t, "evaluations make nobody known", Must(w.Users.Count(ctx)), 3)
	Refused(t, w.Audiences.Delete(ctx, beta.ID), fault.Conflict, "flag f")

	settings.Enabled = false
	w.SaveFlag("f", settings)
	Same(t, "killed", w.Decide("friend").Reason, rollout.ReasonDisabled)
	Same(t, "rolled back", Must(w.Flags.Revert(ctx, rollout.Reversion{Key: "f", To: 1, WithSwitch: true, WithArchived: true})).Revision, 3)
	Same(t, "on again", w.Decide("friend").On, true)
	settings.Archived = true
	w.SaveFlag("f", settings)
	Same(t, "archived", Must(w.Flags.Evaluate(ctx, rollout.Evaluation{User: "friend"})), nil)
}

func TestAPreviewIsWhatSavingDoes(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-20T09:00:00Z")
	var rows []string
	for i := range 600 {
		rows = append(rows, fmt.Sprintf("%d 2026-01-09..2026-01-%02d", i, 9+i%12))
	}
	w.Load("checkin", rows...)
	fewDays := rule.Rule{Op: "did", Name: "checkin", Last: 30, Max: 8}
	early := Must(w.Audiences.Save(ctx, audience.NewAudience{Name: "early", Snapshot: true, Rule: &fewDays}))
	before := make([]bool, 600)
	for _, settings := range []rollout.FlagSettings{
		{Enabled: true, Percent: 40},
		{Enabled: true, Percent: 70, Audience: early.ID, Allow: []string{"11"}},
		{Enabled: true, Percent: 90, MinStreak: 12},
		{},
	} {
		got, want := Must(w.Flags.Preview(ctx, "f", settings)), rollout.Preview{Known: 600}
		w.SaveFlag("f", settings)
		for i, had := range before {
			before[i] = w.Decide(fmt.Sprint(i)).On
			active := 9+i%12 >= 14
			for counter, counts := range map[*int]bool{
				&want.After: before[i], &want.Gain: before[i] && !had, &want.Lose: had && !before[i],
				&want.GainActive: before[i] && !had && active, &want.LoseActive: had && !before[i] && active,
			} {
				if counts {
					*counter++
				}
			}
		}
		Same(t, "preview", got, want)
	}
}

func TestFlagsThatNeedNothingStoredReadNothingOfTheUser(t *testing.T) {
	t.Parallel()
	_, w, proxy := WithProxy(t, "2026-01-20T09:00:00Z")
	readsOfRecords := func(s rollout.FlagSettings) int {
		w.SaveFlag("f", s)
		Must(w.Flags.Explain(ctx, rollout.Evaluation{User: "ada"})) // Redis now knows the script
		proxy.Record()
		Must(w.Flags.Explain(ctx, rollout.Evaluation{User: "ada"}))
		return len(proxy.Recorded("records"))
	}
	Same(t, "with a percentage", readsOfRecords(rollout.FlagSettings{Enabled: true, Percent: 50}), 0)
	Same(t, "with a streak", readsOfRecords(rollout.FlagSettings{Enabled: true, Percent: 50, MinStreak: 3}), 1)
}
