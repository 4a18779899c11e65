package bitstore_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func TestAFlagsStepsApplyInOrder(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.load("checkin", "keen 2026-01-03..2026-01-04", "lapsed 2026-01-01..2026-01-03", "outsider 2026-01-01..2026-01-05")
	beta := must(w.Audiences.Save(ctx, bitstore.NewAudience{Name: "beta", Users: []string{"keen", "lapsed", "unseen"}}))
	settings := bitstore.FlagSettings{Enabled: true, Deny: []string{"both"}, Allow: []string{"both", "friend"}, Audience: beta.ID, MinStreak: 2, Percent: 100}
	w.saveFlag("f", settings)
	for user, want := range map[string]string{
		"both": "false denied", "friend": "true allowed", "outsider": "false not_in_audience", "stranger": "false not_in_audience",
		"lapsed": "false streak_too_short", "unseen": "false streak_too_short", "keen": "true percent",
	} {
		d := w.decide(user)
		same(t, user, fmt.Sprint(d.On, " ", d.Reason), want)
	}
	check(w.Flags.Flush(ctx))
	same(t, "exposure", must(w.Flags.Exposure(ctx, "f")), []bitstore.Served{{Date: w.Today(), On: 2, Off: 5}})
	same(t, "evaluations make nobody known", must(w.Users.Count(ctx)), 3)
	refused(t, w.Audiences.Delete(ctx, beta.ID), bitstore.Conflict, "flag f")

	settings.Enabled = false
	w.saveFlag("f", settings)
	same(t, "killed", w.decide("friend").Reason, bitstore.ReasonDisabled)
	same(t, "rolled back", must(w.Flags.Rollback(ctx, "f", 1, nil)).Revision, 3)
	same(t, "on again", w.decide("friend").On, true)
	settings.Archived = true
	w.saveFlag("f", settings)
	same(t, "archived", must(w.Flags.Evaluate(ctx, bitstore.Evaluation{User: "friend"})), nil)
}

func TestAPreviewIsWhatSavingDoes(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-20T09:00:00Z")
	var rows []string
	for i := range 600 {
		rows = append(rows, fmt.Sprintf("%d 2026-01-09..2026-01-%02d", i, 9+i%12))
	}
	w.load("checkin", rows...)
	early := must(w.Audiences.Save(ctx, bitstore.NewAudience{Name: "early", Snapshot: true, Rule: &bitstore.Rule{Op: "did", Name: "checkin", Last: 30, Max: 8}}))
	before := make([]bool, 600)
	for _, settings := range []bitstore.FlagSettings{
		{Enabled: true, Percent: 40}, {Enabled: true, Percent: 70, Audience: early.ID, Allow: []string{"11"}}, {Enabled: true, Percent: 90, MinStreak: 12}, {},
	} {
		got, want := must(w.Flags.Preview(ctx, "f", settings)), bitstore.Preview{Known: 600}
		w.saveFlag("f", settings)
		for i, had := range before {
			before[i] = w.decide(fmt.Sprint(i)).On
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
		same(t, "preview", got, want)
	}
}

// simulate runs many rollouts at once over 14 days, and returns their impact reports. Users differ widely in
// how often they come, and more arrive each day. Every flag allows the keenest users, and every other one is
// ramped up on the way: either would bias a naive comparison. Only flag 0 does anything, by lift.
func simulate(t *testing.T, flags, users int, lift float64) []bitstore.Impact {
	w, random := newWorld(t, "UTC", "2026-01-01T09:00:00Z"), rand.New(rand.NewPCG(5, 8))
	habits, lifted, keenest := make([]float64, users), make([]bool, users), []string{}
	for i := range habits {
		if habits[i] = 0.05 + 0.7*random.Float64(); habits[i] > 0.7 {
			keenest = append(keenest, fmt.Sprint(i))
		}
	}
	for day := range 14 {
		for n := range flags {
			percent := 50.0
			if n%2 == 1 && day < 3 {
				percent = 10
			}
			w.saveFlag(fmt.Sprintf("f%03d", n), bitstore.FlagSettings{Enabled: true, Percent: percent, Allow: keenest})
		}
		var visits []bitstore.Event
		var wg sync.WaitGroup
		for i, habit := range habits[:users*(14+day)/28] {
			if lifted[i] {
				habit += lift
			}
			if random.Float64() < habit {
				visits = append(visits, bitstore.Event{User: fmt.Sprint(i)})
				wg.Go(func() { lifted[i] = must(w.Flags.Evaluate(ctx, bitstore.Evaluation{User: fmt.Sprint(i)}))[0].On })
			}
		}
		wg.Wait()
		check(w.Activity.Track(ctx, visits...))
		check(w.Flags.Flush(ctx))
		w.clock.Advance(24 * time.Hour)
	}
	impacts := make([]bitstore.Impact, flags)
	for n := range impacts {
		impacts[n] = must(w.Flags.Impact(ctx, bitstore.ImpactQuery{Flag: fmt.Sprintf("f%03d", n)}))
	}
	same(t, "the group opens", w.count(impacts[0].Comparisons[1].On.Rule), impacts[0].Comparisons[1].On.Users)
	return impacts
}

func TestAboutOneNoEffectRolloutInTwentyLooksLikeOne(t *testing.T) {
	redistest.NeedReal(t) // the stand-in would take minutes
	var alarms [2]int
	for n, impact := range simulate(t, 300, 500, 0) {
		for _, c := range impact.Comparisons {
			if c.Low > 0 || c.High < 0 {
				alarms[n%2]++
			}
		}
	}
	t.Logf("intervals that exclude zero, of 300 each: %d steady, %d ramped", alarms[0], alarms[1])
	for _, n := range alarms {
		if n < 7 || n > 24 { // 15 are expected, give or take 3.8
			t.Errorf("%v of 300 intervals exclude zero", alarms)
		}
	}
}

func TestAPlantedEffectIsFound(t *testing.T) {
	for _, c := range simulate(t, 1, 2000, 0.15)[0].Comparisons {
		if c.Verdict != bitstore.Higher || c.Low > 0.15 || c.High < 0.15 {
			t.Errorf("a lift of 0.15 came out as %+v", c)
		}
	}
}

func TestImpactStaysWithinOneStretch(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-01T09:00:00Z")
	settings := bitstore.FlagSettings{Enabled: true, Percent: 25, Salt: "groupX", Allow: []string{"friend"}}
	w.saveFlag("f", settings)
	for day := range 4 {
		if settings.Description = fmt.Sprint("reworded ", day); day == 3 {
			settings.Percent = 100
		}
		w.saveFlag("f", settings)
		w.decide("999") // in Unleash's bucket 25
		w.decide("friend")
		check(w.Activity.Track(ctx, bitstore.Event{User: "999"}))
		check(w.Flags.Flush(ctx))
		w.nextDay()
	}
	w.clock.Set("2026-02-01T09:00:00Z")
	impact := must(w.Flags.Impact(ctx, bitstore.ImpactQuery{Flag: "f"}))
	day1, day7 := impact.Comparisons[0], impact.Comparisons[1]
	same(t, "stretches, then users and returns on day 1, and users on day 7",
		[]int{len(impact.Stretches), day1.On.Users, day1.On.Did, day7.On.Users, w.count(day7.On.Rule)}, []int{1, 1, 1, 0, 0})
	same(t, "verdict", day1.Verdict, bitstore.TooEarly)
}
