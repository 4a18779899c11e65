package bitstore_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/punchcard-app/punchcard/bitstore"
)

func (w *world) saveFlag(key string, settings bitstore.FlagSettings) bitstore.Flag {
	saved, _, err := w.Flags.Save(ctx, bitstore.FlagChange{Key: key, Settings: settings})
	check(err)
	return saved
}

// decide evaluates the flag f.
func (w *world) decide(user string) bitstore.Decision {
	return must(w.Flags.Evaluate(ctx, bitstore.Evaluation{User: user, Flag: "f"}))[0]
}

func TestTheRolloutHashMatchesUnleash(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	for _, v := range []struct {
		group, user string
		bucket      int
	}{{"gr1", "123", 73}, {"groupX", "999", 25}, {"AB12A", "122", 23}, {"AB12A", "155", 100}} {
		w.saveFlag("f", bitstore.FlagSettings{Enabled: true, Salt: v.group, Percent: float64(v.bucket)})
		same(t, "on at its bucket", w.decide(v.user).On, true)
		w.saveFlag("f", bitstore.FlagSettings{Enabled: true, Salt: v.group, Percent: float64(v.bucket - 1)})
		same(t, "on below its bucket", w.decide(v.user).On, false)
	}
}

func TestRolloutsAreIndependentAndSticky(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	w.saveFlag("B", bitstore.FlagSettings{Enabled: true, Percent: 10})
	rollOut := func(percent float64) (a, b userSet) {
		w.saveFlag("A", bitstore.FlagSettings{Enabled: true, Percent: percent})
		a, b = userSet{}, userSet{}
		for i := 1; i <= 10000; i++ {
			for n, d := range must(w.Flags.Explain(ctx, bitstore.Evaluation{User: fmt.Sprint(i)})) {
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
	same(t, "A, B and both", []int{len(a), len(b), shared(a, b)}, []int{1020, 1046, 100})
	wider, _ := rollOut(30)
	same(t, "kept on the way up", shared(a, wider), 1020)
	back, _ := rollOut(10)
	same(t, "back at 10%", back, a)
}

func TestBadFlagsAreRefused(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	for mentions, change := range map[string]bitstore.FlagChange{
		`"a b"`:      {Key: "a b"},
		`".."`:       {Key: ".."},
		"100.5":      {Key: "f", Settings: bitstore.FlagSettings{Percent: 100.5}},
		"0.005":      {Key: "f", Settings: bitstore.FlagSettings{Percent: 0.005}},
		"NaN":        {Key: "f", Settings: bitstore.FlagSettings{Percent: math.NaN()}},
		"allow list": {Key: "f", Settings: bitstore.FlagSettings{Allow: []string{""}}},
	} {
		_, _, err := w.Flags.Save(ctx, change)
		refused(t, err, bitstore.Invalid, mentions)
	}
	same(t, "flags", must(w.Flags.List(ctx)), nil)
}

func TestTwoAdminsDoNotOverwriteEachOther(t *testing.T) {
	w := newWorld(t, "UTC", "2026-01-05T09:00:00Z")
	seen := w.saveFlag("f", bitstore.FlagSettings{Percent: 5}).Revision
	_, _, err := w.secondServer().Flags.Save(bitstore.WithActor(ctx, "mei"),
		bitstore.FlagChange{Key: "f", Settings: bitstore.FlagSettings{Percent: 10}, IfRevision: &seen})
	check(err)
	_, _, err = w.Flags.Save(ctx, bitstore.FlagChange{Key: "f", Settings: bitstore.FlagSettings{Percent: 50}, IfRevision: &seen})
	refused(t, err, bitstore.Stale, "mei changed")
	same(t, "percent", must(w.Flags.Get(ctx, "f")).Percent, 10)
}
