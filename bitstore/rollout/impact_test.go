package rollout_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/activity"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// simulate runs many rollouts at once over 14 days, and returns their impact reports. Users differ widely in
// how often they come, and more arrive each day. Every flag allows the keenest users, and every other one is
// ramped up on the way: either would bias a naive comparison. Only flag 0 does anything, by lift.
func simulate(t *testing.T, flags, users int, lift float64) []rollout.Impact {
	w, random := NewWorld(t, "UTC", "2026-01-01T09:00:00Z"), rand.New(rand.NewPCG(5, 8))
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
			w.SaveFlag(fmt.Sprintf("f%03d", n), rollout.FlagSettings{Enabled: true, Percent: percent, Allow: keenest})
		}
		var visits []activity.Event
		var wg sync.WaitGroup
		for i, habit := range habits[:users*(14+day)/28] {
			if lifted[i] {
				habit += lift
			}
			if random.Float64() < habit {
				visits = append(visits, activity.Event{User: fmt.Sprint(i)})
				wg.Go(func() { lifted[i] = Must(w.Flags.Evaluate(ctx, rollout.Evaluation{User: fmt.Sprint(i)}))[0].On })
			}
		}
		wg.Wait()
		Check(w.Activity.Track(ctx, visits...))
		Check(w.Flags.Flush(ctx))
		w.Clock.Advance(24 * time.Hour)
	}
	impacts := make([]rollout.Impact, flags)
	for n := range impacts {
		impacts[n] = Must(w.Flags.Impact(ctx, rollout.ImpactQuery{Flag: fmt.Sprintf("f%03d", n)}))
	}
	Same(t, "the group opens", w.Count(impacts[0].Comparisons[1].On.Rule), impacts[0].Comparisons[1].On.Users)
	return impacts
}

func TestAboutOneNoEffectRolloutInTwentyLooksLikeOne(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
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
	t.Parallel()
	for _, c := range redistest.Some(t, simulate(t, 1, 2000, 0.15)[0].Comparisons) {
		if c.Verdict != rollout.Higher || c.Low > 0.15 || c.High < 0.15 {
			t.Errorf("a lift of 0.15 came out as %+v", c)
		}
	}
}

func TestImpactStaysWithinOnePhase(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-01T09:00:00Z")
	settings := rollout.FlagSettings{Enabled: true, Percent: 25, Salt: "groupX", Allow: []string{"friend"}}
	w.SaveFlag("f", settings)
	for day := range 4 {
		if settings.Description = fmt.Sprint("reworded ", day); day == 3 {
			settings.Percent = 100
		}
		w.SaveFlag("f", settings)
		w.Decide("999") // in Unleash's bucket 25
		w.Decide("friend")
		Check(w.Activity.Track(ctx, activity.Event{User: "999"}))
		Check(w.Flags.Flush(ctx))
		w.NextDay()
	}
	w.Clock.Set("2026-02-01T09:00:00Z")
	impact := Must(w.Flags.Impact(ctx, rollout.ImpactQuery{Flag: "f"}))
	day1, day7 := impact.Comparisons[0], impact.Comparisons[1]
	Same(t, "phases, then users and returns on day 1, and users on day 7",
		[]int{len(impact.Phases), day1.On.Users, day1.On.Did, day7.On.Users, w.Count(day7.On.Rule)}, []int{1, 1, 1, 0, 0})
	Same(t, "verdict", day1.Verdict, rollout.TooEarly)
}
