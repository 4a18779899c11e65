package rollout_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore"
	"github.com/punchcard-app/punchcard/bitstore/activity"
	"github.com/punchcard-app/punchcard/bitstore/alert"
	"github.com/punchcard-app/punchcard/bitstore/fault"
	. "github.com/punchcard-app/punchcard/bitstore/internal/storetest"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

func rampOf(hours int, percents ...float64) (plan rollout.RampPlan) {
	for _, percent := range percents {
		plan.Steps = append(plan.Steps, rollout.RampStep{Percent: percent, Hours: hours})
	}
	return plan
}

func rampStanding(w *World) string {
	r, f := Must(w.Flags.Ramp(ctx, "f")), Must(w.Flags.Get(ctx, "f"))
	return fmt.Sprintf("%s, step %d, %v%%, revision %d", r.State, r.Step, f.Percent, f.Revision)
}

func TestARampTakesEachStepOnce(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-01T09:00:00Z")
	w.SaveFlag("f", rollout.FlagSettings{Enabled: true})
	after := func(hours time.Duration, want string) {
		t.Helper()
		w.Clock.Advance(hours * time.Hour)
		var wg sync.WaitGroup
		for range 3 {
			server := w.SecondServer() // which knows only what is stored
			wg.Go(func() { Check(server.Flags.AdvanceRamps(ctx)) })
		}
		wg.Wait()
		Same(t, "the ramp", rampStanding(w), want)
	}
	plan := rampOf(2, 1, 5, 25, 50, 100)
	plan.StartAt, plan.Steps[1].Users = w.Now().Add(time.Hour), 3
	Must(w.Flags.PlanRamp(ctx, "f", plan))
	after(0, "scheduled, step 0, 0%, revision 1")
	after(1, "running, step 1, 1%, revision 2")
	after(1, "running, step 1, 1%, revision 2")
	after(1, "running, step 2, 5%, revision 3")
	after(5, "running, step 2, 5%, revision 3") // it lacks users
	for n := range 200 {
		w.Decide(fmt.Sprint(n))
	}
	Check(w.Flags.Flush(ctx))
	after(0, "running, step 3, 25%, revision 4")
	Same(t, "who", Must(w.Flags.Get(ctx, "f")).ChangedBy, "ramp")
	Same(t, "restored", rampStanding(Restored(t, redistest.Options(), w.Backup())), "running, step 3, 25%, revision 4")

	Must(w.Flags.Update(ctx, "f", nil, func(s *rollout.FlagSettings) { s.Description = "reworded" }))
	after(0, "running, step 3, 25%, revision 5")
	w.SaveFlag("f", rollout.FlagSettings{Percent: 25})
	after(9, "paused, step 3, 25%, revision 6")
	Refused(t, ErrOf(w.Flags.Steer(ctx, "f", rollout.Resume, nil)), fault.Invalid, "switch it on")
	w.SaveFlag("f", rollout.FlagSettings{Enabled: true, Percent: 10})
	Must(w.Flags.Steer(ctx, "f", rollout.Resume, nil))
	after(1, "running, step 3, 25%, revision 8")
	for range 2 {
		Must(w.Flags.Steer(ctx, "f", rollout.Skip, new(3)))
	}
	after(0, "running, step 4, 50%, revision 9")
	after(2, "done, step 5, 100%, revision 10")
}

func TestAGuardedRampWaitsForData(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-01T09:00:00Z")
	w.Load("active", "ada 2026-01-01")
	w.SaveFlag("f", rollout.FlagSettings{Enabled: true})
	plan := rampOf(1, 50, 100)
	plan.Guardrails = []rollout.Guardrail{{Event: "active"}}
	Must(w.Flags.PlanRamp(ctx, "f", plan))
	visit := func() {
		for n := range 300 {
			w.Decide(fmt.Sprint(n))
			Check(w.Activity.Track(ctx, activity.Event{User: fmt.Sprint(n)}))
		}
		Check(w.Flags.Flush(ctx))
	}
	for _, comes := range []bool{true, true, false, true} {
		if comes {
			visit()
		}
		Check(w.Flags.AdvanceRamps(ctx))
		Same(t, "without two whole days, or after a silent one", rampStanding(w), "running, step 1, 50%, revision 2")
		w.NextDay()
	}
	visit()
	Check(w.Flags.AdvanceRamps(ctx))
	Same(t, "with data", rampStanding(w), "done, step 2, 100%, revision 3")
}

// rampAll starts the same ramp on many flags. Their hashes are independent, so each is a trial of its own.
func rampAll(w *World, flags int, plan func(key string) rollout.RampPlan) (states func() map[rollout.RampState]int) {
	keys := make([]string, flags)
	for n := range keys {
		keys[n] = fmt.Sprintf("f%03d", n)
		w.SaveFlag(keys[n], rollout.FlagSettings{Enabled: true})
		Must(w.Flags.PlanRamp(ctx, keys[n], plan(keys[n])))
	}
	return func() map[rollout.RampState]int {
		Check(cmp.Or(w.Flags.Flush(ctx), w.Flags.AdvanceRamps(ctx)))
		counts := map[rollout.RampState]int{}
		for _, key := range keys {
			counts[Must(w.Flags.Ramp(ctx, key)).State]++
		}
		return counts
	}
}

func evaluateAll(w *World, users []string) [][]rollout.Decision {
	decisions := make([][]rollout.Decision, len(users))
	var wg sync.WaitGroup
	for n, user := range users {
		if wg.Go(func() { decisions[n] = Must(w.Flags.Evaluate(ctx, rollout.Evaluation{User: user})) }); n%200 == 0 {
			wg.Wait()
		}
	}
	wg.Wait()
	return decisions
}

func TestAtMostOneRampInTwentyWithoutAnEffectIsStopped(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	redistest.NeedReal(t)
	w, random := NewWorld(t, "UTC", "2026-01-01T09:00:00Z"), rand.New(rand.NewPCG(7, 1))
	w.Load("buy", "0 2025-12-01")
	w.Load("crash", "0 2025-12-01")
	const flags = 100
	states := rampAll(w, flags, func(string) rollout.RampPlan {
		plan := rampOf(72, 10, 25, 50, 100)
		plan.Guardrails = []rollout.Guardrail{{Event: "active"}, {Event: "buy"}, {Event: "crash", IsBad: true}}
		return plan
	})
	var counts map[rollout.RampState]int
	for day := 0; day < 30 && counts[rollout.Done]+counts[rollout.Stopped] < flags; day++ {
		var here []string
		var events []activity.Event
		for n := range 2500 {
			if user := fmt.Sprint(n); random.IntN(10) <= n%9 { // users differ widely
				name := []string{"buy", "buy", "crash", "active"}[min(random.IntN(20), 3)]
				here = append(here, user)
				events = append(events, activity.Event{User: user, Name: name})
			}
		}
		evaluateAll(w, here)
		Check(w.Activity.Track(ctx, events...))
		counts = states()
		w.NextDay()
	}
	t.Log(counts)
	Same(t, fmt.Sprint(counts, ": nearly all are done"), counts[rollout.Done] >= flags*95/100, true)
}

func TestAFallFrom40To35PercentIsStopped(t *testing.T) {
	t.Parallel()
	redistest.Slow(t)
	redistest.NeedReal(t)
	w, random := NewWorld(t, "UTC", "2026-01-01T09:00:00Z"), rand.New(rand.NewPCG(7, 2))
	const flags = 40
	states := rampAll(w, flags, func(key string) rollout.RampPlan {
		w.Load(key, "0 2025-12-01") // each flag harms an event of its own
		plan := rampOf(72, 50, 60, 70, 80, 100)
		plan.Guardrails, plan.ToZero = []rollout.Guardrail{{Event: key}}, true
		return plan
	})
	users := make([]string, 10_000)
	for n := range users {
		users[n] = fmt.Sprint(n)
	}
	decisions := evaluateAll(w, users)
	Check(w.Flags.Flush(ctx))
	w.NextDay()
	im := w.NewImport()
	for n, user := range users {
		for _, d := range decisions[n] {
			if random.Float64() < map[bool]float64{true: 0.35, false: 0.4}[d.On] {
				Check(im.Add(user, d.Flag, w.Today()))
			}
		}
	}
	Must(im.Commit(ctx, nil))
	w.NextDay()
	team := alert.Channel{Name: "team", Service: alert.Slack}
	Check(ErrOf2(w.Alerts.AddChannel(ctx, alert.Destination{Channel: team, URL: "http://127.0.0.1:1/hook"})))
	counts := states()
	t.Log(counts)
	Same(t, fmt.Sprint(counts, ": nine in ten are stopped"), counts[rollout.Stopped] >= flags*9/10, true)
	atZero := slices.DeleteFunc(Must(w.Flags.List(ctx)), func(f rollout.Flag) bool { return f.Percent > 0 })
	Same(t, "back at 0%", len(atZero), counts[rollout.Stopped])
	var told []alert.Notice
	Must(w.Alerts.Deliver(ctx, func(_ context.Context, _ alert.Destination, n alert.Notice) error {
		told = append(told, n)
		return nil
	}))
	Same(t, "the channel is told why", len(told) > 0 && told[0].Breach.On+told[0].Breach.Off == len(users) && told[0].Breach.ToZero, true)
}

func TestARampStaysWithItsRule(t *testing.T) {
	t.Parallel()
	w := NewWorld(t, "UTC", "2026-01-01T09:00:00Z")
	ruleAfter := func(platforms ...string) int {
		settings := rollout.FlagSettings{Enabled: true}
		for _, platform := range platforms {
			settings.Targeting = append(settings.Targeting, when(0, is("platform", "in", platform)))
		}
		w.SaveFlag("f", settings)
		r, _ := w.Flags.Steer(ctx, "f", rollout.Resume, nil) // without a ramp, the rule is 0
		return r.Rule
	}
	ruleAfter("android")
	plan := rampOf(1, 50, 100)
	plan.Rule = 1
	Must(w.Flags.PlanRamp(ctx, "f", plan))
	Same(t, "moved, edited, removed",
		[]int{ruleAfter("ios", "android"), ruleAfter("ios", "Android"), ruleAfter("web", "ios")}, []int{2, 2, 0})
	Refused(t, ErrOf(w.Flags.Ramp(ctx, "f")), fault.NotFound, "no ramp")
}

func TestARampStandsStillWhileRedisIsDown(t *testing.T) {
	t.Parallel()
	server, clock := redistest.Start(t, "--appendonly", "yes", "--appendfsync", "always"), redistest.NewClock("2026-01-01T09:00:00Z")
	w := &World{T: t, Clock: clock, Store: redistest.Open(t, bitstore.Options{URL: server.URL(), Shards: 1, Now: clock.Now})}
	w.SaveFlag("f", rollout.FlagSettings{Enabled: true})
	Must(w.Flags.PlanRamp(ctx, "f", rampOf(1, 1, 5, 25, 100)))
	server.Kill()
	clock.Advance(9 * time.Hour)
	Refused(t, w.Flags.AdvanceRamps(ctx), fault.Unavailable, "")
	server.Restart(t)
	Eventually(t, "an answer", func() bool { return w.Ping(ctx) == nil })
	Same(t, "after the outage", rampStanding(w), "running, step 1, 1%, revision 2")
	for range 2 {
		Check(w.Flags.AdvanceRamps(ctx))
	}
	Same(t, "the steps that were missed are not made up", rampStanding(w), "running, step 2, 5%, revision 3")
}
