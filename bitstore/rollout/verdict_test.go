package rollout

import (
	"math/rand/v2"
	"testing"
)

func TestAVerdictCanBeReadEveryDay(t *testing.T) {
	t.Parallel()
	const rollouts, days, usersPerDay = 400, 30, 100
	random := rand.New(rand.NewPCG(3, 4))
	grow := func(g *Group) {
		g.Users += usersPerDay
		for range usersPerDay {
			g.Did += random.IntN(2)
		}
	}
	mistakes := 0
	for range rollouts {
		var c Comparison
		for range days {
			grow(&c.On)
			grow(&c.Off)
			c = c.judged(1)
			if c.Verdict == NoDifference && (c.Low > 0 || c.High < 0) {
				t.Fatalf("the verdict contradicts its interval: %+v", c)
			}
			if c.Verdict == Higher || c.Verdict == Lower {
				mistakes++
				break
			}
		}
	}
	if mistakes > rollouts/20 {
		t.Errorf("%d of %d rollouts without an effect were said to have one", mistakes, rollouts)
	}
}
